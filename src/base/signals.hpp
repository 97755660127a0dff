#pragma once

#include <csignal>

namespace softdpu {

/// A handler of ours for a fault signal, in front of whatever handled it before.
class SignalChain {
public:
    using Handler = void (*)(int signal, siginfo_t* info, void* context);

    void install(int signal, Handler handler);
    /// From the handler: does what the kernel would have done without it.
    void pass_on(int signal, siginfo_t* info, void* context);

private:
    struct sigaction& previous(int signal) {
        return previous_[signal];
    }

    struct sigaction previous_[SIGSYS] = {};  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace softdpu
