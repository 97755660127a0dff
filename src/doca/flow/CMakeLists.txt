sources_in(sources .)
softdpu_library(doca_flow PACKAGE doca-flow SOURCES ${sources} NEEDS doca_common softdpu_net)

# Programs that name only doca-flow and libdpdk still need our DPDK ports.
if(TARGET doca_dpdk_bridge)
    softdpu_pkg_config(doca-flow "-L\${libdir} -ldoca_flow -ldoca_dpdk_bridge" doca-common
                       " -I\${includedir}/softdpu/dpdk")
endif()
