# The tests and examples that are ordinary CUDA, built with NVIDIA's toolkit: `scripts/test gpu`.
find_program(NVIDIA_NVCC nvcc PATHS /usr/local/cuda/bin NO_DEFAULT_PATH DOC "NVIDIA's own nvcc")
if(NOT NVIDIA_NVCC OR SOFTDPU_SANITIZE OR CMAKE_CROSSCOMPILING)
    return()
endif()
cmake_path(SET toolkit NORMALIZE ${NVIDIA_NVCC}/../..)

# nvidia_program(<target> <.cu files>)
function(nvidia_program target)
    add_executable(${target} EXCLUDE_FROM_ALL)
    foreach(source IN LISTS ARGN)
        cmake_path(GET source STEM name)
        set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}_${name}.o)
        # Code for 8.0, and PTX that the driver compiles for any later GPU.
        add_custom_command(OUTPUT ${object}
            COMMAND ${NVIDIA_NVCC} -ccbin ${CMAKE_CXX_COMPILER} -std=c++20 -arch=sm_80
                    -DDOCA_ALLOW_EXPERIMENTAL_API -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
                    -I${CMAKE_CURRENT_SOURCE_DIR} -MD -MF ${object}.d -c ${source} -o ${object}
            DEPENDS ${source} DEPFILE ${object}.d VERBATIM)
        target_sources(${target} PRIVATE ${object})
    endforeach()
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX EXPORT_COMPILE_COMMANDS OFF)
    target_include_directories(${target} SYSTEM PRIVATE ${toolkit}/include)
    target_link_libraries(${target} PRIVATE doca_gpunetio ${toolkit}/lib64/libcudart_static.a
                          ${CMAKE_DL_LIBS} rt Threads::Threads)
endfunction()

set(sources device_memory.cu language.cu runtime.cu)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
nvidia_program(real_gpu_tests ${sources})
# The stub only names the driver's calls, and must not be found at run time.
target_link_libraries(real_gpu_tests PRIVATE test_main -L${toolkit}/lib64/stubs -lcuda)

nvidia_program(real_beacon ${PROJECT_SOURCE_DIR}/examples/beacon/kernels.cu)
target_sources(real_beacon PRIVATE ${PROJECT_SOURCE_DIR}/examples/beacon/main.c)
target_link_libraries(real_beacon PRIVATE example_common doca_eth doca_flow)

add_custom_target(real_gpu DEPENDS real_gpu_tests real_beacon softdpu)
add_test(NAME real_gpu/tests CONFIGURATIONS gpu COMMAND real_gpu_tests --gtest_brief=1)
add_test(NAME real_gpu/beacon CONFIGURATIONS gpu
         COMMAND softdpu run --gpu cuda --check strict -- $<TARGET_FILE:real_beacon> burst 3 100)
if(TARGET doca_verbs)
    nvidia_program(real_baton ${PROJECT_SOURCE_DIR}/examples/baton/main.cu)
    target_link_libraries(real_baton PRIVATE baton_link)
    add_dependencies(real_gpu real_baton)
    add_test(NAME real_gpu/baton CONFIGURATIONS gpu
             COMMAND softdpu run --gpu cuda --check strict -- $<TARGET_FILE:real_baton> 10)
    set_tests_properties(real_gpu/baton PROPERTIES TIMEOUT 300)
endif()
# Loading a kernel at its first launch would wait for a resident one.
set_tests_properties(real_gpu/tests real_gpu/beacon PROPERTIES TIMEOUT 300
    ENVIRONMENT "SOFTDPU_GPU=cuda;CUDA_MODULE_LOADING=EAGER")
