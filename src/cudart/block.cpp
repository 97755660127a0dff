#include "cudart/block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <thread>
#include <vector>

#include "base/wait.hpp"
#include "cudart/crashes.hpp"
#include "cudart/limits.hpp"
#include "device/observe/gpu_guard.hpp"
#include "device/transport/verbs_bridge.hpp"
#include "diag/rules/gpu.hpp"
#include "diag/source_line.hpp"
#include "diag/switches.hpp"

// <assert.h> hides it under NDEBUG.
extern "C" [[noreturn]] void fail_on_host(const char* text, const char* file, unsigned line,
                                          const char* function) __asm__("__assert_fail");

namespace softdpu::cuda {

__thread uint3 threadIdx;
__thread uint3 blockIdx;
__thread dim3 blockDim;
__thread dim3 gridDim;
__thread Turn turn;

}  // namespace softdpu::cuda

namespace softdpu::cudart {

constinit thread_local Hook after_each_wait = nullptr;

namespace {

using cuda::Exchange;
using cuda::Tally;

constexpr unsigned warp_size = 32;
constexpr int laps_in_turn = 1024;

class Block;
constinit thread_local Block* current_block = nullptr;

/// Threads run in turns, in ascending order, each until it waits or returns. They start as a row: a
/// loop in the kernel's own code, about which we learn only when a thread calls us, or it ends. A
/// thread that calls us ends the row and keeps its fiber, so a kernel that never does needs just
/// one.
class Block {
public:
    explicit Block(Grid& grid)
        : grid_(grid),
          count_(grid.thread_count()),
          threads_(count_),
          warps_((count_ + warp_size - 1) / warp_size) {
        const dim3 size = grid.threads;
        for (unsigned i = 0; i < count_; ++i)
            threads_[i].index = {i % size.x, i / size.x % size.y, i / size.x / size.y};
    }

    void run() {
        alive_ = count_;
        unstarted_ = 0;
        polled_ = cuda::turn.returned = false;
        for (Warp& warp : warps_) warp.alive = ~0U;
        warps_.back().alive >>= warps_.size() * warp_size - count_;
        while (unstarted_ < count_ && !grid_.failed()) resume(spare_fiber());
        while (alive_ != 0 && !grid_.failed()) {
            rest();
            bool any = false;
            for (unsigned i = 0; i < count_ && !grid_.failed(); ++i) {
                if (threads_[i].state != State::ready) continue;
                any = true;
                give_turn(i);
            }
            if (!any && !grid_.failed()) return fail_for_deadlock();
        }
    }

    Tally meet_block(bool predicate, int line, diag::Site site) {
        Thread& thread = self();
        if (tally_.arrived++ == 0) barrier_ = {line, site};
        if (line != barrier_.line && line != 0 && barrier_.line != 0) barrier_.other = site;
        tally_.true_ones += predicate ? 1 : 0;
        thread.state = State::at_block_barrier;
        release_block();
        suspend();
        return last_tally_;
    }

    Exchange meet_warp(unsigned mask, uint64_t value, unsigned source, diag::Site site) {
        Thread& thread = self();
        thread.mask = mask | own_lane();
        thread.offered = value;
        thread.source = source;
        thread.site = site;
        thread.state = State::at_warp_barrier;
        own_warp().waiting |= own_lane();
        release_warp(turn_ / warp_size, thread.mask);
        suspend();
        return thread.received;
    }

    // The first lane to resume has seen every other have a turn, and so sorts them all.
    unsigned converge(int line) {
        Thread& thread = self();
        thread.offered = static_cast<uint64_t>(line);
        own_warp().converging |= own_lane();
        suspend();
        if ((own_warp().converging & own_lane()) == 0) return thread.received.lanes;
        const unsigned warp = turn_ / warp_size;
        const unsigned lanes = std::exchange(own_warp().converging, 0);
        for_each_lane(warp, lanes, [&](Thread& one, unsigned) {
            one.received.lanes = 0;
            for_each_lane(warp, lanes, [&](const Thread& other, unsigned bit) {
                one.received.lanes |= other.offered == one.offered ? bit : 0;
            });
        });
        return thread.received.lanes;
    }

    void look_at(const volatile void* address, size_t size) {
        uint64_t seen = 0;
        // Not memcpy, which ThreadSanitizer would set against the atomic store that is awaited.
        for (size_t i = 0; size <= sizeof seen && i < size; ++i) {
            seen = seen << 8 | __atomic_load_n(static_cast<const volatile uint8_t*>(address) + i,
                                               __ATOMIC_RELAXED);
        }
        seen ^= reinterpret_cast<uintptr_t>(address);
        auto& recent = self().recently_seen;
        if (seen == recent[0] || seen == recent[1]) {
            yield(spun_);
        } else {
            recent = {seen, recent[0]};
            cuda::lap();  // It may be going round more words than are remembered.
        }
        just_looked_ = polled_ = true;
    }

