pkg_check_modules(dpdk libdpdk)
if(NOT dpdk_FOUND)
    message(STATUS "Leaving out the DPDK ports and bridge, which need libdpdk")
    return()
endif()

# With flags and not paths, or CMake would warn that the libraries of front/ hide DPDK's.
add_library(softdpu_dpdk INTERFACE)
target_include_directories(softdpu_dpdk SYSTEM INTERFACE ${dpdk_INCLUDE_DIRS})
target_compile_options(softdpu_dpdk INTERFACE ${dpdk_CFLAGS_OTHER})
target_link_libraries(softdpu_dpdk INTERFACE ${dpdk_LDFLAGS})

# It also defines some of DPDK's own names. The libraries of front/ lead programs to those.
file(GLOB sources CONFIGURE_DEPENDS *.cpp api/*.cpp)
softdpu_library(doca_dpdk_bridge PACKAGE doca-dpdk-bridge SOURCES ${sources} NEEDS doca_common softdpu_net)
target_link_libraries(doca_dpdk_bridge PRIVATE softdpu_dpdk rte_net_ring ${CMAKE_DL_LIBS})
set_target_properties(doca_dpdk_bridge PROPERTIES USES_FOREIGN_TLS ON)
target_compile_definitions(doca_dpdk_bridge PRIVATE ALLOW_EXPERIMENTAL_API ALLOW_INTERNAL_API)
add_subdirectory(front)

# Our headers must be found before DPDK's, whichever package is named first. A folder that is given
# with -isystem is searched after the others, even if it is also given with -I.
pkg_get_variable(dpdk_headers libdpdk includedir)
set(flags " -I\${includedir}/softdpu/dpdk -isystem ${dpdk_headers}")
set_target_properties(doca_dpdk_bridge PROPERTIES PACKAGE_FLAGS "${flags}")
softdpu_pkg_config(doca-dpdk-bridge "-L\${libdir} -ldoca_dpdk_bridge" doca-common "${flags}")

# A linker script for doca-flow, whose users may call the bridge. The others must not load DPDK.
set(script ${SDK}/${SOFTDPU_LIBDIR}/libdoca_dpdk_bridge_if_needed.a)
file(CONFIGURE OUTPUT ${script} CONTENT "INPUT(AS_NEEDED(-ldoca_dpdk_bridge))\n")
install(FILES ${script} DESTINATION ${SOFTDPU_LIBDIR})

# From release 3.3, builds examine DPDK's headers with DPDK's flags alone, and must see ours too.
execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --print-requires libdpdk
                OUTPUT_VARIABLE requires OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REPLACE "\n" ", " requires "${requires}")
foreach(release IN LISTS SOFTDPU_RELEASES)
    if(release VERSION_GREATER_EQUAL 3.3)
        configure_file(libdpdk.pc.in
                       ${SDK}/${SOFTDPU_LIBDIR}/pkgconfig/softdpu-${release}/libdpdk.pc @ONLY)
    endif()
endforeach()
