#include "base/threads.hpp"

#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <memory>
#include <string>
#include <system_error>
#include <thread>

#include "base/bytes.hpp"
#include "base/limits.hpp"
#include "base/os.hpp"
#include "base/scope_exit.hpp"
#include "base/valgrind.hpp"
#include "base/wait.hpp"

namespace softdpu {
namespace {

/// Not the default, which is whatever `ulimit -s` says.
constexpr size_t thread_stack_bytes = 8 * MiB;

constinit std::atomic<bool> main_has_left{false};
constinit std::atomic<bool> has_own_threads{false};
constinit std::atomic<bool> watching_for_the_end{false};
pthread_key_t main_thread_key;

bool only_our_threads_are_left() {
    try {
        const std::vector<std::string> threads = list_directory("/proc/self/task");
        const std::string main_thread = std::to_string(getpid());
        return std::ranges::all_of(
                   threads,
                   [&](const std::string& thread) {
                       const std::string stat = read_file("/proc/self/task/" + thread + "/stat");
                       return stat.find(thread == main_thread ? ") Z " : " (softdpu-") !=
                              std::string::npos;
                   }) &&
               threads == list_directory("/proc/self/task");  // Or one has handed on to another.
    } catch (const std::exception&) {
        return false;
    }
}

// The C library calls exit(0) when the last thread ends, and ours never do. Nothing announces the
// end of a thread that we do not know, so this looks.
void end_with_the_programs_last_thread() {
    if (!main_has_left || !has_own_threads || watching_for_the_end.exchange(true)) return;
    start_thread("softdpu-exit", [] {
        while (!only_our_threads_are_left()) std::this_thread::sleep_for(50ms);
        std::exit(0);
    });
}

[[gnu::constructor]] void notice_when_main_leaves() {
    pthread_key_create(&main_thread_key, [](void*) {
        main_has_left = true;
        try {
            end_with_the_programs_last_thread();
        } catch (const std::exception&) {
            watching_for_the_end = false;
        }
    });
    if (gettid() == getpid()) pthread_setspecific(main_thread_key, &main_thread_key);
    pthread_atfork(nullptr, nullptr, [] {
        main_has_left = has_own_threads = watching_for_the_end = false;
        pthread_setspecific(main_thread_key, &main_thread_key);
    });
}

/// 0 on a coroutine's stack, whose bounds nobody tells us.
size_t stack_left() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
    void* lowest = nullptr;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    const uint64_t left = address_of(__builtin_frame_address(0)) - address_of(lowest);
    return left < size ? left : 0;
}

}  // namespace

void start_thread(const char* name, std::function<void()> body) {
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const ScopeExit restore([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });

    using Start = std::pair<const char*, std::function<void()>>;
    auto start = std::make_unique<Start>(name, std::move(body));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, thread_stack_bytes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread{};
    const int error = pthread_create(
        &thread, &attributes,
        [](void* argument) -> void* {
            const tsan::Watching stands_for_the_card(false);
            const std::unique_ptr<Start> own(static_cast<Start*>(argument));
            pthread_setname_np(pthread_self(), own->first);
            own->second();
            return nullptr;
        },
        start.get());
    pthread_attr_destroy(&attributes);
    errno = error;
    if (error != 0) throw_memory_shortage("start a thread", thread_stack_bytes);
    std::ignore = start.release();
    has_own_threads = true;
    end_with_the_programs_last_thread();
}

void with_stack_room(size_t room, const std::function<void()>& body) {
    if (stack_left() >= room) return body();
    struct Call {
        const std::function<void()>& body;
        std::exception_ptr failure{};
        ucontext_t caller{};
        ucontext_t callee{};
    };
    static constinit thread_local Call* starting = nullptr;
    const Mapping stack = Mapping::anonymous(room);
    const unsigned known_as = valgrind::add_stack({address_of(stack.data()), stack.size()});
    const ScopeExit forget([&] { valgrind::remove_stack(known_as); });
    const auto call = std::make_unique<Call>(Call{body});
    checked(getcontext(&call->callee), "change stacks");
    call->callee.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
    call->callee.uc_link = &call->caller;
    makecontext(
        &call->callee,
        [] {
            Call& own = *starting;
            try {
                own.body();
            } catch (...) {
                own.failure = std::current_exception();
            }
        },
        0);
    starting = call.get();
    checked(swapcontext(&call->caller, &call->callee), "change stacks");
    if (call->failure) std::rethrow_exception(call->failure);
}

}  // namespace softdpu
