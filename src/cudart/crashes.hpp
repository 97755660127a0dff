// A crash in a kernel ends its launch, and not the process.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <csignal>
#include <string>

#include "cudart/fiber.hpp"
#include "diag/finding.hpp"

namespace softdpu::cudart {

struct Crash {
    cudaError_t error() const;
    /// Completes "thread 3 ...".
    std::string what() const;
    /// The innermost line that is the program's own.
    diag::Site site() const;
    /// Whether it came deep inside a library, which may be left holding a lock.
    bool in_library(const void* program_code) const;

    int signal = 0;
    int code = 0;
    uint64_t address = 0;
    bool overflowed = false;
    std::array<diag::Site, 16> frames{};
    size_t frame_count = 0;
};

/// While it lives, a fault of this thread in the fiber `running` is recorded, and suspends that
/// fiber for good.
class CrashWatch {
public:
    explicit CrashWatch(Fiber* const& running);
    CrashWatch(const CrashWatch&) = delete;
    ~CrashWatch();

    Crash crash;

private:
    static void on_fault(int signal, siginfo_t* info, void* context);

    Fiber* const& running_;
    Stack stack_;
    stack_t earlier_stack_{};
};

}  // namespace softdpu::cudart
