/* The types that begin each family which is not provided, so that a use of one names the feature in
 * any compiler. nvcc does the same for the families' other names. */
#ifndef SOFTDPU_CUDA_MISSING_H
#define SOFTDPU_CUDA_MISSING_H

#if defined(__has_attribute)
#if __has_attribute(unavailable)
#define SOFTDPU_CUDA_LACKS(feature) \
    __attribute__((unavailable("CUDA on the CPU does not support " feature)))
#endif
#endif

#ifdef SOFTDPU_CUDA_LACKS
typedef void* cudaTextureObject_t SOFTDPU_CUDA_LACKS("textures");
typedef void* cudaArray_t SOFTDPU_CUDA_LACKS("textures");
typedef void* cudaSurfaceObject_t SOFTDPU_CUDA_LACKS("surfaces");
typedef void* cudaGraph_t SOFTDPU_CUDA_LACKS("CUDA graphs");
typedef void* cudaGraphExec_t SOFTDPU_CUDA_LACKS("CUDA graphs");
typedef void* cudaIpcMemHandle_t SOFTDPU_CUDA_LACKS("CUDA's sharing between processes");
typedef void* cudaIpcEventHandle_t SOFTDPU_CUDA_LACKS("CUDA's sharing between processes");
typedef void* CUmodule SOFTDPU_CUDA_LACKS("loading modules");
typedef void* CUfunction SOFTDPU_CUDA_LACKS("loading modules");
typedef void* CUmemGenericAllocationHandle SOFTDPU_CUDA_LACKS("virtual memory management");
typedef void* CUmemAllocationProp SOFTDPU_CUDA_LACKS("virtual memory management");
#else
#define SOFTDPU_CUDA_LACKS(feature) = delete
#endif

#endif
