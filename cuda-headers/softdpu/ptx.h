// What nvcc makes of inline PTX. Each register becomes a uint64_t.
#ifndef SOFTDPU_CUDA_PTX_H
#define SOFTDPU_CUDA_PTX_H

#include <string.h>

#include "executor.h"

namespace softdpu {
namespace cuda {
namespace ptx {

typedef uint64_t Register;

template <class T>
Register bits_of(T value) {
    static_assert(sizeof value <= sizeof(Register), "an operand of PTX has at most 64 bits");
    Register bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

template <class T>
void assign(T& output, Register bits) {
    typename std::remove_cv<T>::type value;
    memcpy(&value, &bits, sizeof value);
    output = value;
}

/// `polls` is for the kinds of load that programs wait with.
template <class T, bool polls>
SOFTDPU_CUDA_CALLED Register load(Register address) {
    const T* word = reinterpret_cast<const T*>(address);
    if (polls) look_at(word, sizeof(T));
    return static_cast<Register>(__atomic_load_n(word, __ATOMIC_ACQUIRE));
}

template <class T>
SOFTDPU_CUDA_CALLED void store(Register address, Register value) {
    __atomic_store_n(reinterpret_cast<T*>(address), static_cast<T>(value), __ATOMIC_RELEASE);
}

inline void fence() {
    __sync_synchronize();
    lap();
}

/// Each of the four digits of `selector` picks a byte of the other two, or that byte's sign.
inline Register permute(Register low, Register high, Register selector) {
    const Register bytes = high << 32 | (low & 0xffffffff);
    Register result = 0;
    for (unsigned place = 0; place < 4; ++place) {
        const Register digit = selector >> 4 * place;
        const Register byte = bytes >> 8 * (digit & 7) & 0xff;
        result |= ((digit & 8) == 0 ? byte : (byte >> 7) * 0xff) << 8 * place;
    }
    return result;
}

}  // namespace ptx
}  // namespace cuda
}  // namespace softdpu

#endif
