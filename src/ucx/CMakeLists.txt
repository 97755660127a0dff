pkg_check_modules(network QUIET IMPORTED_TARGET ucx libcrypto)
if(NOT network_FOUND)
    message(STATUS "Leaving out labs that span machines, which need UCX and OpenSSL")
    return()
endif()

add_library(softdpu_network MODULE event_thread.cpp hmac.cpp sockets.cpp transport.cpp)
target_link_libraries(softdpu_network PRIVATE softdpu_internal doca_common PkgConfig::network)
# OpenSSL 3 deprecates the only digest functions that need none of its global state.
target_compile_definitions(softdpu_network PRIVATE OPENSSL_API_COMPAT=10101)
softdpu_install_library(softdpu_network cmake/only-c.map)