    bool deserted() const { return grid_.deserted.load(std::memory_order_relaxed); }

    void yield(bool& why) {
        why = true;
        give_way();
    }

    void give_way() {
        self();
        polled_ = true;
        suspend();
    }

    /// The thread's stack is never unwound, so nothing on it may own memory.
    [[noreturn]] void abandon(cudaError_t error, const char* what, const char* detail,
                              diag::Site site) {
        fail(error, fmt::format("thread {} {}{}", cuda::thread_rank(), what, detail), site);
        for (;;) running_->suspend();
    }

    void* dynamic_shared() {
        if (shared_.data() == nullptr) shared_ = Mapping::anonymous(most_shared_bytes);
        return shared_.data();
    }

    void declare_shared(const volatile void* variable, size_t bytes, diag::Site site) {
        if (std::ranges::find(shared_variables_, variable) != shared_variables_.end()) return;
        shared_variables_.push_back(variable);
        check_static_shared(grid_, static_shared_bytes_ += bytes, site);
    }

    void check_for_overrun() {
        if (shared_.data() != nullptr && diag::checking())
            check_dynamic_shared(grid_, shared_.data());
    }

    bool idled_ = false;
    bool spun_ = false;
    bool worked_ = false;

private:
    /// A thread that has never called us is `unknown`, whether or not it has run.
    enum class State : uint8_t { unknown, ready, at_block_barrier, at_warp_barrier };

    struct Thread {
        State state = State::unknown;
        uint3 index{};
        Fiber* fiber = nullptr;
        unsigned mask = 0;
        unsigned source = 0;
        uint64_t offered = 0;
        Exchange received{};
        diag::Site site = 0;
        std::array<uint64_t, 2> recently_seen{};
    };

    struct Warp {
        unsigned alive = 0;
        unsigned waiting = 0;
        unsigned converging = 0;
    };

    /// The first call of the barrier that threads now wait at, and one on another line.
    struct Barrier {
        int line = 0;
        diag::Site site = 0;
        diag::Site other = 0;
    };

    static void run_fiber() { current_block->run_rows(); }

    void run_rows() {
        while (unstarted_ < count_ && !grid_.failed()) {
            cuda::threadIdx = threads_[unstarted_].index;
            cuda::turn.row_end = grid_.threads.x;
            in_row_ = true;
            just_looked_ = false;
            grid_.kernel->run();
            if (in_row_) {
                end_row_at(grid_.threads.x);
            } else {
                if (just_looked_) grid_.deserted.store(true, std::memory_order_relaxed);
                threads_[turn_].state = State::unknown;
                retire(turn_, turn_ + 1);
            }
        }
        spare_.push_back(running_);
        running_->suspend();
    }

    void end_row_at(unsigned x) {
        const unsigned first = unstarted_;
        unstarted_ += x - threads_[first].index.x;
        in_row_ = false;
        retire(first, unstarted_);
    }

    /// The running thread, which leaves its row if it is still in one.
    Thread& self() {
        if (!in_row_) return threads_[turn_];
        end_row_at(cuda::threadIdx.x);
        cuda::turn.row_end = 0;
        Thread& thread = threads_[turn_ = unstarted_++];
        thread.state = State::ready;
        thread.fiber = running_;
        thread.recently_seen = {};
        return thread;
    }

    Warp& own_warp() { return warps_[turn_ / warp_size]; }
    unsigned own_lane() const { return 1U << turn_ % warp_size; }

    template <class Visit>
    void for_each_lane(unsigned warp, unsigned lanes, Visit visit) {
        for (; lanes != 0; lanes &= lanes - 1)
            visit(threads_[warp * warp_size + std::countr_zero(lanes)], lanes & -lanes);
    }

    Fiber& spare_fiber() {
        if (spare_.empty()) {
            spare_.reserve(count_);
            return *fibers_.emplace_back(std::make_unique<Fiber>(run_fiber));
        }
        Fiber& fiber = *spare_.back();
        spare_.pop_back();
        return fiber;
    }

    void give_turn(unsigned index) {
        turn_ = index;
        cuda::threadIdx = threads_[index].index;
        cuda::turn.row_end = 0;
        just_looked_ = false;
        resume(*threads_[index].fiber);
    }

    void resume(Fiber& fiber) {
        cuda::turn.patience = laps_in_turn;
        running_ = &fiber;
        fiber.resume();
        running_ = nullptr;
        polled_ = may_be_polling();
        if (watch_.crash.signal != 0) fail_for_crash();
    }

