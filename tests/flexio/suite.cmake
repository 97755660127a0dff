if(NOT TARGET softdpu_verbs)
    return()
endif()

# The kernels are built without a sanitizer even when we have one, or the checks could not see them.
softdpu_dpa_app(flexio_kernels FLEXIO SOURCES flexio/kernels.c OPTIONS -Wpedantic)
# Linking our library ahead of libmlx5 has the same effect as preloading it.
softdpu_suite(flexio NEEDS flexio_kernels softdpu_verbs ibverbs mlx5 net_support)
add_test(NAME flexio/random COMMAND flexio_tests --gtest_brief=1 --gtest_filter=-*Waits*)
set_tests_properties(flexio/random PROPERTIES TIMEOUT 900
    ENVIRONMENT "SOFTDPU_SCHEDULE=random;SOFTDPU_SEED=1")

if(TARGET tools_tests)
    target_sources(tools_tests PRIVATE flexio/tools/flexio_builds.cpp)
endif()
