#include "base/signals.hpp"

#include <pthread.h>
#include <ucontext.h>

namespace softdpu {

void SignalChain::install(int signal, Handler handler) {
    struct sigaction ours {};
    ours.sa_sigaction = handler;
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    sigaction(signal, nullptr, &previous(signal));
    sigaction(signal, &ours, nullptr);
}

void SignalChain::pass_on(int signal, siginfo_t* info, void* context) {
    struct sigaction action = previous(signal);
    const bool sent = info->si_code <= 0;
    if (action.sa_handler == SIG_IGN && sent) return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        std::signal(signal, SIG_DFL);
        if (sent || signal == SIGTRAP) std::raise(signal);  // Any other fault repeats by itself.
        return;
    }
    if ((static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) != 0) previous(signal) = {};
    if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&action.sa_mask, signal);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, nullptr);
    if ((action.sa_flags & SA_SIGINFO) != 0) {
        action.sa_sigaction(signal, info, context);
    } else {
        action.sa_handler(signal);
    }
}

}  // namespace softdpu
