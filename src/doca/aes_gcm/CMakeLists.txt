pkg_check_modules(libcrypto QUIET IMPORTED_TARGET libcrypto>=3)
if(NOT libcrypto_FOUND)
    message(STATUS "Leaving out doca-aes-gcm, which needs OpenSSL 3")
    return()
endif()

sources_in(sources .)
softdpu_library(doca_aes_gcm PACKAGE doca-aes-gcm SOURCES ${sources} NEEDS doca_common)
target_link_libraries(doca_aes_gcm PRIVATE PkgConfig::libcrypto)
