pkg_check_modules(flow_cipher REQUIRED IMPORTED_TARGET GLOBAL libcrypto>=3)

file(GLOB sources CONFIGURE_DEPENDS *.cpp api/*.cpp crypto/*.cpp ct/*.cpp)
softdpu_library(doca_flow PACKAGE doca-flow SOURCES ${sources} NEEDS doca_common softdpu_net)
target_link_libraries(doca_flow PRIVATE PkgConfig::flow_cipher)

# One for each row of release.hpp.
foreach(form IN ITEMS 209 210 300 302 303 304)
    add_library(doca_flow_${form} OBJECT per_release/entry_points.cpp)
    target_compile_definitions(doca_flow_${form} PRIVATE SOFTDPU_API=${form})
    target_link_libraries(doca_flow_${form} PRIVATE softdpu_internal)
    target_link_libraries(doca_flow PRIVATE doca_flow_${form})
endforeach()

# Programs that name only doca-flow and libdpdk may still call the bridge.
if(TARGET doca_dpdk_bridge)
    get_target_property(flags doca_dpdk_bridge PACKAGE_FLAGS)
    softdpu_pkg_config(doca-flow "-L\${libdir} -ldoca_flow -ldoca_dpdk_bridge_if_needed" doca-common
                       "${flags}")
endif()
