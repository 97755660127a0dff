#include "doca/dpa/program.hpp"

#include <algorithm>

#include "doca/dpa/activation.hpp"
#include "doca/dpa/faults.hpp"
#include "lab/settings.hpp"

namespace softdpu::doca {

namespace {
constexpr Duration run_time_look_interval = 250ms;
}

Program::Program(ProgramConfig config, diag::Subject subject)
    : config(std::move(config)),
      subject(subject),
      image(*this->config.app),
      heap(lab::limits().dpa_heap_bytes),
      windows(image.hooks(), window_cache) {
    if (image.hooks() != nullptr) image.hooks()->access = Activation::before_access;
    checks_accesses_ =
        image.hooks() != nullptr && this->config.app->version >= 2 && diag::checking();
    if (checks_accesses_) Activation::enable_checks(*this, *image.hooks());
    catch_device_faults();
}

bool Program::admit(Activation& activation) {
    const std::lock_guard lock(lock_);
    if (shut_down_ || fatal_) return false;
    running_.push_back(&activation);
    if (next_look_ == never && diag::checking())
        schedule(next_look_ = Clock::now() + run_time_look_interval);
    return true;
}

void Program::dismiss(Activation& activation) {
    const std::lock_guard lock(lock_);
    std::erase(running_, &activation);
    if (running_.empty() && std::exchange(blocks_linger_, false)) heap.settle();
}

void Program::become_fatal() {
    if (fatal_.exchange(true)) return;
    schedule(Clock::now());
    const std::lock_guard lock(counters_mutex_);
    for (const auto& entry : counters_) {
        if (const auto counter = entry.lock()) counter->interrupt();
    }
}

Time Program::run(Time now) {
    const std::lock_guard lock(lock_);
    if (fatal_) {
        for (Activation* activation : running_) activation->urge_to_end(0s);
        return running_.empty() ? dismissed : now + 1ms;
    }
    if (now < next_look_) return next_look_;
    for (Activation* activation : running_) activation->check_run_time();
    return next_look_ = running_.empty() ? dismissed : now + run_time_look_interval;
}

void Program::describe(diag::StatusReport& report) {
    report.text("state", fatal_ ? "fatal" : "started");
    const std::lock_guard lock(lock_);
    for (Activation* activation : running_) activation->describe(report);
}

void Program::interrupt_on_fault(const std::shared_ptr<device::Counter>& counter) {
    const std::lock_guard lock(counters_mutex_);
    std::erase_if(counters_,
                  [&](const auto& entry) { return entry.expired() || entry.lock() == counter; });
    counters_.push_back(counter);
    if (fatal_) counter->interrupt();
}

void Program::end_activations(const void* owner) {
    // Processor time and not elapsed time, so that a loaded machine cuts no kernel short.
    constexpr Duration time_to_finish = 100ms;
    for (Backoff backoff;; backoff.pause()) {
        bool any = false;
        const std::lock_guard lock(lock_);
        for (Activation* activation : running_) {
            if (owner != nullptr && activation->owner() != owner) continue;
            activation->urge_to_end(time_to_finish);
            any = true;
        }
        if (!any) return;
    }
}

void Program::shut_down() {
    {
        const std::lock_guard lock(lock_);
        shut_down_ = true;
    }
    end_activations(nullptr);
}

void Program::release(uint64_t address) {
    const std::lock_guard lock(lock_);
    heap.release(address, !running_.empty());
    blocks_linger_ = !running_.empty();
}

std::shared_ptr<std::byte> Program::allocate_shared(size_t size) {
    return {pointer_to(heap.allocate(size, DpaHeap::Use::shared)),
            [program = shared()](std::byte* block) { program->release(address_of(block)); }};
}

}  // namespace softdpu::doca
