# It replaces operator new and intercepts system calls, and the sanitizers need both.
if(NOT SOFTDPU_SANITIZE)
    softdpu_suite(scarcity SIDE dpu NEEDS test_kernels doca_argp doca_eth doca_flow)
endif()
