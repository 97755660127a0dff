#include "device/units/pci_controller.hpp"

#include "diag/faults.hpp"
#include "diag/trace.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <mutex>

#include "fabric/local/peers.hpp"
#include "lab/settings.hpp"

namespace softdpu::device {
namespace {

using FunctionRole = lab::EmulatedFunction::Role;

/// Drivers store and exit at once, so a reset waits this long for those stores to be handled.
constexpr Duration drain_limit = 1s;

}  // namespace

DriverLink::DriverLink(std::shared_ptr<lab::EmulatedFunction> function)
    : function_(std::move(function)), bell_(function_->open_bell(FunctionRole::driver)) {}

// Whichever of the two came second has attached to the other.
const std::shared_ptr<fabric::Peer>& DriverLink::driver() {
    const uint64_t id = function_->state().driver.load();
    if (driver_ && driver_->id() == id) return driver_;
    driver_.reset();
    eventfds_.clear();
    for (const auto& peer : fabric::live_peers()) {
        if (peer->id() == id) driver_ = peer;
    }
    return driver_;
}

const char* DriverLink::why_blocked() {
    const lab::FunctionState& state = function_->state();
    if (!function_->plugged()) return "the function is not plugged in";
    if (state.driver == 0) return "no driver has the function open";
    if (state.resets_asked != resets_seen) return "the function is being reset";
    return state.dma_key == 0 ? "the driver has not enabled bus mastering" : nullptr;
}

BusWindow::Target DriverLink::target() {
    const std::lock_guard lock(lock_);
    const RemoteKey key = function_->state().dma_key;
    return why_blocked() == nullptr ? Target{driver(), key} : Target{};
}

bool DriverLink::take_driver_death() {
    const std::lock_guard lock(lock_);
    lab::FunctionState& state = function_->state();
    uint64_t id = state.driver;
    if (id == 0) return false;
    const bool dead = driver() ? driver_->lost() : !function_->taken(FunctionRole::driver);
    return dead && state.driver.compare_exchange_strong(id, 0);
}

// Borrowing the driver's own eventfd saves waking its device thread. That takes the same
// permission as reading its memory.
int DriverLink::eventfd_of(uint16_t vector) {
    const lab::FunctionState& state = function_->state();
    const uint32_t generation = state.vector_generation;
    if (std::exchange(vector_generation_, generation) != generation) eventfds_.clear();
    const auto [entry, is_new] = eventfds_.try_emplace(vector);
    if (is_new && lab::settings().routes.direct && driver_->pid() > 0) {
        const Fd process(static_cast<int>(syscall(SYS_pidfd_open, driver_->pid(), 0)));
        Fd borrowed(static_cast<int>(
            syscall(SYS_pidfd_getfd, process.get(), state.vector_eventfds[vector] - 1, 0)));
        if (state.vector_generation == generation && !driver_->lost())
            entry->second = std::move(borrowed);
    }
    return entry->second.get();
}

void DriverLink::raise(uint16_t vector) {
    diag::trace::Span span("pci", "interrupt");
    if (span) span.detail("vector", vector);
    const std::lock_guard lock(lock_);
    lab::FunctionState& state = function_->state();
    if (!driver() || state.vector_eventfds[vector] == 0) return;
    if (const int eventfd = eventfd_of(vector); eventfd >= 0) return signal_eventfd(eventfd);
    state.vectors_to_relay[vector] = 1;
    signal_eventfd(bell_.get());
}

std::shared_ptr<PciController> PciController::start(std::shared_ptr<lab::EmulatedFunction> function,
                                                    std::shared_ptr<DriverLink> link,
                                                    std::shared_ptr<CompletionQueue> sink,
                                                    Events events) {
    Fd role = function->take(FunctionRole::controller);
    if (!role) return nullptr;
    fabric::join_lab();
    auto self = std::make_shared<PciController>(
        std::move(function), std::move(link), std::move(role), std::move(sink), std::move(events));
    lab::FunctionState& state = self->state_;
    self->link_->resets_seen = state.resets_done.load();
    self->observe_closures();
    state.controller = fabric::self().id();
    if (const uint64_t driver = state.driver; driver != 0) fabric::attach(driver);
    if (self->link_->take_driver_death()) {
        self->function_->reset_registers();
        state.regions_written = 0;
    }
    // Waking is all that it takes: the device thread then attends to every job.
    fabric::watch_descriptor(self->bell_.get(), [weak = std::weak_ptr(self)] {
        if (const auto controller = weak.lock()) drain_pipe(controller->bell_.get());
    });
    self->start_serving();
    return self;
}

PciController::PciController(std::shared_ptr<lab::EmulatedFunction> function,
                             std::shared_ptr<DriverLink> link, Fd role,
                             std::shared_ptr<CompletionQueue> sink, Events events)
    : Poller(std::move(sink), {.look = 1ms, .urgent = true}),
      function_(std::move(function)),
      state_(function_->state()),
      link_(std::move(link)),
      role_(std::move(role)),
      bell_(function_->open_bell(FunctionRole::controller)),
      events_(std::move(events)) {}

void PciController::stop() {
    {
        const std::lock_guard lock(lock_);
        stop_serving();
    }
    fabric::stop_watching(bell_.get());
    state_.wake_wanted = 0;
    state_.controller = 0;
    role_.reset();
    futex_wake(state_.resets_done);  // A driver that waits will find that it is alone.
}

bool PciController::listen(size_t doorbell, DoorbellListener& listener) {
    const std::lock_guard lock(lock_);
    return listeners_.emplace(doorbell, &listener).second;
}

void PciController::stop_listening(size_t doorbell) {
    const std::lock_guard lock(lock_);
    listeners_.erase(doorbell);
}

void PciController::resend() {
    const std::lock_guard lock(lock_);
    state_.regions_written |= writes_queued_.exchange(0);
    writes_unhandled_ = 0;
    reset_queued_ = false;
    schedule(Clock::now());
}

void PciController::on_closure() {
    if (link_->take_driver_death()) ++state_.resets_asked;
}

bool PciController::has_input() const {
    return state_.words_rung.load() != 0 || state_.regions_written.load() != 0 ||
           (state_.resets_asked.load() != link_->resets_seen.load() && !reset_queued_.load());
}

Time PciController::serve(bool /*by_reader*/) {
    // Read first, so that the stores which came before a reset are served before it.
    const bool reset_wanted = state_.resets_asked != link_->resets_seen;
    serve_doorbells();
    for (uint32_t regions = state_.regions_written.exchange(0); regions != 0;
         regions &= regions - 1) {
        const auto region = static_cast<size_t>(std::countr_zero(regions));
        if (region >= lab::PciLayout::max_regions ||
            (writes_queued_.fetch_or(1U << region) >> region & 1U) != 0)
            continue;
        ++writes_unhandled_;
        if (events_.written(region)) continue;
        take_write(region);
        end_write();
    }
    return std::min(check_at_, reset_wanted && !reset_queued_ ? serve_reset() : never);
}

void PciController::serve_doorbells() {
    for (uint64_t words = state_.words_rung.exchange(0); words != 0; words &= words - 1) {
        const auto word = static_cast<size_t>(std::countr_zero(words));
        for (uint64_t bits = state_.rung[word].exchange(0); bits != 0; bits &= bits - 1) {
            const size_t doorbell = 64 * word + static_cast<size_t>(std::countr_zero(bits));
            const auto listener = listeners_.find(doorbell);
            if (listener == listeners_.end()) continue;
            diag::trace::Span span("pci", "doorbell");
            if (span) {
                span.detail("id", doorbell % lab::PciLayout::max_doorbells);
                span.detail("value", state_.doorbells[doorbell]);
            }
            check_at_ = std::min(check_at_, listener->second->rang());
            if (diag::fault_strikes(diag::FaultKind::pci_reset)) {
                ++state_.resets_asked;
                schedule(Clock::now());
            }
        }
    }
    if (check_at_ == never || Clock::now() < check_at_) return;
    check_at_ = never;
    for (const auto& entry : listeners_)
        check_at_ = std::min(check_at_, entry.second->check(Clock::now()));
}

Time PciController::serve_reset() {
    const Time now = Clock::now();
    drain_until_ = std::min(drain_until_, now + drain_limit);
    const bool drained = writes_unhandled_ == 0 &&
                         std::all_of(listeners_.begin(), listeners_.end(),
                                     [](const auto& entry) { return entry.second->idle(); });
    if (!drained && now < drain_until_) return now + 200us;
    drain_until_ = never;
    reset_queued_ = true;
    if (!events_.reset()) {
        begin_reset();
        end_reset();
    }
    return never;
}

void PciController::begin_reset() {
    diag::trace::instant("pci", "reset");
    // A new driver has attached by now. Unless the link meets it alive, it cannot tell when it
    // dies.
    link_->take_driver_death();
    const uint32_t asked = state_.resets_asked;
    // A driver that gave up waiting has reset the registers itself, and may be using them.
    if (state_.resets_done != asked) function_->reset_registers();
    link_->resets_seen = asked;
}

void PciController::end_reset() {
    state_.resets_done = link_->resets_seen.load();
    futex_wake(state_.resets_done);
    reset_queued_ = false;
    schedule(Clock::now());
}

}  // namespace softdpu::device
