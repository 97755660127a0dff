# Benchmarks use these too.
add_library(net_support STATIC net/support/ethernet.cpp)
target_link_libraries(net_support PUBLIC test_support doca_eth doca_flow softdpu_net)

softdpu_suite(net NEEDS net_support doca_gpunetio rapidcheck)
add_dependencies(net_tests softdpu softdpu-flow beacon)
target_compile_definitions(net_tests PRIVATE BEACON="$<TARGET_FILE:beacon>"
                           CRYPTO_PEER="${CMAKE_CURRENT_SOURCE_DIR}/net/crypto_peer.py")
set_source_files_properties(net/release_3_3.cpp net/custom_headers.cpp
                            PROPERTIES COMPILE_DEFINITIONS SOFTDPU_API=303)
set_source_files_properties(net/release_3_4.cpp PROPERTIES COMPILE_DEFINITIONS SOFTDPU_API=304)
foreach(release IN ITEMS 209 210)
    add_library(flow_${release}_tests OBJECT net/older/flow.cpp)
    target_compile_definitions(flow_${release}_tests PRIVATE SOFTDPU_API=${release})
    target_link_libraries(flow_${release}_tests PRIVATE net_support test_main)
    target_link_libraries(net_tests PRIVATE flow_${release}_tests)
endforeach()
