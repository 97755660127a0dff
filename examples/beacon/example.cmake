add_executable(beacon beacon/main.c)
softdpu_cuda_sources(beacon beacon/kernels.cu)
target_link_libraries(beacon PRIVATE example_common doca_eth doca_flow doca_gpunetio)
set_target_properties(beacon PROPERTIES LINKER_LANGUAGE CXX)

if(BUILD_TESTING)
    add_test(NAME example/beacon COMMAND softdpu run --check strict -- $<TARGET_FILE:beacon> burst 3 100)
endif()
