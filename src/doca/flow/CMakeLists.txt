sources_in(sources .)
softdpu_library(doca_flow PACKAGE doca-flow SOURCES ${sources} NEEDS doca_common softdpu_net)
