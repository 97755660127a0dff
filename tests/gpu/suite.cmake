add_library(stand_in_driver SHARED gpu/stand_in_driver.cpp)
target_include_directories(stand_in_driver PRIVATE .)
# The name of NVIDIA's, and none of our runtime's calls of the same names.
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
target_link_options(stand_in_driver PRIVATE -Wl,-Bsymbolic)

add_executable(gpu_tests gpu/earlier_programs.cpp gpu/nvcc.cpp)
# These test what the compiler makes of kernels, so only the rest go unoptimised.
softdpu_cuda_sources(gpu_tests gpu/executor.cu gpu/faults.cu gpu/language.cu)
softdpu_cuda_sources(gpu_tests gpu/data_path.cu gpu/device_memory.cu gpu/ethernet.cu
    gpu/runtime.cu gpu/limits.cu gpu/real_back_end.cu gpu/release_2_10.cu OPTIONS -O0)
target_link_libraries(gpu_tests PRIVATE net_support doca_gpunetio test_main)
add_dependencies(gpu_tests softdpu stand_in_driver)
add_test(NAME gpu COMMAND gpu_tests --gtest_brief=1)
set_tests_properties(gpu PROPERTIES TIMEOUT 900)

# Here the host cannot touch device memory, so the card takes the way that it does to a real GPU's.
add_test(NAME gpu/strict COMMAND gpu_tests --gtest_brief=1 --gtest_filter=DeviceMemory.*:CudaRuntime.*)
set_tests_properties(gpu/strict PROPERTIES TIMEOUT 900 ENVIRONMENT SOFTDPU_CHECK=strict)
include(gpu/real.cmake)

# These are a Comch server's, and so run on the DPU side.
add_executable(gpu_comch_tests)
softdpu_cuda_sources(gpu_comch_tests gpu/comch.cu OPTIONS -O0)
set_target_properties(gpu_comch_tests PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(gpu_comch_tests PRIVATE doca_gpunetio test_main)
foreach(route IN ITEMS shared,direct owner)
    add_test(NAME gpu_comch/${route} COMMAND gpu_comch_tests --gtest_brief=1)
    set_tests_properties(gpu_comch/${route} PROPERTIES TIMEOUT 900
        ENVIRONMENT "SOFTDPU_SIDE=dpu;SOFTDPU_ROUTES=${route}")
endforeach()
