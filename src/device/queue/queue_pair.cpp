#include "device/queue/queue_pair.hpp"

#include <fmt/core.h>

#include "device/observe/explain.hpp"
#include "device/queue/receive_queue.hpp"
#include "diag/trace.hpp"
#include "lab/settings.hpp"

namespace softdpu::device {
namespace {

constexpr Duration patience = 1s;
constexpr Duration receive_retry_interval = 10ms;
/// How long a poller gets to end a wait before the device thread takes an interest.
constexpr Duration poller_grace = 1ms;
/// How often it looks again while the poller goes on doing so.
constexpr Duration poller_check = 4ms;
/// Past this, sources are read at execution, as the card reads them.
constexpr uint64_t max_captured_bytes = 64 * MiB;

}  // namespace

QueuePair::QueuePair(Options options)
    : options_(std::move(options)),
      requester_(lab::settings().routes.deferred),
      shortcuts_allowed_(!lab::settings().routes.deferred &&
                         !diag::on(diag::tracing | diag::faults | diag::delays)),
      delays_(hash(options_.subject.kind != nullptr ? options_.subject.kind : "") +
              (uint64_t{options_.subject.serial} << 32 | options_.connection)),
      status_(options_.subject, [this](diag::StatusReport& report) { describe(report); }) {}

void QueuePair::connect(Destination link) {
    const std::lock_guard lock(lock_);
    if (link.peer->is_self() && !lab::settings().routes.deferred) {
        fabric::Pin pin;
        if (pin.hold(key_entry(*link.peer, link.endpoint).key, link.endpoint)) {
            local_receiver_ = key_record(static_cast<Key>(link.endpoint)).queue.lock();
        }
    }
    shortcut_.connect(link, local_receiver_ != nullptr);
    requester_.connect(std::move(link), local_receiver_ != nullptr);
    connected_.store(true, std::memory_order_release);
}

bool QueuePair::post(const WorkView& work) {
    if (diag::on(diag::tracing | diag::faults | diag::delays)) return post_diagnosed(work);
    const std::lock_guard lock(lock_);
    return admit(work, Time{});
}

bool QueuePair::admit(const WorkView& work, Time due) {
    const bool flushing = (work.request.flags & WorkRequest::flush) != 0;
    if (requests_.empty() && (flushing || broken_) && due == Time{}) {
        const Status status = broken_ ? Status::flushed : advance(work, false);
        if (is_wait(status)) {
            enqueue(work, due);
            begin_waiting(status);
        } else {
            finish(work.request, status);
        }
        return true;
    }

    if (requests_.size() >= options_.depth) return false;
    enqueue(work, due);
    if (flushing) {
        held_ = 0;
        execute_queued(false);
    } else if (held_++ == 0) {
        held_since_ = Clock::now();
        schedule(held_since_ + patience);
    }
    return true;
}

void QueuePair::flush() {
    const std::lock_guard lock(lock_);
    held_ = 0;
    execute_queued(false);
}

bool QueuePair::has_credit() {
    const std::lock_guard lock(lock_);
    poller_seen_ = poller_seen_ || !requests_.empty();
    if (!requests_.empty()) execute_queued(false);
    return broken_ || device::has_credit(*link().peer, link().endpoint,
                                         static_cast<uint32_t>(requests_.size()));
}

void QueuePair::close(Flushed flushed) {
    std::unique_lock lock(lock_);
    flushed_ = flushed;
    run_now();
    // A task would have an error callback to show for it.
    if (held_ != 0 && held_since_ != never && flushed == Flushed::dropped)
        report_unflushed("it never left");
    idle_ = false;
    broken_ = true;
    held_ = 0;
    execute_queued(false);
    if (!requests_.empty()) {
        // The owner may still be writing, and the caller is about to reuse the memory.
        const auto owner = link().peer ? link().peer : fabric::shared_self();
        for (fabric::PeerWait wait(*owner, "to finish a transfer"); !requests_.empty();
             execute_queued(false)) {
            lock.unlock();
            wait.pause();
            lock.lock();
        }
    }
    local_receiver_.reset();
}

void QueuePair::enqueue(const WorkView& work, Time due) {
    const WorkRequest& request = work.request;
    const bool watched = (request.flags & WorkRequest::watch) != 0 && diag::checking();
    const std::optional<uint64_t> source_print = watched ? watch_source(work) : std::nullopt;
    bool captured = work.payload != nullptr;
    if (captured) {
        payloads_.append().assign(work.payload, work.payload + request.length);
    } else if ((request.flags & WorkRequest::capture) != 0 && request.sources == 1 &&
               captured_bytes_ + request.length <= max_captured_bytes) {
        std::vector<std::byte>& copy = payloads_.append();
        copy.resize(request.length);
        captured = read_memory(work.sources()[0], copy.data()) == Status::ok;
        if (!captured) payloads_.unappend();  // Execution will find the same fault, and report it.
    }
    if (captured) captured_bytes_ += request.length;
    for (size_t i = 0; i < size_t{request.sources} + request.destinations; ++i) {
        segments_.push(work.segments[i]);
    }
    requests_.push({request, captured, due, source_print});
    idle_.store(false, std::memory_order_relaxed);
}

WorkView QueuePair::head() {
    const Queued& queued = requests_.front();
    head_segments_.resize(size_t{queued.request.sources} + queued.request.destinations);
    for (size_t i = 0; i < head_segments_.size(); ++i) head_segments_[i] = segments_[i];
    return {queued.request, head_segments_.data(),
            queued.captured ? payloads_.front().data() : nullptr};
}

Status QueuePair::advance(const WorkView& work, bool wake_me) {
    const bool computes = work.request.op == Op::compute && work.request.verdict == Status::ok &&
                          !requester_.finishing();
    if (computes) return options_.accelerator(work);
    // Only a Requester can ask to be woken.
    if (const auto status = try_shortcut(work); status && (status == Status::ok || !wake_me))
        return *status;
    const Status status = requester_.advance(work, wake_me);
    transfer_under_way_ = is_wait(status);
    return status;
}

std::optional<Status> QueuePair::try_shortcut(const WorkView& work) {
    const WorkRequest& request = work.request;
    if (!shortcuts_allowed_ || transfer_under_way_ || requester_.finishing() ||
        request.op != Op::send || request.verdict != Status::ok || work.payload != nullptr ||
        request.sources > 1) {
        return std::nullopt;
    }
    const Segment source = request.sources != 0 ? work.segments[0] : Segment{};
    if (source.length != request.length) return std::nullopt;
    const Shortcut::Sent sent = shortcut_.send({source,
                                                request.opcode,
                                                request.immediate,
                                                {request.note.bytes.data(), request.note.length}},
                                               requester_);
    if (sent == Shortcut::Sent::declined) return std::nullopt;
    return sent == Shortcut::Sent::yes ? Status::ok : Status::no_receive;
}

void QueuePair::execute_queued(bool wake_me) {
    while (requests_.size() > held_) {
        Queued& queued = requests_.front();
        if (queued.due != Time{} && !broken_ && Clock::now() < queued.due)
            return schedule(queued.due);
        queued.due = {};
        if (broken_) requester_.cancel();
        const WorkView work = head();
        // A kernel may change a captured source at once. It matters only if the card would wait.
        const bool matters = !queued.captured || waiting_ == Status::no_receive;
        // A request that is out with its owner may be over, and the peer may have told the program.
        if (queued.source_print && !broken_ && matters && requester_.waiting_for() == nullptr)
            check_source(queued, work);
        const Status status = advance(work, wake_me);
        if (is_wait(status)) return begin_waiting(status);
        finish(work.request, status);

        if (requests_.front().captured) {
            captured_bytes_ -= work.request.length;
            if (work.request.length > 64 * KiB) payloads_.front() = std::vector<std::byte>();
            payloads_.pop();
        }
        for (size_t i = 0; i < head_segments_.size(); ++i) segments_.pop();
        requests_.pop();
        if (requests_.empty())
            idle_.store(shortcuts_allowed_ && !broken_, std::memory_order_release);
    }
}

void QueuePair::finish(const WorkRequest& request, Status status) {
    waiting_ = Status::ok;
    waiting_since_ = never;
    status == Status::ok ? long_wait_.wait_ended() : long_wait_.wait_failed();
    if (status != Status::ok) {
        // A full receiver that leaves without reading everything is part of flow control.
        const bool expected = options_.expects_waits &&
                              (status == Status::peer_closed || status == Status::peer_lost);
        if (status != Status::flushed && status != Status::refused && !expected) {
            diag::report(
                explain(requester_.fault(),
                        fmt::format("{} of {} bytes", to_string(request.op), request.length),
                        request.origin, options_.subject, link().peer.get()));
        }
        idle_ = false;
        broken_ = true;
        held_ = 0;
    }
    const uint32_t index = completed_;
    ++completed_;
    const diag::trace::Span span("completion", status == Status::ok ? "done" : "failed");
    diag::trace::arrive(request.arrow);
    if (status == Status::ok ? (request.flags & WorkRequest::silent) == 0
                             : flushed_ == Flushed::reported) {
        options_.sink->complete({.cookie = request.cookie,
                                 .value = requester_.old_value(),
                                 .length = static_cast<uint32_t>(request.length),
                                 .connection = options_.connection,
                                 .index = index,
                                 .arrow = diag::trace::depart(),
                                 .status = status});
    }
    if (local_receiver_ && request.opcode != ReceiveOpcode::none) local_receiver_->land();
}

void QueuePair::begin_waiting(Status reason) {
    // Asking the owner again about the same missing thing is not a new wait.
    const bool first = waiting_ == Status::ok;
    if (first || reason != Status::pending) waiting_ = reason;
    if (!first) return;
    waiting_since_ = Clock::now();
    wait_reported_ = false;
    if (options_.polled && !std::exchange(polled_, true)) options_.sink->start_polling(*this);
    const bool prompt = !options_.polled || options_.sink->asleep();
    if (prompt || next_look_ == never)
        schedule(prompt ? waiting_since_ : waiting_since_ + poller_grace);
}

bool QueuePair::poll() {
    const std::unique_lock lock(lock_, std::try_to_lock);
    if (!lock) return true;
    poller_seen_ = true;
    if (waiting_ != Status::ok) execute_queued(false);
    polled_ = waiting_ != Status::ok;
    return polled_;
}

void QueuePair::arm() {
    schedule(Clock::now());
}

Time QueuePair::run(Time now) {
    const std::unique_lock lock(lock_, std::try_to_lock);
    if (!lock) return now + fabric::lock_retry;
    const auto flush_due = [&] {
        return held_ != 0 && held_since_ != never ? held_since_ + patience : dismissed;
    };
    if (now >= flush_due()) {
        const bool late = diag::on(diag::lateness);
        report_unflushed(late ? "the late schedule keeps holding it" : "starting now");
        if (!late) held_ = 0;
    }
    // Asking the peer for a kick at each credit would take the processor from a busy poller.
    if (next_look_ == never || now >= next_look_)
        next_look_ =
            std::exchange(poller_seen_, false) && options_.polled ? now + poller_check : never;
    if (options_.sink->asleep()) next_look_ = never;
    execute_queued(next_look_ == never);
    return std::min(
        {flush_due(), next_look_, waiting_ != Status::ok ? judge_wait(now) : dismissed});
}

// Fails or reports a wait that has gone on too long, and says when to look again.
Time QueuePair::judge_wait(Time now) {
    Time next = on_kick;
    // No kick comes for a landing, for room in a socket, or for a credit asked about through its
    // owner.
    if (waiting_ == Status::fenced) next = now + 100us;
    if (requester_.waiting_for() != nullptr) next = now + 10ms;
    if (lab::settings().routes.deferred) next = now + 1ms;

    if (waiting_ == Status::no_receive && options_.receive_retries != retry_for_ever) {
        const Time limit = waiting_since_ + (options_.receive_retries + 1) * receive_retry_interval;
        if (now < limit) return std::min(next, limit);
        requester_.cancel(Status::retries_exhausted);
        return now + 100us;
    }
    if (wait_reported_ || (options_.expects_waits && waiting_ == Status::no_receive)) return next;
    if (now < waiting_since_ + patience) return std::min(next, waiting_since_ + patience);

    wait_reported_ = true;
    const WorkRequest& request = requests_.front().request;
    const auto report = [&](const diag::Rule& rule, const char* what) {
        long_wait_.report({rule,
                           fmt::format("{} of {} bytes has waited a second for the peer to {}, and "
                                       "keeps waiting",
                                       to_string(request.op), request.length, what),
                           request.origin, options_.subject});
    };
    if (waiting_ == Status::no_receive) {
        report(diag::rdma_no_receive, "post a receive");
    } else if (waiting_ == Status::not_ready) {
        report(diag::rdma_peer_not_connected, "connect");
    } else {
        report(diag::peer_stopped, "answer");
    }
    return next;
}

}  // namespace softdpu::device
