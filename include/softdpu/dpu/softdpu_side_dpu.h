/* A marker: doca_build_config.h defines DOCA_ARCH_DPU when it can find this file. */
