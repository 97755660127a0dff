# Each example uses only the public API, and checks its own result.
add_library(example_common STATIC common/example.c)
target_include_directories(example_common PUBLIC common)
target_link_libraries(example_common PUBLIC doca_common)
target_compile_definitions(example_common PUBLIC SOFTDPU_EITHER_SIDE)

function(softdpu_example name)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    list(FILTER sources EXCLUDE REGEX kernels.c$)
    add_executable(${name} ${sources})
    target_link_libraries(${name} PRIVATE example_common ${ARGN})
endfunction()

softdpu_dpa_app(collatz_app SOURCES collatz/kernels.c)
softdpu_example(collatz collatz_app doca_rdma)
softdpu_example(shout doca_comch doca_dma)

add_library(example_emulation STATIC common/emulation.c)
target_link_libraries(example_emulation PUBLIC example_common doca_devemu doca_dma)

softdpu_dpa_app(nvme_app SOURCES nvme/kernels.c)
softdpu_example(nvme nvme_app doca_comch example_emulation)
set_target_properties(nvme PROPERTIES OUTPUT_NAME softdpu-nvme)
softdpu_install_program(nvme bin)

if(BUILD_TESTING)
    add_test(NAME example/collatz COMMAND softdpu run --check strict -- $<TARGET_FILE:collatz> 27)
    add_test(NAME example/shout COMMAND softdpu pair --check strict --
             $<TARGET_FILE:shout> ::: $<TARGET_FILE:shout> "no card needed")
endif()

file(GLOB examples CONFIGURE_DEPENDS */example.cmake)
foreach(example IN LISTS examples)
    include(${example})
endforeach()
