#include "verbs/completion_queue.hpp"

#include "base/fork.hpp"
#include "diag/rules/verbs.hpp"
#include "verbs/queue_pair.hpp"

namespace softdpu::verbs {
namespace {

constexpr uint64_t arm_word_offset = 4;
constexpr Duration waiters_patience = 1s;

RingMemory checked_ring(const CompletionQueue::Ring& ring) {
    check_range(ring.entries - 1, 1, limit::completions - 1, "cqe");
    if (!std::has_single_bit(ring.entries) || (ring.entry_bytes != 64 && ring.entry_bytes != 128))
        refuse_argument("the ring must have a power of two of entries, each of 64 or 128 bytes");
    return {{ring.address, uint64_t{ring.entries} * ring.entry_bytes}, 64, "the ring"};
}

/// What a wait request names by number. Those run outside the lock that commands take.
struct Awaitable {
    std::mutex mutex;
    std::map<uint32_t, CompletionQueue*> queues;
};
PerProcess<Awaitable> awaitable;

}  // namespace

CompletionQueue::CompletionQueue(Context& context, Options options)
    : Object(context, kind, options.user_handle, options.wrapper),
      options_(std::move(options)),
      ring_(checked_ring(options_.ring)),
      record_({options_.record, 8}, 4, "the doorbell record") {
    status_.emplace(subject, [this](diag::StatusReport& report) { describe(report); });
    if (options_.channel) {
        if (record_.needs_copier()) refuse_unsupported("events of a queue in a GPU's memory");
        std::ignore = record_.write(arm_word_offset, &unarmed, sizeof unarmed);
        start_reading({{{options_.record + arm_word_offset, 4}, 4, "the doorbell record"}});
    }
    const std::lock_guard lock(awaitable.get().mutex);
    awaitable.get().queues[handle()] = this;
}

CompletionQueue::~CompletionQueue() {
    end_completion_events();
    const std::lock_guard lock(awaitable.get().mutex);
    awaitable.get().queues.erase(handle());
    if (awaited_) review_all_queues();
}

std::optional<bool> CompletionQueue::has_written(const Context& context, uint32_t number,
                                                 uint32_t index) {
    const std::lock_guard lock(awaitable.get().mutex);
    const auto found = awaitable.get().queues.find(number);
    if (found == awaitable.get().queues.end() || &found->second->context != &context)
        return std::nullopt;
    CompletionQueue& queue = *found->second;
    const std::lock_guard ring_lock(queue.ring_lock_);
    const bool written = ((queue.produced_ - index - 1) & index_mask) <= index_mask / 2;
    queue.awaited_ |= !written;
    return written;
}

uint32_t CompletionQueue::end_completion_events() {
    if (!options_.channel) return 0;
    stop_reading();
    options_.channel->forget(events_delivered_);
    return events_delivered_;
}

bool CompletionQueue::store(uint64_t offset, const device::mlx5::Cqe::Bytes& bytes,
                            uint32_t& arm_word) const {
    constexpr size_t last = sizeof bytes - 1;
    if (ring_.needs_copier())
        return ring_.write(offset, bytes.data(), last) &&
               ring_.write(offset + last, &bytes[last], 1);
    auto* place = pointer_to<uint8_t>(ring_.address() + offset);
    return guarded::run([&] {
        std::memcpy(place, bytes.data(), last);
        const auto owner = static_cast<uint8_t>(bytes[last]);
        if (!options_.channel) return __atomic_store_n(place + last, owner, __ATOMIC_RELEASE);
        __atomic_store_n(place + last, owner, __ATOMIC_SEQ_CST);
        arm_word = device::byte_swapped(__atomic_load_n(
            pointer_to<uint32_t>(options_.record + arm_word_offset), __ATOMIC_SEQ_CST));
    });
}

bool CompletionQueue::write(device::mlx5::Cqe& entry, uint32_t& arm_word) {
    const Ring& ring = options_.ring;
    const uint32_t number = produced_.load(std::memory_order_relaxed);
    const bool has_room = options_.ignores_overrun || options_.collapsed || unread() < ring.entries;
    if (has_room) {
        const device::mlx5::Cqe::Bytes bytes =
            entry.encode(number >> std::countr_zero(ring.entries));
        const uint64_t place = options_.collapsed ? 0 : number & (ring.entries - 1);
        tsan::release(&produced_);
        produced_.store(number + 1, std::memory_order_release);
        if (store((place + 1) * ring.entry_bytes - bytes.size(), bytes, arm_word)) return true;
    }
    overrun_ = true;
    raise(IBV_EVENT_CQ_ERR);
    diag::report(
        {diag::verbs_queue_overrun,
         !has_room ? fmt::format("a completion of queue pair {:#x} is lost: the {} entries of its "
                                 "completion queue are all unread",
                                 entry.queue_pair, ring.entries)
                   : "a completion is lost: the program has unmapped its queue's ring",
         subject.created, subject});
    return false;
}

bool CompletionQueue::add(device::mlx5::Cqe& entry, bool solicited) {
    // ibv_poll_cq does not show the time, and reading the clock costs as much as the entry.
    if (start_poll != nullptr || !reader->polls.load(std::memory_order_relaxed))
        entry.time =
            static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch() / 1ns);
    if (options_.sink) {
        options_.sink(entry);
        return true;
    }
    const std::lock_guard lock(ring_lock_);
    uint32_t arm_word = unarmed;
    if (overrun_ || !write(entry, arm_word)) return false;
    if (awaited_ && std::exchange(awaited_, false)) review_all_queues();
    if (!options_.channel) return true;
    if (solicited || entry.syndrome != device::mlx5::Syndrome::none)
        after_last_solicited_ = produced_;
    if (arm_word != unarmed) {
        fire_if_due(arm_word);
    } else if (diag::checking()) {
        review_at(Clock::now() + waiters_patience / 2);
    }
    return true;
}

