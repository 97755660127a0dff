pkg_check_modules(network QUIET IMPORTED_TARGET ucx libcrypto)
if(NOT network_FOUND)
    message(STATUS "Leaving out labs that span machines, which need UCX and OpenSSL")
    return()
endif()

add_library(softdpu_network MODULE transport.cpp)
target_link_libraries(softdpu_network PRIVATE softdpu_internal doca_common PkgConfig::network)
softdpu_install_library(softdpu_network cmake/only-c.map)