    void suspend() {
        running_->suspend();
        if (after_each_wait != nullptr) after_each_wait();
    }

    bool may_be_polling() const { return polled_ || cuda::turn.patience != laps_in_turn; }

    /// The threads from `first` up to `end` have returned.
    void retire(unsigned first, unsigned end) {
        if (first == end) return;
        worked_ = true;
        alive_ -= end - first;
        while (first < end) {
            const unsigned warp = first / warp_size;
            const unsigned count = std::min(end, (warp + 1) * warp_size) - first;
            warps_[warp].alive &= ~(~0U >> (warp_size - count) << first % warp_size);
            for_each_lane(warp, warps_[warp].waiting,
                          [&](const Thread& thread, unsigned) { release_warp(warp, thread.mask); });
            first += count;
        }
        release_block();
    }

    void release_block() {
        if (tally_.arrived != alive_ || alive_ == 0) return;
        if (barrier_.other != 0 || (alive_ != count_ && !cuda::turn.returned)) report_divergence();
        last_tally_ = std::exchange(tally_, {});
        for (Thread& thread : threads_) {
            if (thread.state == State::at_block_barrier) thread.state = State::ready;
        }
    }

    void release_warp(unsigned index, unsigned mask) {
        Warp& warp = warps_[index];
        const unsigned lanes = mask & warp.alive;
        if ((warp.waiting & lanes) != lanes) return;
        unsigned true_lanes = 0;
        bool agreed = true;
        for_each_lane(index, lanes, [&](const Thread& thread, unsigned bit) {
            agreed = agreed && (thread.mask & warp.alive) == lanes;
            true_lanes |= thread.offered != 0 ? bit : 0;
        });
        if (!agreed) return;
        warp.waiting &= ~lanes;
        for_each_lane(index, lanes, [&](Thread& thread, unsigned) {
            const bool takes_part = thread.source < warp_size && (lanes >> thread.source & 1U) != 0;
            const Thread& source =
                takes_part ? threads_[index * warp_size + thread.source] : thread;
            thread.received = {source.offered, lanes, true_lanes};
            thread.state = State::ready;
        });
    }

    // A thread that waits has nothing to do. One that spins may be computing between its looks, so
    // it keeps a share of the processor.
    void rest() {
        const bool idled = std::exchange(idled_, false);
        const bool spun = std::exchange(spun_, false);
        if (std::exchange(worked_, false)) {
            backoff_ = {};
            nap_at_ = never;
        } else if (idled) {
            backoff_.pause();
        } else if (spun && !backoff_.stay_awake()) {
            if (nap_at_ != never && Clock::now() < nap_at_) return;
            std::this_thread::sleep_for(500us);
            nap_at_ = Clock::now() + 25us;
        }
    }

    std::string in_block(const std::string& what) const {
        return fmt::format("in block ({}, {}, {}) of {}, {}", cuda::blockIdx.x, cuda::blockIdx.y,
                           cuda::blockIdx.z, grid_.name, what);
    }

    // Threads that each test an exit flag part ways in their last round, and GPUs let them.
    [[gnu::cold]] void report_divergence() {
        if (!diag::checking() || may_be_polling() || grid_.barrier_reported.exchange(true)) return;
        const std::string others =
            barrier_.other != 0
                ? fmt::format("others wait at {}", diag::source_line(barrier_.other).place())
                : fmt::format("{} of the {} have ended without it", count_ - alive_, count_);
        diag::report({diag::gpu_barrier_divergent,
                      in_block("some threads wait at this barrier, and " + others), barrier_.site});
    }

    void fail(cudaError_t error, const std::string& why, diag::Site site) {
        if (cudaError_t none = cudaSuccess; grid_.error.compare_exchange_strong(none, error))
            diag::report({diag::gpu_fault, in_block(why), site});
    }

    [[gnu::cold]] void fail_for_crash() {
        const Crash& crash = watch_.crash;
        fail(crash.error(), fmt::format("thread {} {}", cuda::thread_rank(), crash.what()),
             crash.site());
        if (!crash.in_library(grid_.name)) return;
        std::signal(crash.signal, SIG_DFL);
        std::raise(crash.signal);
    }

    void fail_for_deadlock() {
        const auto stuck = std::ranges::find(threads_, State::at_warp_barrier, &Thread::state);
        fail(cudaErrorLaunchFailure,
             fmt::format(
                 "thread {} waits for the lanes {:#x}, but some of those wait at another barrier",
                 stuck - threads_.begin(), stuck->mask),
             stuck->site);
    }

