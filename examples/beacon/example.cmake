add_executable(beacon beacon/main.c)
softdpu_cuda_sources(beacon beacon/kernels.cu)
target_link_libraries(beacon PRIVATE example_common SoftDPU::doca_eth SoftDPU::doca_flow SoftDPU::doca_gpunetio)
set_target_properties(beacon PROPERTIES LINKER_LANGUAGE CXX)

if(BUILD_TESTING)
    add_test(NAME example/beacon COMMAND SoftDPU::softdpu run --check strict -- ${LAUNCHER} $<TARGET_FILE:beacon> burst 3 100)
endif()
