pkg_check_modules(dpdk IMPORTED_TARGET GLOBAL libdpdk)
if(NOT dpdk_FOUND)
    message(STATUS "Leaving out the DPDK ports and bridge, which need libdpdk")
    return()
endif()

# It also defines some of DPDK's own names, and so must come before DPDK on a link line.
sources_in(sources .)
softdpu_library(doca_dpdk_bridge PACKAGE doca-dpdk-bridge SOURCES ${sources} NEEDS doca_common softdpu_net)
target_link_libraries(doca_dpdk_bridge PRIVATE PkgConfig::dpdk rte_net_ring ${CMAKE_DL_LIBS})
set_target_properties(doca_dpdk_bridge PROPERTIES USES_FOREIGN_TLS ON)
target_compile_definitions(doca_dpdk_bridge PRIVATE ALLOW_EXPERIMENTAL_API)
softdpu_pkg_config(doca-dpdk-bridge "-L\${libdir} -ldoca_dpdk_bridge" doca-common
                   " -I\${includedir}/softdpu/dpdk")

# Builds for release 3.3 examine DPDK's headers with DPDK's flags alone, and must see ours too.
execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --print-requires libdpdk
                OUTPUT_VARIABLE requires OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REPLACE "\n" ", " requires "${requires}")
set(name libdpdk)
set(version ${dpdk_VERSION})
set(to_prefix ../../../..)
set(libs "")
set(more_flags " -I\${includedir}/softdpu/dpdk")
configure_file(${PROJECT_SOURCE_DIR}/cmake/package.pc.in
               ${SDK}/${SOFTDPU_LIBDIR}/pkgconfig/softdpu-3.3/libdpdk.pc @ONLY)