    Grid& grid_;
    const unsigned count_;
    std::vector<Thread> threads_;
    std::vector<Warp> warps_;
    std::vector<std::unique_ptr<Fiber>> fibers_;
    std::vector<Fiber*> spare_;
    Fiber* running_ = nullptr;
    CrashWatch watch_{running_};
    unsigned turn_ = 0;       ///< The running thread, unless that is in a row.
    unsigned unstarted_ = 0;  ///< The first such thread, or the first of the running row.
    unsigned alive_ = 0;
    bool in_row_ = false;
    bool just_looked_ = false;  ///< In the current turn.
    bool polled_ = false;       ///< A thread has waited for memory to change, or may have.
    Barrier barrier_;
    Tally tally_{};
    Tally last_tally_{};
    Backoff backoff_;
    Time nap_at_ = never;
    Mapping shared_;
    std::vector<const volatile void*> shared_variables_;
    size_t static_shared_bytes_ = 0;
};

Block& running_block() {
    if (current_block != nullptr) return *current_block;
    diag::report({diag::gpu_fault, "host code has called a function that only kernels can", 0});
    std::abort();
}

}  // namespace

void run_blocks(Grid& grid) {
    const ProtectionKey::Rights rights(device::gpu_guard());
    const dim3 size = cuda::gridDim = grid.blocks;
    cuda::blockDim = grid.threads;
    Block block(grid);
    current_block = &block;
    // Several at a time, since workers share the count, but only where not all could be resident.
    const uint64_t total = grid.block_count();
    const uint64_t batch = std::clamp<uint64_t>(total / (4 * most_resident_blocks), 1, 32);
    for (uint64_t first = 0;
         !grid.failed() && (first = grid.next_block.fetch_add(batch)) < total;) {
        for (uint64_t index = first; index < std::min(first + batch, total); ++index) {
            cuda::blockIdx = {static_cast<unsigned>(index % size.x),
                              static_cast<unsigned>(index / size.x % size.y),
                              static_cast<unsigned>(index / size.x / size.y)};
            block.run();
        }
    }
    current_block = nullptr;
    block.check_for_overrun();
}

}  // namespace softdpu::cudart

namespace softdpu::cuda {

using cudart::current_block;
using cudart::running_block;

Tally meet_block(bool predicate, int line, uintptr_t site) {
    return running_block().meet_block(predicate, line, site);
}

Exchange meet_warp(unsigned mask, uint64_t value, unsigned source_lane, uintptr_t site) {
    return running_block().meet_warp(mask, value, source_lane, site);
}

unsigned converge(int line) {
    return running_block().converge(line);
}

void idle() {
    running_block().yield(current_block->idled_);
}

void spin() {
    std::atomic<int> fence{0};
    fence.exchange(1);
    running_block().yield(current_block->spun_);
}

void give_way() {
    if (current_block != nullptr) return current_block->give_way();
    turn.patience = INT32_MAX;
}

void worked() {
    running_block().worked_ = true;
}

void stored_to_device() {
    worked();
    if (device::verbs_bridge != nullptr) device::verbs_bridge->expect_doorbells();
}

void look_at(const volatile void* address, size_t size) {
    if (current_block != nullptr) current_block->look_at(address, size);
}

bool deserted() {
    return running_block().deserted();
}

const void* zeroes_for_null_load() {
    alignas(64) static constexpr std::array<std::byte, 64> zeroes{};
    diag::report(
        {.rule = diag::gpu_fault,
         .message = "__ldg reads through a null pointer, and is given 0",
         .site = SOFTDPU_CUDA_SITE,
         .severity = diag::Severity::warning,
         .fix = "test the pointer before the load",
         .hardware = "the launch fails, unless the compiler has moved the load past a test"});
    return zeroes.data();
}

void trap(uintptr_t site) {
    running_block().abandon(cudaErrorLaunchFailure, "called __trap", "", site);
}

void fail_assertion(const char* text, const char* file, unsigned line, const char* function) {
    if (current_block == nullptr) fail_on_host(text, file, line, function);
    current_block->abandon(cudaErrorAssert, "fails the assertion ", text, SOFTDPU_CUDA_SITE);
}

void declare_shared(const volatile void* variable, size_t bytes) {
    if (current_block != nullptr && diag::checking())
        current_block->declare_shared(variable, bytes, SOFTDPU_CUDA_SITE);
}

// A host thread comes here if its source has such an array beside a thread_local of the host's.
void* dynamic_shared() {
    static std::max_align_t unused;
    return current_block != nullptr ? current_block->dynamic_shared() : &unused;
}

uint64_t global_timer() {
    return static_cast<uint64_t>(
        std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
}

}  // namespace softdpu::cuda
