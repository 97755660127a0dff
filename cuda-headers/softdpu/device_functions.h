// CUDA's built-in variables, and the functions by which threads meet.
#ifndef SOFTDPU_CUDA_DEVICE_FUNCTIONS_H
#define SOFTDPU_CUDA_DEVICE_FUNCTIONS_H

#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "executor.h"

using softdpu::cuda::blockDim;
using softdpu::cuda::blockIdx;
using softdpu::cuda::gridDim;
using softdpu::cuda::threadIdx;
static constexpr int warpSize = 32;

namespace softdpu {
namespace cuda {

template <class T>
T shuffle(unsigned mask, T value, unsigned source, uintptr_t site) {
    char* bytes = reinterpret_cast<char*>(&value);
    for (size_t done = 0; done < sizeof value; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        const size_t size = sizeof value - done < sizeof word ? sizeof value - done : sizeof word;
        memcpy(&word, bytes + done, size);
        word = meet_warp(mask, word, source, site).value;
        memcpy(bytes + done, &word, size);
    }
    return value;
}

/// The lane of `lanes` that has `rank` of them below it.
inline unsigned lane_at(unsigned lanes, unsigned rank) {
    const unsigned first = static_cast<unsigned>(__builtin_ctz(lanes));
    if (((lanes >> first) & ((lanes >> first) + 1)) == 0) return first + rank;
    for (; rank != 0; --rank) lanes &= lanes - 1;
    return lanes != 0 ? static_cast<unsigned>(__builtin_ctz(lanes)) : lane();
}

inline unsigned rank_in(unsigned lanes) {
    return static_cast<unsigned>(__builtin_popcount(lanes & ((1U << lane()) - 1)));
}

/// Combines the caller's value with those of the `lanes` below it.
template <class T, class Combine>
T scan_lanes(unsigned lanes, T value, Combine combine, uintptr_t site) {
    const unsigned rank = rank_in(lanes), count = static_cast<unsigned>(__builtin_popcount(lanes));
    for (unsigned step = 1; step < count; step *= 2) {
        const T below =
            shuffle(lanes, value, lane_at(lanes, rank >= step ? rank - step : rank), site);
        if (rank >= step) value = combine(below, value);
    }
    return value;
}

template <class T, class Combine>
T reduce_lanes(unsigned mask, T value, Combine combine, uintptr_t site) {
    const unsigned lanes = meet_warp(mask, 0, 0, site).lanes;
    return shuffle(lanes, scan_lanes(lanes, value, combine, site),
                   31 - static_cast<unsigned>(__builtin_clz(lanes)), site);
}

template <class T>
unsigned match_lanes(unsigned mask, T value, uintptr_t site) {
    unsigned left = meet_warp(mask, 0, 0, site).lanes;
    for (;;) {
        const T first = shuffle(left, value, static_cast<unsigned>(__builtin_ctz(left)), site);
        const bool same = memcmp(&first, &value, sizeof value) == 0;
        const unsigned alike = meet_warp(left, same, 0, site).true_lanes;
        if (same) return alike;
        left &= ~alike;
    }
}

}  // namespace cuda
}  // namespace softdpu

// ---- Barriers, fences and votes. Threads that have returned no longer count ----

SOFTDPU_CUDA_CALLED void __syncthreads(int line = __builtin_LINE()) {
    softdpu::cuda::meet_block(false, line, SOFTDPU_CUDA_SITE);
}
SOFTDPU_CUDA_CALLED int __syncthreads_count(int predicate, int line = __builtin_LINE()) {
    return static_cast<int>(
        softdpu::cuda::meet_block(predicate != 0, line, SOFTDPU_CUDA_SITE).true_ones);
}
SOFTDPU_CUDA_CALLED int __syncthreads_or(int predicate, int line = __builtin_LINE()) {
    return softdpu::cuda::meet_block(predicate != 0, line, SOFTDPU_CUDA_SITE).true_ones != 0;
}
SOFTDPU_CUDA_CALLED int __syncthreads_and(int predicate, int line = __builtin_LINE()) {
    return softdpu::cuda::meet_block(predicate == 0, line, SOFTDPU_CUDA_SITE).true_ones == 0;
}
SOFTDPU_CUDA_CALLED void __syncwarp(unsigned mask = ~0U) {
    softdpu::cuda::meet_warp(mask, 0, 0, SOFTDPU_CUDA_SITE);
}
SOFTDPU_CUDA_CALLED unsigned __ballot_sync(unsigned mask, int predicate) {
    return softdpu::cuda::meet_warp(mask, predicate != 0, 0, SOFTDPU_CUDA_SITE).true_lanes;
}
SOFTDPU_CUDA_CALLED int __any_sync(unsigned mask, int predicate) {
    return softdpu::cuda::meet_warp(mask, predicate != 0, 0, SOFTDPU_CUDA_SITE).true_lanes != 0;
}
SOFTDPU_CUDA_CALLED int __all_sync(unsigned mask, int predicate) {
    return softdpu::cuda::meet_warp(mask, predicate == 0, 0, SOFTDPU_CUDA_SITE).true_lanes == 0;
}
inline unsigned __activemask(int line = __builtin_LINE()) {
    return softdpu::cuda::converge(line);
}

template <class T>
SOFTDPU_CUDA_CALLED unsigned __match_any_sync(unsigned mask, T value) {
    return softdpu::cuda::match_lanes(mask, value, SOFTDPU_CUDA_SITE);
}

