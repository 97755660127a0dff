if(NOT TARGET softdpu_verbs)
    return()
endif()

# Linking the library serves the devices as preloading it does.
softdpu_suite(verbs ROUTES shared,direct owner deferred NEEDS softdpu_verbs ibverbs mlx5 rdmacm doca_verbs doca_gpunetio)
softdpu_cuda_sources(verbs_tests verbs/gpu_kernels.cu OPTIONS -O0 -DSOFTDPU_EITHER_SIDE)

# Here the host cannot touch device memory, so the card reaches the rings as it would a real GPU's.
add_test(NAME verbs/gpu/strict COMMAND verbs_tests --gtest_brief=1 --gtest_filter=GpuVerbs.*)
set_tests_properties(verbs/gpu/strict PROPERTIES TIMEOUT 900 ENVIRONMENT SOFTDPU_CHECK=strict)

if(COMMAND two_machines_test)
    add_dependencies(verbs_tests softdpu_network)
    two_machines_test(verbs CHILDREN_ARE_FAR=1 $<TARGET_FILE:verbs_tests> --gtest_brief=1 --gtest_filter=VerbsPeer*)
endif()

# Programs that run under `softdpu run --verbs`: a user's, and other people's as Debian builds them.
if(NOT SOFTDPU_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    target_sources(tools_tests PRIVATE verbs/tools/programs.cpp)
    set(cases rdma-core pingpong rping perftest)
    if(TARGET allreduce)
        pkg_check_modules(mpi REQUIRED QUIET IMPORTED_TARGET ompi-c)
        add_executable(mpi_exchange verbs/mpi/exchange.c)
        target_link_libraries(mpi_exchange PRIVATE PkgConfig::mpi)
        list(APPEND cases mpi)
    endif()
    foreach(case IN LISTS cases)
        add_test(NAME verbs/${case} COMMAND ${CMAKE_CURRENT_LIST_DIR}/programs $<TARGET_FILE:softdpu> ${case})
        set_tests_properties(verbs/${case} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
    endforeach()
endif()
