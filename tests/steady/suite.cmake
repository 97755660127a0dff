# It replaces operator new and traces system calls, and the sanitizers do both for themselves.
if(NOT SOFTDPU_SANITIZE)
    softdpu_suite(steady SIDE dpu NEEDS test_kernels)
endif()
