softdpu_dpa_app(incast_app PCC SOURCES incast/kernels.c)
softdpu_example(incast incast_app doca_rdma)

if(BUILD_TESTING)
    add_test(NAME example/incast COMMAND softdpu run --check strict --lab example-incast -- $<TARGET_FILE:incast>)
endif()
