// GPUNetIO Verbs' small helpers for kernels. Every scope is the whole system here.
#ifndef SOFTDPU_DOCA_GPUNETIO_DEV_VERBS_COMMON_CUH
#define SOFTDPU_DOCA_GPUNETIO_DEV_VERBS_COMMON_CUH

#include <softdpu/gpu_verbs_rings.cuh>

__device__ inline uint64_t doca_gpu_dev_verbs_query_globaltimer() {
    return softdpu::gpu::nanoseconds();
}
__device__ inline unsigned doca_gpu_dev_verbs_get_lane_id() {
    return softdpu::gpu::verbs::lane();
}

__device__ inline uint16_t doca_gpu_dev_verbs_bswap16(uint16_t word) {
    return static_cast<uint16_t>(word << 8 | word >> 8);
}
__device__ inline uint32_t doca_gpu_dev_verbs_bswap32(uint32_t word) {
    return softdpu::gpu::swapped(word);
}
__device__ inline uint64_t doca_gpu_dev_verbs_bswap64(uint64_t word) {
    return softdpu::gpu::verbs::swapped64(word);
}

template <doca_gpu_dev_verbs_sync_scope>
__device__ inline void doca_gpu_dev_verbs_fence_acquire() {
    softdpu::gpu::verbs::fence();
}
template <doca_gpu_dev_verbs_sync_scope>
__device__ inline void doca_gpu_dev_verbs_fence_release() {
    softdpu::gpu::verbs::fence();
}

template <class T>
__device__ inline T doca_gpu_dev_verbs_load_relaxed_sys_global(const T* word) {
    return softdpu::gpu::verbs::look(*word);
}
template <doca_gpu_dev_verbs_resource_sharing_mode>
__device__ inline uint64_t doca_gpu_dev_verbs_load_relaxed(const uint64_t* word) {
    return softdpu::gpu::verbs::look(*word);
}
template <class T, doca_gpu_dev_verbs_resource_sharing_mode>
__device__ inline T doca_gpu_dev_verbs_atomic_read(const T* word) {
    return softdpu::gpu::verbs::look(*word);
}

// These two return what the word was.
template <class T, doca_gpu_dev_verbs_resource_sharing_mode>
__device__ inline T doca_gpu_dev_verbs_atomic_add(T* word, T value) {
    typedef typename softdpu::gpu::verbs::Native<T, sizeof(T)>::Type Word;
    return static_cast<T>(atomicAdd(reinterpret_cast<Word*>(word), static_cast<Word>(value)));
}
template <class T, doca_gpu_dev_verbs_resource_sharing_mode, bool /*acquires*/ = false>
__device__ inline T doca_gpu_dev_verbs_atomic_max(T* word, T value) {
    typedef typename softdpu::gpu::verbs::Native<T, sizeof(T)>::Type Word;
    return static_cast<T>(atomicMax(reinterpret_cast<Word*>(word), static_cast<Word>(value)));
}

template <doca_gpu_dev_verbs_resource_sharing_mode>
__device__ inline void doca_gpu_dev_verbs_lock(int* lock) {
    while (atomicCAS(lock, 0, 1) != 0) continue;
    softdpu::gpu::verbs::fence();
}
template <doca_gpu_dev_verbs_resource_sharing_mode>
__device__ inline void doca_gpu_dev_verbs_unlock(int* lock) {
    softdpu::gpu::store(*lock, 0);
}

#endif
