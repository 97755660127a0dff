// What the device headers share. They compile with SoftDPU's nvcc and with NVIDIA's.
#ifndef SOFTDPU_GPU_DEVICE_CUH
#define SOFTDPU_GPU_DEVICE_CUH

#include <doca_gpunetio.h>

#ifdef __SOFTDPU_CUDA__
// Not inlined, so that the return address is the kernel's own line.
#define SOFTDPU_GPU_API __attribute__((noinline)) inline
#define SOFTDPU_GPU_SITE reinterpret_cast<uintptr_t>(__builtin_return_address(0))
#else
#define SOFTDPU_GPU_API __device__ inline
#define SOFTDPU_GPU_SITE 0
#endif

namespace softdpu {
namespace gpu {

#ifdef __SOFTDPU_CUDA__

template <class T>
T load(const T& word) {
    return __atomic_load_n(&word, __ATOMIC_ACQUIRE);
}
template <class T>
void store(T& word, T value) {
    __atomic_store_n(&word, value, __ATOMIC_RELEASE);
}
inline void ring(const softdpu_gpu_doorbell& doorbell) {
    doorbell.ring(doorbell.card);
}
inline void wait_a_little() {
    cuda::idle();
}
inline void polled() {
    cuda::spin();
}
inline void worked() {
    cuda::worked();
}
inline uint64_t nanoseconds() {
    return cuda::global_timer();
}
inline bool deserted() {
    return cuda::deserted();
}

#else

template <class T>
__device__ T load(const T& word) {
    const T value = *static_cast<const volatile T*>(&word);
    __threadfence_system();
    return value;
}
template <class T>
__device__ void store(T& word, T value) {
    __threadfence_system();
    *static_cast<volatile T*>(&word) = value;
}
__device__ inline void ring(const softdpu_gpu_doorbell&) {
    __threadfence_system();
}
__device__ inline void wait_a_little() {
    __nanosleep(200);
}
__device__ inline void polled() {}
__device__ inline void worked() {}
__device__ inline bool deserted() {
    return false;
}
__device__ inline uint64_t nanoseconds() {
    uint64_t now;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
    return now;
}

#endif

/// From release 3.2 on, kernels hold memory keys in network order.
__device__ inline uint32_t swapped(uint32_t key) {
    return __byte_perm(key, 0, 0x0123);
}

__device__ inline bool reached(uint32_t count, uint32_t goal) {
    return static_cast<int32_t>(count - goal) >= 0;
}

/// Brings a count that several blocks share up to `goal`, and never back.
__device__ inline void raise_to(uint32_t& count, uint32_t goal) {
    for (uint32_t seen = load(count); !reached(seen, goal); seen = load(count))
        atomicCAS(&count, seen, goal);
}

/// Waits for the card to bring `count` up to `goal`.
__device__ inline doca_error_t await(softdpu_gpu_queue* queue, const uint32_t& count,
                                     uint32_t goal) {
    while (!reached(load(count), goal) && load(queue->failed) == 0) {
        wait_a_little();
        ring(queue->doorbell);
    }
    return load(queue->failed) == 0 ? DOCA_SUCCESS : DOCA_ERROR_IO_FAILED;
}

/// A request's place: the next one, or else the one that the kernel names.
struct Place {
    bool weak;
    uint32_t position;
};

/// Writes a request at a position that the caller holds, once the card has left that slot. A
/// request that only polls is no work, so its block may go to sleep.
__device__ inline doca_error_t put(softdpu_gpu_queue* queue, uint32_t position,
                                   const softdpu_gpu_work& work, bool is_work = true) {
    const doca_error_t result = await(queue, queue->consumed, position - queue->mask);
    if (result != DOCA_SUCCESS) return result;
    softdpu_gpu_work& slot = queue->slots[position & queue->mask];
    memcpy(&slot.op, &work.op, sizeof work - sizeof work.turn);
    store(slot.turn, position + 1);
    if (is_work) worked();
    return DOCA_SUCCESS;
}

__device__ inline doca_error_t enqueue(void* handle, Place place, const softdpu_gpu_work& work) {
    softdpu_gpu_queue* queue = static_cast<softdpu_gpu_queue*>(handle);
    if (queue == nullptr) return DOCA_ERROR_INVALID_VALUE;
    const uint32_t next = place.weak ? load(queue->reserved) : atomicAdd(&queue->reserved, 1U);
    return put(queue, place.weak ? next + ((place.position - next) & queue->mask) : next, work);
}

/// `count` is that of the weak requests, and 0 for strong ones.
__device__ inline doca_error_t commit(void* handle, uint32_t count) {
    softdpu_gpu_queue* queue = static_cast<softdpu_gpu_queue*>(handle);
    if (queue == nullptr) return DOCA_ERROR_INVALID_VALUE;
    store(queue->committed, atomicAdd(&queue->reserved, count) + count);
    atomicAdd(&queue->commits, 1U);
    return DOCA_SUCCESS;
}

__device__ inline doca_error_t push(void* handle) {
    softdpu_gpu_queue* queue = static_cast<softdpu_gpu_queue*>(handle);
    if (queue == nullptr) return DOCA_ERROR_INVALID_VALUE;
    store(queue->pushed, load(queue->committed));
    ring(queue->doorbell);
    return DOCA_SUCCESS;
}

__device__ inline doca_error_t commit_and_push(void* handle, uint32_t count) {
    commit(handle, count);
    return push(handle);
}

/// Hands the card everything before `end`. Blocks may do so in any order.
__device__ inline void submit(softdpu_gpu_queue* queue, uint32_t end) {
    raise_to(queue->reserved, end);
    raise_to(queue->committed, end);
    raise_to(queue->pushed, end);
    ring(queue->doorbell);
}

__device__ inline doca_error_t next_position(const void* handle, uint32_t* position,
                                             uint32_t* mask) {
    const softdpu_gpu_queue* queue = static_cast<const softdpu_gpu_queue*>(handle);
    if (queue == nullptr || position == nullptr || mask == nullptr) return DOCA_ERROR_INVALID_VALUE;
    *position = load(queue->reserved) & queue->mask;
    *mask = queue->mask;
    return DOCA_SUCCESS;
}

/// Either buffer may be null.
__device__ inline softdpu_gpu_work work(softdpu_gpu_op op, const doca_gpu_buf* from,
                                        uint64_t from_offset, const doca_gpu_buf* to,
                                        uint64_t to_offset, size_t length, uint64_t site) {
    softdpu_gpu_work made = {};
    made.op = op;
    made.length = static_cast<uint32_t>(length);
    made.source = from != nullptr ? from->address + from_offset : 0;
    made.source_key = from != nullptr ? from->key : 0;
    made.destination = to != nullptr ? to->address + to_offset : 0;
    made.destination_key = to != nullptr ? to->key : 0;
    made.site = site;
    return made;
}

}  // namespace gpu
}  // namespace softdpu

#endif
