sources_in(sources .)
softdpu_library(doca_eth PACKAGE doca-eth SOURCES ${sources} NEEDS doca_common softdpu_net)
