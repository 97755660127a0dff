pkg_check_modules(codecs QUIET IMPORTED_TARGET libisal liblz4 libxxhash)
if(NOT codecs_FOUND)
    message(STATUS "Leaving out doca-compress, which needs ISA-L, LZ4 and xxHash")
    return()
endif()

sources_in(sources .)
softdpu_library(doca_compress PACKAGE doca-compress SOURCES ${sources} NEEDS doca_common)
target_link_libraries(doca_compress PRIVATE PkgConfig::codecs)
