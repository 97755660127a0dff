# Each example uses only the public API, and checks its own result. This folder is installed too, and
# then builds by itself: cmake -S . -B /tmp/examples && cmake --build /tmp/examples
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    cmake_minimum_required(VERSION 3.22)
    project(SoftDPUExamples C CXX)
    include(installed.cmake)
else()
    set(CUDA_HEADERS ${PROJECT_SOURCE_DIR}/cuda-headers)
    if(TARGET softdpu_verbs)
        set(HAS_VERBS ON)
    endif()
endif()
set(LAUNCHER "" CACHE STRING "What the examples' tests run each program under, such as valgrind")

add_library(example_common STATIC common/example.c)
target_include_directories(example_common PUBLIC common)
target_link_libraries(example_common PUBLIC SoftDPU::doca_common)
target_compile_definitions(example_common PUBLIC SOFTDPU_EITHER_SIDE)

function(softdpu_example name)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    list(FILTER sources EXCLUDE REGEX kernels.c$)
    add_executable(${name} ${sources})
    target_link_libraries(${name} PRIVATE example_common ${ARGN})
endfunction()

softdpu_dpa_app(collatz_app SOURCES collatz/kernels.c)
softdpu_example(collatz collatz_app SoftDPU::doca_rdma)
softdpu_example(shout SoftDPU::doca_comch SoftDPU::doca_dma)

add_library(example_emulation STATIC common/emulation.c)
target_link_libraries(example_emulation PUBLIC example_common SoftDPU::doca_devemu SoftDPU::doca_dma)

softdpu_dpa_app(nvme_app SOURCES nvme/kernels.c)
softdpu_example(nvme nvme_app SoftDPU::doca_comch example_emulation)
set_target_properties(nvme PROPERTIES OUTPUT_NAME softdpu-nvme)
softdpu_install_program(nvme bin)

if(BUILD_TESTING)
    add_test(NAME example/collatz COMMAND SoftDPU::softdpu run --check strict --
             ${LAUNCHER} $<TARGET_FILE:collatz> 27)
    add_test(NAME example/shout COMMAND SoftDPU::softdpu pair --check strict --ready listening --
             ${LAUNCHER} $<TARGET_FILE:shout> ::: ${LAUNCHER} $<TARGET_FILE:shout> "no card needed")
endif()

file(GLOB examples CONFIGURE_DEPENDS */example.cmake)
foreach(example IN LISTS examples)
    include(${example})
endforeach()
