// What every entry point of the runtime is made of.
#pragma once

#include "cudart/streams.hpp"
#include "diag/finding.hpp"

namespace softdpu::cudart {

extern constinit thread_local cudaError_t last_error;

inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
    if (!condition) throw Refusal(error);
}

inline void require_device(int device) {
    require(device == 0, cudaErrorInvalidDevice);
}

template <class T>
T& output(T* pointer) {
    require(pointer != nullptr);
    return *pointer;
}

template <class Body>
cudaError_t runtime_call(Body body) noexcept {
    cudaError_t result = cudaSuccess;
    try {
        body();
        result = Streams::get().lasting_error;
    } catch (const Refusal& refusal) {
        result = refusal.error;
    } catch (const diag::Failure& failure) {
        diag::report({failure.rule(), failure.what(), 0});
        result = cudaErrorUnknown;
    } catch (const std::exception&) {
        result = cudaErrorMemoryAllocation;
    }
    if (result != cudaSuccess && result != cudaErrorNotReady) last_error = result;
    return result;
}

}  // namespace softdpu::cudart
