// The card's half of an emulated function: it hears the driver's stores and resets, and carries
// interrupts and DMA the other way.
#pragma once

#include <map>

#include "device/memory/iommu.hpp"
#include "device/queue/completion_queue.hpp"
#include "lab/emulated_function.hpp"

namespace softdpu::device {

class DoorbellListener {
public:
    /// Returns when `check` is wanted.
    virtual Time rang() = 0;
    virtual Time check(Time now) = 0;

    /// Whether earlier rings have been dealt with.
    virtual bool idle() = 0;

protected:
    ~DoorbellListener() = default;
};

/// The way to the function's driver, whoever that is at the moment.
class DriverLink final : public BusWindow {
public:
    explicit DriverLink(std::shared_ptr<lab::EmulatedFunction> function);

    Target target() override;
    const char* why_blocked() override;
    void raise(uint16_t vector);

    /// Whether a driver has died without letting go. It says so once.
    bool take_driver_death();

    /// While the program's handler runs, the reset no longer blocks DMA.
    std::atomic<uint32_t> resets_seen{0};

private:
    const std::shared_ptr<fabric::Peer>& driver();
    int eventfd_of(uint16_t vector);

    std::shared_ptr<lab::EmulatedFunction> function_;
    Fd bell_;
    SpinLock lock_;
    std::shared_ptr<fabric::Peer> driver_;
    uint32_t vector_generation_ = 0;
    std::map<uint16_t, Fd> eventfds_;
};

class PciController final : public fabric::Poller {
public:
    /// These are called from any thread, and only queue news for the program.
    struct Events {
        /// False if the program has no handler. Otherwise it calls `take_write` before that.
        std::function<bool(size_t region)> written;

        /// False likewise. Otherwise it calls `begin_reset` and `end_reset` around its handler.
        std::function<bool()> reset;
    };

    /// Null if the function has another controller.
    static std::shared_ptr<PciController> start(std::shared_ptr<lab::EmulatedFunction> function,
                                                std::shared_ptr<DriverLink> link,
                                                std::shared_ptr<CompletionQueue> sink,
                                                Events events);
    PciController(std::shared_ptr<lab::EmulatedFunction> function, std::shared_ptr<DriverLink> link,
                  Fd role, std::shared_ptr<CompletionQueue> sink, Events events);
    void stop();

    /// False if the doorbell has a listener.
    bool listen(size_t doorbell, DoorbellListener& listener);
    void stop_listening(size_t doorbell);

    void take_write(size_t region) { writes_queued_ &= ~(1U << region); }
    void end_write() { --writes_unhandled_; }
    void begin_reset();
    void end_reset();

    /// The queued news was dropped, so whatever it stood for is to be sent again.
    void resend();

private:
    bool has_input() const override;
    Time serve(bool by_reader) override;
    void want_wake_ups(bool wanted) override { state_.wake_wanted = wanted; }
    void on_closure() override;
    void serve_doorbells();
    Time serve_reset();

    std::shared_ptr<lab::EmulatedFunction> function_;
    lab::FunctionState& state_;
    std::shared_ptr<DriverLink> link_;
    Fd role_;
    Fd bell_;
    Events events_;
    std::map<size_t, DoorbellListener*> listeners_;
    Time check_at_ = never;
    std::atomic<uint32_t> writes_queued_{0};
    std::atomic<uint32_t> writes_unhandled_{0};
    Time drain_until_ = never;
    std::atomic<bool> reset_queued_{false};
};

}  // namespace softdpu::device
