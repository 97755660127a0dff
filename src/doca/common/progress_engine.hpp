// The progress engine: the only place where a program's task and event callbacks run.
#pragma once

#include <doca_pe.h>

#include "base/os.hpp"
#include "base/ring.hpp"
#include "device/completion_sink.hpp"
#include "device/watchdog.hpp"
#include "diag/status.hpp"
#include "doca/common/handle.hpp"
#include "doca/common/sole_use.hpp"

namespace softdpu::doca {

class Context;

/// What a completion's cookie points to.
class Reportee {
public:
    /// Completions for all reportees of one `owner` can be forgotten together.
    explicit Reportee(const void* owner) : owner_(owner) {}
    Reportee(const Reportee&) = delete;
    Reportee& operator=(const Reportee&) = delete;
    virtual ~Reportee() = default;

    /// True if it ran a callback or changed a state. A callback may destroy the reportee.
    virtual bool report(const device::Completion& completion) = 0;

    uint64_t cookie() const { return address_of(this); }
    const void* owner() const { return owner_; }

private:
    const void* owner_;
};

/// Filled from any thread, and emptied by the one that calls progress.
class CompletionQueue final : public device::CompletionSink {
public:
    explicit CompletionQueue(diag::Subject subject);

    void complete(const device::Completion& completion) override;
    bool asleep() const override { return armed_.load(); }

    /// Runs at most one callback.
    bool progress();
    /// Makes `completion` the next to be reported.
    void report_again(const device::Completion& completion) { again_ = completion; }
    void forget(const void* owner);
    /// How many completions have been taken.
    uint64_t turn() const { return taken_; }

    int notification_handle();
    void request_notification();
    void clear_notification();

private:
    bool harvest();
    void fire();
    void check_cleared();
    bool sleeps_unarmed();
    void describe(diag::StatusReport& report);

    SpinLock lock_;
    Ring<device::Completion> incoming_;
    std::atomic<bool> any_incoming_{false};
    std::atomic<bool> armed_{false};
    Fd event_;

    Ring<device::Completion> harvested_;
    std::optional<device::Completion> again_;
    PollPacer pacer_;

    diag::Subject subject_;
    Relaxed<uint64_t> arrived_;
    Relaxed<uint64_t> taken_;
    Relaxed<diag::Site> handle_used_at_;  ///< The last call about notification.
    bool fired_ = false;                  ///< Since the last clear.
    bool ever_cleared_ = false;
    unsigned uncleared_requests_ = 0;
    device::Watchdog watchdog_;
    diag::StatusEntry status_;
};

class ProgressEngine {
public:
    using CType = doca_pe;

    void check_destroyable() const;

    void add(Context& context) { contexts_.push_back(&context); }
    void remove(Context& context) { std::erase(contexts_, &context); }
    void count_graphs(int change) { graphs_ += change; }
    size_t inflight_tasks() const;
    bool may_have_written(Range range, uint64_t turn) const;
    /// Held by each call that touches the engine or its tasks.
    SoleUse use() { return {user_, "progress engine"}; }

    bool progress();
    void set_event_mode(doca_pe_event_mode mode);
    void request_notification();

    Handle<CType> handle{this};
    const std::shared_ptr<CompletionQueue> queue =
        std::make_shared<CompletionQueue>(handle.subject());

private:
    std::vector<Context*> contexts_;
    int graphs_ = 0;
    doca_pe_event_mode mode_ = DOCA_PE_EVENT_MODE_PROGRESS_SELECTIVE;
    bool progressing_ = false;
    SoleUse::Mark user_;
};

}  // namespace softdpu::doca
