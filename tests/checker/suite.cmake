# The kernels are built without a sanitizer even when we have one, or the checks could not see them.
softdpu_dpa_app(checker_kernels SOURCES checker/kernels.c)
softdpu_suite(checker SIDE dpu NEEDS checker_kernels nlohmann_json::nlohmann_json)
add_dependencies(checker_tests softdpu)
