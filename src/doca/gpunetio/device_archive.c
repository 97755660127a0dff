/* The only member of libdoca_gpunetio_device.a. */
const char softdpu_gpunetio_device_calls[] = "in the headers";
