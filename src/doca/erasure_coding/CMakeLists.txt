pkg_check_modules(libisal QUIET IMPORTED_TARGET libisal)
if(NOT libisal_FOUND)
    message(STATUS "Leaving out doca-erasure-coding, which needs ISA-L")
    return()
endif()

sources_in(sources .)
softdpu_library(doca_erasure_coding PACKAGE doca-erasure-coding SOURCES ${sources} NEEDS doca_common)
target_link_libraries(doca_erasure_coding PRIVATE PkgConfig::libisal)
