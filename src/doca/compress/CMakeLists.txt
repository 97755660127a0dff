pkg_check_modules(codecs QUIET IMPORTED_TARGET libisal liblz4 libxxhash)
if(NOT codecs_FOUND)
    message(STATUS "Leaving out doca-compress, which needs ISA-L, LZ4 and xxHash")
    return()
endif()

sources_in(sources .)
softdpu_library(doca_compress PACKAGE doca-compress SOURCES ${sources} NEEDS doca_common)
target_link_libraries(doca_compress PRIVATE PkgConfig::codecs)

# Programs that make this library's LZ4 input count on its flags to link LZ4 too.
softdpu_pkg_config(doca-compress "-L\${libdir} -ldoca_compress -l:liblz4.so.1" doca-common)
