/* CUDA's driver API is not provided. Programs include this header for the version and no more. */
#ifndef SOFTDPU_CUDA_H
#define SOFTDPU_CUDA_H

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 12080

#endif
