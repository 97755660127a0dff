sources_in(sources .)
softdpu_library(doca_pcc PACKAGE doca-pcc SOURCES ${sources} NEEDS doca_common doca_dpa)
