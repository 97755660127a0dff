pkg_check_modules(libcrypto QUIET IMPORTED_TARGET libcrypto>=3)
if(NOT libcrypto_FOUND)
    message(STATUS "Leaving out doca-sha, which needs OpenSSL 3")
    return()
endif()

sources_in(sources .)
softdpu_library(doca_sha PACKAGE doca-sha SOURCES ${sources} NEEDS doca_common)
target_link_libraries(doca_sha PRIVATE PkgConfig::libcrypto)
