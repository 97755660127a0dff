sources_in(sources .)
softdpu_library(doca_gpunetio PACKAGE doca-gpunetio SOURCES ${sources} NEEDS doca_common)

# Builds link this by name. Our device calls are all in headers, but nvlink warns of an empty archive.
add_library(doca_gpunetio_device STATIC device_archive.c)
target_compile_options(doca_gpunetio_device PRIVATE -g0 -fno-sanitize=all)
softdpu_install_archive(doca_gpunetio_device)
add_dependencies(doca_gpunetio doca_gpunetio_device)
