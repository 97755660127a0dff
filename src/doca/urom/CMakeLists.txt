pkg_check_modules(ucx QUIET IMPORTED_TARGET GLOBAL ucx)
if(NOT ucx_FOUND)
    message(STATUS "Leaving out UROM, whose interface needs UCX's headers")
    return()
endif()

sources_in(sources .)
softdpu_library(doca_urom PACKAGE doca-urom SOURCES ${sources} NEEDS doca_common SHARES_INTERNALS)
# Only the headers: a plugin brings the UCX that it was built with.
target_include_directories(doca_urom SYSTEM PUBLIC ${ucx_INCLUDE_DIRS})
