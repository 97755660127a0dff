# As a test this is a few kills long. scripts/soak makes it last, and then judges growth too.
if(NOT SOFTDPU_SANITIZE)
    softdpu_dpa_app(soak_kernels SOURCES soak/kernels.c)
    softdpu_suite(soak SIDE dpu NEEDS soak_kernels net_support)
    add_dependencies(soak_tests softdpu nvme)
    if(TARGET softdpu_vfio)
        add_dependencies(soak_tests softdpu_vfio)
    endif()
endif()
