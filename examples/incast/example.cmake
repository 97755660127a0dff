softdpu_dpa_app(incast_app PCC SOURCES incast/kernels.c)
softdpu_example(incast incast_app SoftDPU::doca_rdma)

if(BUILD_TESTING)
    add_test(NAME example/incast COMMAND SoftDPU::softdpu run --check strict -- ${LAUNCHER} $<TARGET_FILE:incast>)
    # Its link would govern the RDMA of other tests in the same lab.
    set_tests_properties(example/incast PROPERTIES ENVIRONMENT SOFTDPU_RUNTIME_DIR=${CMAKE_CURRENT_BINARY_DIR})
endif()
