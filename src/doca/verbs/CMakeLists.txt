if(NOT TARGET softdpu_verbs)
    return()
endif()

sources_in(sources .)
softdpu_library(doca_verbs PACKAGE doca-verbs SOURCES ${sources}
                NEEDS doca_common doca_dpa softdpu_net)
target_link_libraries(doca_verbs PRIVATE softdpu_verbs ibverbs)
# The loader then searches the stand-in just before this library, and so before the C library.
target_link_options(doca_verbs PRIVATE LINKER:--auxiliary=libsoftdpu_verbs.so)
