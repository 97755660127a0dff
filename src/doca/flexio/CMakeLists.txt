sources_in(sources .)
softdpu_library(flexio PACKAGE libflexio SOURCES ${sources} NEEDS doca_common doca_dpa softdpu_net)
