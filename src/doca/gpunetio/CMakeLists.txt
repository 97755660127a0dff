sources_in(sources .)
softdpu_library(doca_gpunetio PACKAGE doca-gpunetio SOURCES ${sources} NEEDS doca_common)

# Builds link this by name. Our device calls are all in headers, so it is an empty archive.
file(CONFIGURE OUTPUT ${SDK}/${SOFTDPU_LIBDIR}/libdoca_gpunetio_device.a CONTENT "!<arch>\n")
install(FILES ${SDK}/${SOFTDPU_LIBDIR}/libdoca_gpunetio_device.a DESTINATION ${SOFTDPU_LIBDIR})
