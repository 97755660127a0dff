# ThreadSanitizer's own handling of signals cannot be combined with trapping stores.
if(TARGET softdpu_vfio AND NOT SOFTDPU_SANITIZE MATCHES thread)
    softdpu_dpa_app(pci_kernels SOURCES pci/kernels.c OPTIONS ${kernel_options})
    softdpu_suite(pci SIDE dpu ROUTES direct owner
                  NEEDS softdpu_vfio pci_kernels doca_devemu nlohmann_json::nlohmann_json)
    set_source_files_properties(pci/endpoint.cpp PROPERTIES COMPILE_DEFINITIONS SOFTDPU_API=304)
    add_dependencies(pci_tests nvme virtiofs)
    if(NOT SOFTDPU_SANITIZE)
        add_test(NAME example/nvme COMMAND pci_tests --gtest_brief=1 --gtest_filter=Nvme.QemuReadsBack*)
        set_tests_properties(example/nvme PROPERTIES ENVIRONMENT SOFTDPU_SIDE=dpu)
    endif()
endif()