template <class T>
SOFTDPU_CUDA_CALLED unsigned __match_all_sync(unsigned mask, T value, int* predicate) {
    const unsigned alike = softdpu::cuda::match_lanes(mask, value, SOFTDPU_CUDA_SITE);
    *predicate = alike == softdpu::cuda::meet_warp(mask, 0, 0, SOFTDPU_CUDA_SITE).lanes;
    return *predicate != 0 ? mask : 0;
}

#define SOFTDPU_CUDA_REDUCTION(name, T, result)                                    \
    SOFTDPU_CUDA_CALLED T name(unsigned mask, T value) {                           \
        return softdpu::cuda::reduce_lanes(                                        \
            mask, value, [](T a, T b) -> T { return result; }, SOFTDPU_CUDA_SITE); \
    }
SOFTDPU_CUDA_REDUCTION(__reduce_add_sync, int, (int)((unsigned)a + (unsigned)b))
SOFTDPU_CUDA_REDUCTION(__reduce_add_sync, unsigned, a + b)
SOFTDPU_CUDA_REDUCTION(__reduce_min_sync, int, a < b ? a : b)
SOFTDPU_CUDA_REDUCTION(__reduce_min_sync, unsigned, a < b ? a : b)
SOFTDPU_CUDA_REDUCTION(__reduce_max_sync, int, a < b ? b : a)
SOFTDPU_CUDA_REDUCTION(__reduce_max_sync, unsigned, a < b ? b : a)
SOFTDPU_CUDA_REDUCTION(__reduce_and_sync, unsigned, (a & b))
SOFTDPU_CUDA_REDUCTION(__reduce_or_sync, unsigned, a | b)
SOFTDPU_CUDA_REDUCTION(__reduce_xor_sync, unsigned, a ^ b)

inline void __threadfence() {
    softdpu::cuda::spin();
}
inline void __threadfence_block() {
    softdpu::cuda::spin();
}
inline void __threadfence_system() {
    softdpu::cuda::spin();
}
inline void __nanosleep(unsigned /*nanoseconds*/) {
    softdpu::cuda::idle();
}
SOFTDPU_CUDA_CALLED void __trap() {
    softdpu::cuda::trap(SOFTDPU_CUDA_SITE);
}

/// Nanoseconds, as for a GPU at 1 GHz. nvcc makes clock() in device code the same.
inline long long clock64() {
    return static_cast<long long>(softdpu::cuda::global_timer());
}

// ---- Shuffles ----

template <class T>
SOFTDPU_CUDA_CALLED T __shfl_sync(unsigned mask, T value, int lane, int width = warpSize) {
    const unsigned low = static_cast<unsigned>(width) - 1;
    return softdpu::cuda::shuffle(
        mask, value, (softdpu::cuda::lane() & ~low) | (static_cast<unsigned>(lane) & low),
        SOFTDPU_CUDA_SITE);
}

template <class T>
SOFTDPU_CUDA_CALLED T __shfl_up_sync(unsigned mask, T value, unsigned distance,
                                     int width = warpSize) {
    const unsigned own = softdpu::cuda::lane();
    return softdpu::cuda::shuffle(
        mask, value, own % static_cast<unsigned>(width) >= distance ? own - distance : own,
        SOFTDPU_CUDA_SITE);
}

template <class T>
SOFTDPU_CUDA_CALLED T __shfl_down_sync(unsigned mask, T value, unsigned distance,
                                       int width = warpSize) {
    const unsigned own = softdpu::cuda::lane(), size = static_cast<unsigned>(width);
    return softdpu::cuda::shuffle(mask, value, distance < size - own % size ? own + distance : own,
                                  SOFTDPU_CUDA_SITE);
}

template <class T>
SOFTDPU_CUDA_CALLED T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = warpSize) {
    const unsigned own = softdpu::cuda::lane(), other = own ^ static_cast<unsigned>(flipped);
    return softdpu::cuda::shuffle(mask, value,
                                  other <= (own | (static_cast<unsigned>(width) - 1)) ? other : own,
                                  SOFTDPU_CUDA_SITE);
}

// ---- Loads and stores with a hint for the cache ----

// NVIDIA's compiler moves this load to where its value is used. So programs get away with one
// that comes before their test for a null pointer.
template <class T>
__attribute__((always_inline)) inline T __ldg(const T* address) {
    if (__builtin_expect(reinterpret_cast<uintptr_t>(address) < 4096, 0))
        address = static_cast<const T*>(softdpu::cuda::zeroes_for_null_load());
    return *address;
}

#define SOFTDPU_CUDA_LOAD(name, after) \
    template <class T>                 \
    T name(const T* address) {         \
        after;                         \
        return *address;               \
    }
SOFTDPU_CUDA_LOAD(__ldca, (void)0)
SOFTDPU_CUDA_LOAD(__ldcs, (void)0)
SOFTDPU_CUDA_LOAD(__ldlu, (void)0)
// Programs poll with these two.
SOFTDPU_CUDA_LOAD(__ldcg, softdpu::cuda::lap())
SOFTDPU_CUDA_LOAD(__ldcv, softdpu::cuda::look_at(address, sizeof(T)))

#define SOFTDPU_CUDA_STORE(name)                                    \
    template <class T>                                              \
    void name(T* address, typename std::remove_cv<T>::type value) { \
        *address = value;                                           \
    }
SOFTDPU_CUDA_STORE(__stwb)
SOFTDPU_CUDA_STORE(__stcg)
SOFTDPU_CUDA_STORE(__stcs)
SOFTDPU_CUDA_STORE(__stwt)

#endif
