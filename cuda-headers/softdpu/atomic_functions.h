// CUDA's atomic functions. Every scope is the whole system.
#ifndef SOFTDPU_CUDA_ATOMIC_FUNCTIONS_H
#define SOFTDPU_CUDA_ATOMIC_FUNCTIONS_H

#include <string.h>

#include "executor.h"

namespace softdpu {
namespace cuda {

/// `polls` is for those that programs wait with, as on a lock whose holder must get to run.
template <bool polls, class T, class Change>
__attribute__((always_inline)) inline T atomically(T* address, Change change) {
    T old, wanted;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do {
        wanted = change(old);
    } while (!__atomic_compare_exchange(address, &old, &wanted, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED));
    if (memcmp(&old, &wanted, sizeof old) == 0) polls ? look_at(address, sizeof old) : lap();
    return old;
}

template <class T>
using Same = typename std::remove_cv<T>::type;

/// The type in which a sum of two T cannot overflow.
template <class T>
using Wrapping = typename std::conditional<std::is_integral<T>::value, std::make_unsigned<T>,
                                           std::remove_cv<T>>::type::type;

}  // namespace cuda
}  // namespace softdpu

// Each is a call, so that a crash in it has the kernel's line.
#define SOFTDPU_CUDA_ATOMIC(name, polls, result)                                                \
    template <class T>                                                                          \
    SOFTDPU_CUDA_CALLED T name(T* address, softdpu::cuda::Same<T> value) {                      \
        return softdpu::cuda::atomically<polls>(address,                                        \
                                                [=](T old) { return static_cast<T>(result); }); \
    }

SOFTDPU_CUDA_ATOMIC(atomicAdd, true,
                    softdpu::cuda::Wrapping<T>(old) + softdpu::cuda::Wrapping<T>(value))
SOFTDPU_CUDA_ATOMIC(atomicSub, false,
                    softdpu::cuda::Wrapping<T>(old) - softdpu::cuda::Wrapping<T>(value))
SOFTDPU_CUDA_ATOMIC(atomicAnd, false, (old & value))
SOFTDPU_CUDA_ATOMIC(atomicOr, true, old | value)
SOFTDPU_CUDA_ATOMIC(atomicXor, false, old ^ value)
SOFTDPU_CUDA_ATOMIC(atomicMin, false, value < old ? value : old)
SOFTDPU_CUDA_ATOMIC(atomicMax, false, value > old ? value : old)
SOFTDPU_CUDA_ATOMIC(atomicInc, false, old >= value ? 0 : old + 1)
SOFTDPU_CUDA_ATOMIC(atomicDec, false, old == 0 || old > value ? value : old - 1)
SOFTDPU_CUDA_ATOMIC(atomicExch, true, ((void)old, value))

template <class T>
SOFTDPU_CUDA_CALLED T atomicCAS(T* address, softdpu::cuda::Same<T> expected,
                                softdpu::cuda::Same<T> value) {
    return softdpu::cuda::atomically<true>(
        address, [=](T old) -> T { return old == expected ? value : old; });
}

#define atomicAdd_block atomicAdd
#define atomicAdd_system atomicAdd
#define atomicSub_block atomicSub
#define atomicSub_system atomicSub
#define atomicAnd_block atomicAnd
#define atomicAnd_system atomicAnd
#define atomicOr_block atomicOr
#define atomicOr_system atomicOr
#define atomicXor_block atomicXor
#define atomicXor_system atomicXor
#define atomicMin_block atomicMin
#define atomicMin_system atomicMin
#define atomicMax_block atomicMax
#define atomicMax_system atomicMax
#define atomicInc_block atomicInc
#define atomicInc_system atomicInc
#define atomicDec_block atomicDec
#define atomicDec_system atomicDec
#define atomicExch_block atomicExch
#define atomicExch_system atomicExch
#define atomicCAS_block atomicCAS
#define atomicCAS_system atomicCAS

#endif
