sources_in(sources .)
softdpu_library(doca_gpunetio PACKAGE doca-gpunetio SOURCES ${sources} NEEDS doca_common)

# Builds link this by name. Our device calls are all in headers, but nvlink warns of an empty archive.
add_library(doca_gpunetio_device STATIC device_archive.c)
target_compile_options(doca_gpunetio_device PRIVATE -g0 -fno-sanitize=all)
set_target_properties(doca_gpunetio_device PROPERTIES
    UNITY_BUILD OFF ARCHIVE_OUTPUT_DIRECTORY ${SDK}/${SOFTDPU_LIBDIR})
add_dependencies(doca_gpunetio doca_gpunetio_device)
install(TARGETS doca_gpunetio_device ARCHIVE DESTINATION ${SOFTDPU_LIBDIR})
