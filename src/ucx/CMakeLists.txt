pkg_check_modules(network QUIET IMPORTED_TARGET ucx libcrypto)
if(NOT network_FOUND)
    message(STATUS "Leaving out labs that span machines, which need UCX and OpenSSL")
    return()
endif()

add_library(softdpu_network MODULE transport.cpp)
target_link_libraries(softdpu_network PRIVATE softdpu_internal doca_common PkgConfig::network)
set_target_properties(softdpu_network PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${SDK}/${SOFTDPU_LIBDIR}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
install(TARGETS softdpu_network LIBRARY DESTINATION ${SOFTDPU_LIBDIR})
