# Sanitizers bring threads, limits and ways of exiting of their own.
if(NOT SOFTDPU_SANITIZE)
    softdpu_dpa_app(process_kernels SOURCES process/kernels.c)
    softdpu_suite(process SIDE dpu ROUTES shared,direct owner NEEDS process_kernels doca_argp)
    add_dependencies(process_tests softdpu)
endif()
