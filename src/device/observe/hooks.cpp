// What a queue pair does for --schedule, --fault, --trace, --stats, the checks and `softdpu
// status`.
#include <fmt/format.h>

#include <algorithm>

#include "base/fork.hpp"
#include "base/guarded.hpp"
#include "device/observe/explain.hpp"
#include "device/observe/source_watch.hpp"
#include "device/queue/queue_pair.hpp"
#include "diag/stats.hpp"
#include "diag/trace.hpp"
#include "fabric/local/pin.hpp"

namespace softdpu::device {
namespace {

/// Those that have delayed work. A program may exit straight after a post, and the work still goes.
struct DelayingQueues {
    std::mutex mutex;
    std::vector<std::weak_ptr<fabric::DeviceJob>> all;
};
PerProcess<DelayingQueues> delaying_queues;

[[gnu::destructor]] void hurry_queues_at_exit() {
    QueuePair::hurry_at_exit();
}

bool segments_overlap(const Segment& first, const Segment& second) {
    return Range{first.address, first.length}.overlaps({second.address, second.length});
}

std::vector<std::shared_ptr<QueuePair>> queues_with_delays() {
    std::vector<std::shared_ptr<QueuePair>> live;
    DelayingQueues* queues = delaying_queues.find();
    if (queues == nullptr) return live;
    if (const auto lock = lock_if_possible(queues->mutex)) {
        for (const auto& entry : queues->all)
            live.push_back(std::static_pointer_cast<QueuePair>(entry.lock()));
    }
    std::erase(live, nullptr);
    return live;
}

}  // namespace

Time QueuePair::delay(const WorkView& work) {
    if (pacer_ && !broken_) return post_to_link(work.request);
    const Duration delay = delays_.next();
    if (delay == Duration::zero() || broken_) return {};
    if (!std::exchange(ever_delayed_, true)) {
        DelayingQueues& queues = delaying_queues.get();
        const std::lock_guard list_lock(queues.mutex);
        std::erase_if(queues.all, [](const auto& entry) { return entry.expired(); });
        queues.all.push_back(weak_from_this());
    }
    if (diag::on(diag::lateness)) poison_destinations(work);
    return Clock::now() + delay;
}

void QueuePair::count(const WorkRequest& request) {
    namespace stats = diag::stats;
    if ((request.flags & WorkRequest::internal) != 0) return;
    if ((request.flags & (WorkRequest::flush | WorkRequest::chained)) == WorkRequest::flush)
        stats::add(stats::doorbells);
    stats::add(stats::requests);
    stats::add(stats::bytes, request.length);
}

bool QueuePair::is_struck(const WorkView& work) const {
    using diag::FaultKind;
    const WorkRequest& request = work.request;
    const bool own_message = (request.flags & WorkRequest::internal) != 0;
    if (request.verdict != Status::ok || own_message) return false;
    if (request.op == Op::compute) return diag::fault_strikes(FaultKind::accelerator);
    if (!connected()) return request.op == Op::copy && diag::fault_strikes(FaultKind::dma);
    const bool fails = diag::fault_strikes(options_.fault_kind);
    const bool drops = diag::fault_strikes(FaultKind::connection);
    if ((fails || drops) && options_.struck) options_.struck(drops);
    return fails || drops;
}

// A long queue is not searched: the answer then spares the memory from poison and from checks.
bool QueuePair::queued_work_uses(const Segment& segment, bool only_as_destination) {
    if (sends_.waiting() > 256) return true;
    for (size_t i = 0; i < sends_.waiting(); ++i) {
        const WorkView work = sends_[i].view();
        const auto overlaps = [&](const Segment& used) { return segments_overlap(used, segment); };
        if (std::ranges::any_of(work.destinations(), overlaps) ||
            (!only_as_destination && std::ranges::any_of(work.sources(), overlaps)))
            return true;
    }
    return false;
}

// Single words are spared, because programs poll the flags that the card writes.
void QueuePair::poison_destinations(const WorkView& work) {
    const WorkRequest& request = work.request;
    if ((request.op != Op::copy && request.op != Op::read) || request.verdict != Status::ok ||
        request.length <= 8)
        return;
    for (const Segment& destination : work.destinations()) {
        const auto overlaps = [&](const Segment& source) {
            return segments_overlap(source, destination);
        };
        if (std::ranges::any_of(work.sources(), overlaps) || queued_work_uses(destination, false))
            continue;
        Access access;
        resolve(access, fabric::self(), options_.domain, destination, local_write);
        if (access.pointer != nullptr)
            std::ignore = guarded::run([&] { diag::poison(access.pointer, destination.length); });
    }
}

void QueuePair::hurry() {
    if (!diag::on(diag::delays)) return;
    const std::lock_guard lock(lock_);
    run_now();
}

void QueuePair::hurry_kernels() {
    for (const auto& queue : queues_with_delays()) {
        if (!queue->options_.polled) queue->hurry();
    }
}

void QueuePair::hurry_at_exit() {
    leave_link_at_exit();
    for (const auto& queue : queues_with_delays()) {
        if (const auto lock = lock_if_possible(queue->lock_)) queue->run_now();
    }
}

void QueuePair::run_now() {
    if (!diag::on(diag::delays)) return;
    for (size_t i = 0; i < sends_.waiting(); ++i) {
        if (sends_[i].due != once_carried) sends_[i].due = {};
    }
    execute_queued(false);
}

std::optional<uint64_t> QueuePair::watch_source(const WorkView& work) {
    if (work.request.sources != 1 || queued_work_uses(work.sources()[0], true)) return std::nullopt;
    return fingerprint(work.sources()[0]);
}

void QueuePair::check_source(SendQueue::Entry& entry) const {
    const WorkView work = entry.view();
    const std::optional<uint64_t> now = fingerprint(work.sources()[0]);
    if (!now || now == entry.source_print) return;
    entry.source_print.reset();
    diag::report(
        {diag::buffer_changed_in_flight,
         fmt::format("the source of this {} of {} bytes changed while it was still waiting{}",
                     to_string(work.request.op), work.request.length,
                     entry.captured ? "; SoftDPU sends what it held at the post" : ""),
         work.request.origin, options_.subject,
         entry.captured ? diag::Severity::note : diag::Severity::warning});
}

void QueuePair::describe(diag::StatusReport& report) {
    if (options_.explain) return;
    const auto lock = diag::lock_for_status(lock_);
    if (!lock) return report.line("a queue is busy");
    if (!connected() && sends_.nothing_waits() && sends_.completed() == 0) return;
    const std::string name =
        connected() ? fmt::format("connection {} to process {}", options_.connection % 0x10000,
                                  destination().peer->pid())
                    : "work queue";
    report.line(fmt::format("{}: {} queued, {} completed{}", name, sends_.waiting(),
                            sends_.completed(), broken_ ? ", closed" : ""));
    if (held_ != 0) {
        report.waits_for(fmt::format("a flush: {} posted without the flag", held_),
                         sends_.newest().request.origin);
    }
    if (!sends_.nothing_waits() && sends_[0].due == once_carried)
        report.waits_for("the modelled link to carry a request", sends_[0].request.origin);
    if (waiting_ == Status::ok) return;
    const WorkRequest& head = sends_[0].request;
    const char* deed = waiting_ == Status::not_ready ? "connect" : "answer";
    report.waits_for(fmt::format("{} to {}, with a {} of {} bytes",
                                 connected() ? fmt::format("process {}", destination().peer->pid())
                                             : "the memory's owner",
                                 waiting_ == Status::no_receive ? "post a receive" : deed,
                                 to_string(head.op), head.length),
                     head.origin);
}

}  // namespace softdpu::device
