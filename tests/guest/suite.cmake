# QEMU cannot load a library that was built with a sanitizer.
if(TARGET softdpu-guest AND NOT SOFTDPU_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    softdpu_suite(guest SIDE dpu)
    add_dependencies(guest_tests softdpu-guest nvme virtiofs)
endif()
