if(NOT HAS_VERBS)
    return()
endif()

add_library(baton_link STATIC baton/link.c)
target_include_directories(baton_link PUBLIC baton PRIVATE ${CUDA_HEADERS})
target_link_libraries(baton_link PUBLIC example_common SoftDPU::doca_verbs SoftDPU::doca_gpunetio ibverbs)

add_executable(baton)
softdpu_cuda_sources(baton baton/main.cu OPTIONS -DSOFTDPU_EITHER_SIDE)
target_link_libraries(baton PRIVATE baton_link)
set_target_properties(baton PROPERTIES LINKER_LANGUAGE CXX)

if(BUILD_TESTING)
    add_test(NAME example/baton COMMAND SoftDPU::softdpu run --check strict -- ${LAUNCHER} $<TARGET_FILE:baton> 100)
    foreach(schedule IN ITEMS late random)
        add_test(NAME example/baton/${schedule}
                 COMMAND SoftDPU::softdpu run --check strict --schedule ${schedule} -- ${LAUNCHER} $<TARGET_FILE:baton> 10)
    endforeach()
endif()
