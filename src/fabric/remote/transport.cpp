#include "fabric/remote/transport.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/scope_exit.hpp"
#include "diag/finding.hpp"

namespace softdpu::fabric {
namespace {

// As it loads, UCX takes over these signals, which are the program's and the DPA's to handle.
void* load_leaving_signals_alone(const std::string& path) {
    constexpr std::array signals{SIGILL, SIGSEGV, SIGBUS, SIGFPE, SIGHUP};
    std::array<struct sigaction, signals.size()> before{};
    for (size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], nullptr, &before[i]);
    void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &before[i], nullptr);
    return module;
}

// A program that defines the entry point itself, as the fuzzer does, needs no module.
void* find_entry_point() {
    if (void* own = dlsym(RTLD_DEFAULT, "softdpu_make_transport")) return own;
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&load_leaving_signals_alone), &library);
    void* module = load_leaving_signals_alone(
        std::filesystem::path(library.dli_fname).replace_filename("libsoftdpu_network.so"));
    if (module == nullptr) {
        throw diag::Failure(
            diag::config_invalid,
            fmt::format("[network] needs a SoftDPU built with UCX and OpenSSL: {}", dlerror()));
    }
    return dlsym(module, "softdpu_make_transport");
}

}  // namespace

constinit thread_local bool looking_for_real_devices = false;

// They are never closed: by then the program may have put files of its own in their places.
void occupy_closed_streams() {
    int fd = 0;
    while (fd >= 0 && fd <= STDERR_FILENO) fd = open("/", O_PATH | O_CLOEXEC);
    if (fd >= 0) close(fd);
}

std::unique_ptr<Transport> load_transport(lab::NetAddress own, Transport::Events& events) {
    occupy_closed_streams();
    const auto make = reinterpret_cast<decltype(&softdpu_make_transport)>(find_entry_point());

    // UCX starts a thread, which must not take the program's signals.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const ScopeExit restore([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
    looking_for_real_devices = true;
    const ScopeExit found([] { looking_for_real_devices = false; });
    return std::unique_ptr<Transport>(make(own, events));
}

}  // namespace softdpu::fabric
