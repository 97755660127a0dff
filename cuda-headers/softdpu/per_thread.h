/* What the runtime's and the driver's declarations share. */
#ifndef SOFTDPU_CUDA_PER_THREAD_H
#define SOFTDPU_CUDA_PER_THREAD_H

/* Under --default-stream per-thread, a call that may use the null stream has another symbol. */
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define SOFTDPU_CUDA_STREAMED(name) __asm__(#name "_ptsz")
#else
#define SOFTDPU_CUDA_STREAMED(name)
#endif

#ifdef __cplusplus
#define SOFTDPU_CUDA_DEFAULT(value) = value
#else
#define SOFTDPU_CUDA_DEFAULT(value)
#endif

#endif