void CompletionQueue::fire_if_due(uint32_t arm_word) {
    constexpr uint32_t only_solicited = 1U << 24;
    armed_for_any_ |= (arm_word & only_solicited) == 0;
    const uint32_t end = armed_for_any_ ? produced_.load() : after_last_solicited_;
    const uint32_t past_index = (end - arm_word) & index_mask;
    if (past_index == 0 || past_index > ((produced_ - arm_word) & index_mask)) return;

    // If this fails the program has armed it anew, and that is looked at in its turn.
    uint32_t expected = device::byte_swapped(arm_word);
    bool disarmed = false;
    const auto disarm = [&] {
        disarmed = __atomic_compare_exchange_n(
            pointer_to<uint32_t>(options_.record + arm_word_offset), &expected, unarmed, false,
            __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    };
    if (!guarded::run(disarm) || !disarmed) return;
    reader->armed = armed_for_any_ = false;
    options_.channel->push({user_handle, 0, &events_delivered_});
    not_armed_.wait_ended();
}

void CompletionQueue::notice_arming() {
    if (!options_.channel) return;
    {
        const std::lock_guard lock(ring_lock_);
        const uint32_t arm_word = record_.word(arm_word_offset, unarmed);
        if (arm_word == unarmed) return;
        reader->armed = true;
        fire_if_due(arm_word);
    }
    if (!reader->armed) return;
    reader->arm();
    const std::lock_guard lock(users_lock_);
    for (const auto& entry : shared_receives_) entry.first->arm();
}

bool CompletionQueue::record_changed(uint64_t /*address*/) {
    notice_arming();
    return !reader->polls;
}

// The library moves the unread entries to the new ring, each one place on, up to this marker.
void CompletionQueue::resize(Ring ring) {
    RingMemory memory = checked_ring(ring);
    const std::lock_guard lock(ring_lock_);
    if (unread() >= std::min(ring.entries, options_.ring.entries)) {
        refuse_argument(
            fmt::format("the queue holds {} completions, which is too many for that", unread()),
            subject);
    }
    device::mlx5::Cqe marker{.kind = device::mlx5::Cqe::Kind::resize};
    uint32_t arm_word = unarmed;
    write(marker, arm_word);
    options_.ring = ring;
    ring_ = std::move(memory);
}

void CompletionQueue::poll() {
    if (!reader->polls.load(std::memory_order_relaxed)) reader->polls = true;
    reader->poll();
    const std::unique_lock lock(users_lock_, std::try_to_lock);
    if (!lock) return;
    for (const auto& entry : shared_receives_) entry.first->poll();
    // Other threads would get to all of this too, but later.
    constexpr size_t most_per_call = 4;
    for (size_t left = std::min(users_.size(), most_per_call); left != 0; --left) {
        if (++next_user_ >= users_.size()) next_user_ = 0;
        users_[next_user_]->poll();
    }
}

void CompletionQueue::attach(QueuePair& user, const std::shared_ptr<Progress>& shared_receives) {
    const std::lock_guard lock(users_lock_);
    users_.push_back(&user);
    if (shared_receives) ++shared_receives_[shared_receives];
}

void CompletionQueue::detach(const QueuePair& user,
                             const std::shared_ptr<Progress>& shared_receives) {
    const std::lock_guard lock(users_lock_);
    std::erase(users_, &user);
    if (shared_receives && --shared_receives_[shared_receives] == 0)
        shared_receives_.erase(shared_receives);
}

uint32_t CompletionQueue::unread() const {
    const uint32_t consumed = record_.word(0, produced_);
    return (produced_ - consumed) & index_mask;
}

// Another thread may be the one that polls this queue, so it must be seen to take nothing.
void CompletionQueue::review(Time now) {
    const uint32_t consumed = record_.word(0, 0);
    if (unread() == 0 || reader->armed || (stuck_at_ && stuck_at_ != consumed)) {
        if (std::exchange(reported_, false)) not_armed_.wait_ended();
        stuck_at_.reset();
        if (unread() == 0 || reader->armed) return;
    }
    review_at(now + waiters_patience);
    if (options_.channel->waiters() == 0) return stuck_at_.reset();
    if (std::exchange(stuck_at_, consumed) != consumed || std::exchange(reported_, true)) return;
    not_armed_.report(
        {diag::verbs_cq_not_armed,
         fmt::format("a thread waits in ibv_get_cq_event, but this queue is not armed, "
                     "and has {} unread {}",
                     unread(), unread() == 1 ? "completion" : "completions"),
         subject.created, subject});
}

void CompletionQueue::describe(diag::StatusReport& report) {
    report.count("completions", produced_);
    if (!options_.ignores_overrun) report.count("unread", unread());
    if (overrun_) report.line("it has overrun, and takes no more");
    if (!options_.channel) return;
    report.text("armed", reader->armed ? "yes" : "no");
    if (options_.channel->waiters() != 0)
        report.waits_for(reader->armed ? "a completion, in ibv_get_cq_event"
                                       : "an event, but it is not armed");
}

}  // namespace softdpu::verbs
