// What a queue pair does for --schedule, --fault, --trace, the checks and `softdpu status`.
#include <fmt/core.h>

#include <algorithm>

#include "base/fork.hpp"
#include "base/guarded.hpp"
#include "device/observe/explain.hpp"
#include "device/observe/source_watch.hpp"
#include "device/queue/queue_pair.hpp"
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
    QueuePair::hurry_all(false);
}

bool segments_overlap(const Segment& first, const Segment& second) {
    return Range{first.address, first.length}.overlaps({second.address, second.length});
}

/// Calls `use` with the segment's bytes, if they are this process's own and their key has `rights`.
template <class Use>
void with_plain_memory(const Segment& segment, uint32_t rights, Use use) {
    const KeyEntry& entry = key_entry(fabric::self(), segment.key);
    fabric::Pin pin;
    if (!pin.hold(entry.key, entry.key.load()) || (entry.region.rights & rights) != rights) return;
    if (std::byte* bytes = plain_memory(entry, segment)) use(bytes);
}

std::optional<uint64_t> fingerprint_of(const Segment& segment) {
    std::optional<uint64_t> print;
    with_plain_memory(segment, 0,
                      [&](const std::byte* bytes) { print = fingerprint(bytes, segment.length); });
    return print;
}

}  // namespace

bool QueuePair::post_diagnosed(const WorkView& original) {
    WorkRequest request = original.request;
    const WorkView work{request, original.segments, original.payload, original.output};
    diag::trace::Span span("post", to_string(request.op));
    if (span) {
        span.detail("bytes", request.length);
        if (options_.subject.kind != nullptr)
            span.detail(options_.subject.kind, options_.subject.serial);
    }
    if (is_struck(work)) request.verdict = Status::refused;

    const std::lock_guard lock(lock_);
    if (requests_.size() >= options_.depth) run_now();  // A delay must not fill the queue.
    if (requests_.size() >= options_.depth) return false;
    request.arrow = diag::trace::depart();
    const Duration delay = delays_.next();
    if (delay == Duration::zero() || broken_) return admit(work, Time{});
    if (!std::exchange(ever_delayed_, true)) {
        DelayingQueues& queues = delaying_queues.get();
        const std::lock_guard list_lock(queues.mutex);
        std::erase_if(queues.all, [](const auto& entry) { return entry.expired(); });
        queues.all.push_back(weak_from_this());
    }
    if (diag::on(diag::lateness)) poison_destinations(work);
    return admit(work, Clock::now() + delay);
}

bool QueuePair::is_struck(const WorkView& work) const {
    using diag::FaultKind;
    const WorkRequest& request = work.request;
    const bool own_message = work.payload != nullptr && (request.flags & WorkRequest::silent) != 0;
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
    if (segments_.size() > 512) return true;
    for (size_t i = 0, next = 0; i < requests_.size(); ++i) {
        const WorkRequest& request = requests_[i].request;
        for (size_t j = 0; j < size_t{request.sources} + request.destinations; ++j, ++next) {
            if ((j >= request.sources || !only_as_destination) &&
                segments_overlap(segments_[next], segment))
                return true;
        }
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
        with_plain_memory(destination, local_write, [&](std::byte* bytes) {
            std::ignore = guarded::run([&] { diag::poison(bytes, destination.length); });
        });
    }
}

void QueuePair::hurry() {
    if (!diag::on(diag::delays)) return;
    const std::lock_guard lock(lock_);
    run_now();
}

void QueuePair::hurry_all(bool only_of_kernels) {
    DelayingQueues* queues = delaying_queues.find();
    if (queues == nullptr) return;
    std::unique_lock lock = lock_if_possible(queues->mutex);
    if (!lock) return;
    const auto all = queues->all;
    lock.unlock();
    for (const auto& entry : all) {
        const auto queue = std::static_pointer_cast<QueuePair>(entry.lock());
        if (!queue || (only_of_kernels && queue->options_.polled)) continue;
        if (only_of_kernels) {
            queue->hurry();
        } else if (const auto queue_lock = lock_if_possible(queue->lock_)) {
            queue->run_now();
        }
    }
}

void QueuePair::run_now() {
    if (!diag::on(diag::delays)) return;
    for (size_t i = 0; i < requests_.size(); ++i) requests_[i].due = {};
    execute_queued(false);
}

std::optional<uint64_t> QueuePair::watch_source(const WorkView& work) {
    if (work.request.sources != 1 || queued_work_uses(work.sources()[0], true)) return std::nullopt;
    return fingerprint_of(work.sources()[0]);
}

void QueuePair::check_source(Queued& queued, const WorkView& work) const {
    const std::optional<uint64_t> now = fingerprint_of(work.sources()[0]);
    if (!now || now == queued.source_print) return;
    queued.source_print.reset();
    diag::report(
        {diag::buffer_changed_in_flight,
         fmt::format("the source of this {} of {} bytes changed while it was still waiting{}",
                     to_string(work.request.op), work.request.length,
                     queued.captured ? "; SoftDPU sends what it held at the post" : ""),
         work.request.origin, options_.subject,
         queued.captured ? diag::Severity::note : diag::Severity::warning});
}

void QueuePair::report_unflushed(const char* consequence) {
    diag::report(
        {diag::work_not_flushed,
         fmt::format("the last {} of a batch lacked the flush flag; {}",
                     held_ == 1 ? "request" : fmt::format("{} requests", held_), consequence),
         requests_[requests_.size() - 1].request.origin, options_.subject});
    held_since_ = never;
}

void QueuePair::describe(diag::StatusReport& report) {
    const auto lock = diag::lock_for_status(lock_);
    if (!lock) return report.line("a queue is busy");
    if (!connected() && requests_.empty() && completed_ == 0) return;
    const std::string name = connected()
                                 ? fmt::format("connection {} to process {}",
                                               options_.connection % 0x10000, link().peer->pid())
                                 : "work queue";
    report.line(fmt::format("{}: {} queued, {} completed{}", name, requests_.size(),
                            uint32_t{completed_}, broken_ ? ", closed" : ""));
    if (held_ != 0) {
        report.waits_for(fmt::format("a flush: {} posted without the flag", held_),
                         requests_[requests_.size() - 1].request.origin);
    }
    if (waiting_ == Status::ok) return;
    const WorkRequest& head = requests_.front().request;
    const char* deed = waiting_ == Status::not_ready ? "connect" : "answer";
    report.waits_for(fmt::format("{} to {}, with a {} of {} bytes",
                                 connected() ? fmt::format("process {}", link().peer->pid())
                                             : "the memory's owner",
                                 waiting_ == Status::no_receive ? "post a receive" : deed,
                                 to_string(head.op), head.length),
                     head.origin);
}

}  // namespace softdpu::device
