#include "device/queue/receive_queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "device/observe/explain.hpp"
#include "diag/trace.hpp"
#include "fabric/local/peers.hpp"

namespace softdpu::device {
namespace {

/// How long messages may lie in the ring of a program that has stopped polling.
constexpr Duration look_interval = 10ms;

constexpr uint32_t shortest_stream = 32;
constexpr Duration stream_rest = 3us;

RingShape ring_shape(const ReceiveQueue::Options& options) {
    return {.depth = std::bit_ceil(options.depth),
            .stride = static_cast<uint32_t>(align_up(sizeof(Slot) + options.inline_bytes, 64)),
            .max_segments = options.max_segments};
}

Status check_receive_segment(const Segment& segment) {
    const fabric::Peer& self = fabric::self();
    const KeyEntry& entry = key_entry(self, segment.key);
    const RemoteKey key = entry.key.load();
    fabric::Pin pin;
    if (static_cast<Key>(key) != segment.key || !pin.hold(entry.key, key)) return Status::gone;
    if (!entry.region.range.contains(segment.address, segment.length)) return Status::out_of_range;
    return (entry.region.rights & (local_write | pci_write)) != 0 ? Status::ok
                                                                  : Status::no_permission;
}

}  // namespace

std::shared_ptr<ReceiveQueue> ReceiveQueue::create(const Options& options) {
    auto queue = std::make_shared<ReceiveQueue>(options);
    queue->schedule(on_kick);
    queue->observe_closures();
    return queue;
}

ReceiveQueue::ReceiveQueue(const Options& options)
    : sink_(options.sink),
      subject_(options.subject),
      memory_(ReceiveRing::bytes_for(ring_shape(options))),
      ring_(reinterpret_cast<RingHeader*>(memory_.data()), ring_shape(options)),
      receives_(ring_.shape().depth) {
    ring_.header().shape = ring_.shape();
    ring_.header().wake_wanted = 1;
}

bool ReceiveQueue::post(Receive receive, std::span<const Segment> segments) {
    const std::lock_guard lock(lock_);
    if (posted_ - landed_ == ring_.shape().depth) land_filled();
    if (posted_ - landed_ == ring_.shape().depth) return false;
    const diag::trace::Span span("post", "receive");
    receive.arrow = diag::trace::depart();
    append(receive, segments);
    if (closed_ || orphaned_) fail_unclaimed(closed_ ? Status::flushed : Status::peer_lost);
    return true;
}

void ReceiveQueue::append(Receive receive, std::span<const Segment> segments) {
    Slot& slot = ring_.slot(posted_);
    uint64_t capacity = 0;
    bool usable = true;
    for (const Segment& segment : segments) {
        capacity += segment.length;
        usable = usable && check_receive_segment(segment) == Status::ok;
    }
    if (!segments.empty())
        std::memmove(ring_.segments(posted_), segments.data(), segments.size_bytes());
    // A bad buffer matters only once a message needs it; then it fails the sender too.
    slot.first_key = usable && !segments.empty() ? segments[0].key : 0;
    slot.capacity = static_cast<uint32_t>(std::min<uint64_t>(capacity, UINT32_MAX));
    slot.segments = static_cast<uint8_t>(segments.size());
    receives_[posted_ & (receives_.size() - 1)] = receive;
    publish_credit(slot);
}

bool ReceiveQueue::post_plain(uint64_t cookie, uint64_t address, uint64_t length, Key key) {
    const std::lock_guard lock(lock_);
    if (posted_ - landed_ == ring_.shape().depth || closed_ || orphaned_ || diag::on(diag::tracing))
        return false;
    // Nothing is touched yet, so there is no need for a pin.
    const KeyEntry& entry = keys_[key];
    if (plain_memory(entry, {address, length, key}) == nullptr ||
        (entry.region.rights & (local_write | pci_write)) == 0)
        return false;
    Segment& segment = *ring_.segments(posted_);
    segment.address = address;
    segment.length = length;
    segment.key = key;
    Receive& receive = receives_[posted_ & (ring_.shape().depth - 1)];
    receive.cookie = cookie;
    receive.origin = diag::current_call.site;
    Slot& slot = ring_.slot(posted_);
    slot.first_key = key;
    slot.capacity = static_cast<uint32_t>(std::min<uint64_t>(length, UINT32_MAX));
    slot.segments = 1;
    publish_credit(slot);
    return true;
}

inline void ReceiveQueue::publish_credit(Slot& slot) {
    slot.state.store(SlotState::make(posted_, SlotState::posted));
    ++posted_;

    std::atomic<uint32_t>& starved = ring_.header().starved;
    if (starved.load() == 0) return;
    const uint32_t who = starved.exchange(0);
    fabric::kick_peers(who == RingHeader::several ? std::nullopt : std::optional<uint16_t>(who));
}

void ReceiveQueue::land() {
    const std::lock_guard lock(lock_);
    land_filled();
}

bool ReceiveQueue::head_filled() const {
    const uint32_t head = ring_.header().landed.load(std::memory_order_relaxed);
    return ring_.slot(head).state.load() == SlotState::make(head, SlotState::filled);
}

void ReceiveQueue::land_filled(bool by_poller) {
    for (;;) {
        while (!notices_.empty() && static_cast<int32_t>(landed_ - notices_.front().after) >= 0) {
            notices_.front().sink->complete(notices_.front().completion);
            notices_.erase(notices_.begin());
        }
        Slot& slot = ring_.slot(landed_);
        if (landed_ == posted_ || slot.state.load() != SlotState::make(landed_, SlotState::filled))
            return;
        if (!land_plain(slot, by_poller)) land_one(slot);
    }
}

// A message that travelled in the ring, with no note, for one segment of plain memory.
[[gnu::always_inline]] inline bool ReceiveQueue::land_plain(Slot& slot, bool by_poller) {
    const uint32_t index = landed_;
    const uint32_t length = slot.length;
    if (slot.status != Status::ok || slot.immediate_length != 0 || slot.segments != 1 ||
        slot.opcode == ReceiveOpcode::write_immediate || !ring_.travels_inline(length, 0) ||
        diag::on(diag::tracing)) {
        return false;
    }
    prefetch_to_write(&slot);  // It is about to be posted again.
    if (stream_length_ >= shortest_stream) ring_.prepare_to_fill(index + 4, length);
    const Segment& room = *ring_.segments(index);
    {
        fabric::Pin pin;
        std::byte* bytes = keys_.pinned(pin, {room.address, length, room.key}, 0);
        if (bytes == nullptr || length > room.length || !guarded::move(bytes, slot.tail(), length))
            return false;
    }
    const auto fill = [&](Completion& completion) {
        completion.cookie = receives_[index & (ring_.shape().depth - 1)].cookie;
        completion.length = length;
        completion.immediate = slot.immediate;
        completion.connection = slot.connection;
        completion.index = index;
        completion.arrow = 0;
        completion.kind = Completion::Kind::receive;
        completion.opcode = slot.opcode;
        completion.status = Status::ok;
        completion.note.length = 0;
        ring_.header().landed.store(++landed_, std::memory_order_release);
    };
    if (Completion* place = by_poller ? sink_->place_for_poller() : nullptr) {
        fill(*place);
    } else {
        Completion completion;
        fill(completion);
        sink_->complete(completion);
    }
    return true;
}

void ReceiveQueue::land_one(Slot& slot) {
    const uint32_t index = landed_;
    const Receive receive = receives_[index & (receives_.size() - 1)];
    const std::span<const Segment> segments(
        ring_.segments(index), std::min<uint32_t>(slot.segments, ring_.shape().max_segments));
    const diag::trace::Span span("completion", "received");
    diag::trace::arrive(receive.arrow);
    if (span && slot.status == Status::ok)
        diag::trace::arrive_from(
            ring_.arrow_id(fabric::self().id(), fabric::self().arena(), index));
    Completion completion{.cookie = receive.cookie,
                          .length = slot.length,
                          .immediate = slot.immediate,
                          .connection = slot.connection,
                          .index = index,
                          .arrow = diag::trace::depart(),
                          .kind = Completion::Kind::receive,
                          .opcode = slot.opcode,
                          .status = slot.status};
    if (completion.status == Status::ok) {
        const uint8_t immediate_length =
            std::min<uint8_t>(slot.immediate_length, ImmediateData::capacity);
        completion.note.length = immediate_length;
        if (immediate_length != 0)
            std::memcpy(completion.note.bytes.data(), slot.tail(), immediate_length);
        if (completion.opcode != ReceiveOpcode::write_immediate) {
            if (completion.length > slot.capacity) {
                completion.status = Status::receive_too_small;
            } else if (ring_.travels_inline(completion.length, immediate_length)) {
                completion.status =
                    copy_out(slot.tail() + immediate_length, completion.length, receive.origin);
            }
        }
    } else {
        explain_failure(slot, completion.status, receive.origin);
    }
    ring_.header().landed.store(++landed_, std::memory_order_release);

    // A sender that gave up half-way has delivered nothing, so the receive is still wanted.
    if (completion.status == Status::peer_closed) {
        if (!closed_ && !orphaned_) return append(receive, segments);
        completion.status = closed_ ? Status::flushed : Status::peer_lost;
    }
    if (completion.status == Status::ok || flushed_ == Flushed::reported)
        sink_->complete(completion);
}

Status ReceiveQueue::copy_out(const std::byte* message, uint32_t length, diag::Site origin) {
    const Segment* segment = ring_.segments(landed_);
    for (uint32_t i = 0; length != 0 && i < ring_.shape().max_segments; ++i, ++segment) {
        const Segment part{segment->address, std::min<uint64_t>(segment->length, length),
                           segment->key};
        const RemoteKey key = key_entry(fabric::self(), part.key).key.load();
        Packet write{.op = Op::write,
                     .key = static_cast<Key>(key) == part.key ? key : 0,
                     .address = part.address,
                     .length = part.length,
                     .span = part.length};
        const Status status = respond(fabric::self(), write, const_cast<std::byte*>(message));
        if (status != Status::ok) {
            if (!closed_)
                diag::report(explain({status, part, local_write, true}, "receive", origin));
            return status;
        }
        message += part.length;
        length -= static_cast<uint32_t>(part.length);
    }
    return Status::ok;
}

void ReceiveQueue::explain_failure(const Slot& slot, Status status, diag::Site origin) {
    if (status == Status::receive_too_small) {
        diag::report({diag::rdma_receive_too_small,
                      fmt::format("a message of {} bytes met this receive, which has room for {}",
                                  slot.length, slot.capacity),
                      origin, subject_});
    }
    if (status != Status::receive_unusable) return;
    const uint32_t count = std::min<uint32_t>(slot.segments, ring_.shape().max_segments);
    for (const Segment& segment : std::span(ring_.segments(landed_), count)) {
        Status cause = check_receive_segment(segment);
        const std::byte* bytes = plain_memory(keys_[segment.key], segment);
        if (bytes != nullptr && !guarded::accessible({address_of(bytes), segment.length}, true) &&
            cause == Status::ok)
            cause = Status::inaccessible;
        if (cause == Status::ok) continue;
        return diag::report(explain({cause, segment, local_write, true}, "receive", origin));
    }
}

void ReceiveQueue::notify_after_messages(const Completion& notice,
                                         std::shared_ptr<CompletionQueue> sink) {
    const std::lock_guard lock(lock_);
    if (closed_) return;
    uint32_t barrier = landed_;
    while (barrier != posted_ &&
           SlotState{ring_.slot(barrier).state}.phase() != SlotState::posted) {
        ++barrier;
    }
    notices_.push_back({barrier, notice, std::move(sink)});
    land_filled();
}

void ReceiveQueue::orphan() {
    const std::lock_guard lock(lock_);
    orphaned_ = true;
    fail_unclaimed(Status::peer_lost);
}

void ReceiveQueue::fail_unclaimed(Status status) {
    for (uint32_t index = landed_; index != posted_; ++index) {
        Slot& slot = ring_.slot(index);
        uint64_t expected = SlotState::make(index, SlotState::posted);
        if (!slot.state.compare_exchange_strong(expected,
                                                SlotState::make(index, SlotState::filled)))
            continue;
        slot.status = status;
        slot.length = 0;
    }
    land_filled();
}

template <class Predicate>
void ReceiveQueue::undo_claims(Predicate abandoned) {
    for (uint32_t index = landed_; index != posted_; ++index) {
        Slot& slot = ring_.slot(index);
        const SlotState state{slot.state.load()};
        if (state.phase() == SlotState::posted) break;
        if (state.phase() != SlotState::claimed || !abandoned(state)) continue;
        slot.status = Status::peer_closed;
        slot.state.store(SlotState::make(index, SlotState::filled));
    }
    land_filled();
}

void ReceiveQueue::release_claims_of(uint16_t endpoint) {
    const std::lock_guard lock(lock_);
    undo_claims([&](SlotState state) { return state.endpoint() == endpoint; });
}

void ReceiveQueue::close(Flushed flushed) {
    const std::lock_guard lock(lock_);
    closed_ = true;
    flushed_ = flushed;
    notices_.clear();
    fail_unclaimed(Status::flushed);
}

bool ReceiveQueue::poll() {
    if (const Time until = rests_until_.load(std::memory_order_relaxed); until != Time{}) {
        if (Clock::now() < until) return true;
        rests_until_.store({}, std::memory_order_relaxed);
    }
    if (polled_.load(std::memory_order_relaxed) && !head_filled()) return true;
    const std::lock_guard lock(lock_);
    const uint32_t before = landed_;
    land_filled(true);
    note_stream(landed_ - before);
    in_poll_list_ = polled_ && !closed_;
    return in_poll_list_;
}

// Watching the very slot that the sender is about to fill costs it a cache miss for each message.
// In a stream the poller therefore lets a few gather; in an exchange it never waits.
void ReceiveQueue::note_stream(uint32_t landed) {
    const bool answered =
        std::exchange(sent_before_stream_, messages_sent_here) != messages_sent_here;
    stream_length_ = answered ? 0 : std::min(stream_length_ + landed, shortest_stream);
    if (stream_length_ == shortest_stream && landed != 0 &&
        ring_.shape().depth >= 4 * shortest_stream)
        rests_until_.store(Clock::now() + stream_rest, std::memory_order_relaxed);
}

void ReceiveQueue::describe(diag::StatusReport& report) {
    const auto lock = diag::lock_for_status(lock_);
    if (!lock || closed_) return;
    report.count("receives posted", posted_ - landed_);
    report.count("received", landed_);
}

void ReceiveQueue::arm() {
    rests_until_ = Time{};
    ring_.header().wake_wanted = 1;
}

void ReceiveQueue::on_closure() {
    peers_changed_ = true;
}

Time ReceiveQueue::run(Time now) {
    std::atomic<uint32_t>& wake_wanted = ring_.header().wake_wanted;
    if (!peers_changed_ && !polled_ && wake_wanted.load() != 0 && !head_filled()) return on_kick;
    const std::unique_lock lock(lock_, std::try_to_lock);
    if (!lock) return now + fabric::lock_retry;
    if (closed_) return dismissed;

    if (std::exchange(peers_changed_, false)) {
        undo_claims([](SlotState state) {
            const auto peers = fabric::live_peers();
            return std::none_of(peers.begin(), peers.end(),
                                [&](const auto& peer) { return peer->tag() == state.process(); });
        });
    }
    if (!polled_ && wake_wanted.load() == 0) {
        polled_ = true;
        next_look_ = now + look_interval;
        if (!std::exchange(in_poll_list_, true)) sink_->start_polling(*this);
    } else if (polled_ && now >= next_look_) {
        polled_ = std::exchange(landed_at_last_look_, landed_) != landed_;
        next_look_ = now + look_interval;
    }
    land_filled();
    if (!polled_ || sink_->asleep()) {
        wake_wanted = 1;
        land_filled();
    }
    return polled_ ? next_look_ : on_kick;
}

Endpoint::Endpoint(std::shared_ptr<ReceiveQueue> queue, uint32_t connection, uint32_t rights)
    : queue_(std::move(queue)) {
    queue_->orphaned_ = false;
    memory_key_.emplace(Region{.location = queue_->memory_.range().begin,
                               .rights = rights,
                               .connection = connection,
                               .kind = Region::Kind::endpoint},
                        KeyRecord{.subject = queue_->subject_, .queue = queue_});
}

Endpoint::~Endpoint() {
    const auto index = static_cast<uint16_t>(key());
    memory_key_.reset();
    queue_->release_claims_of(index);
    for (const auto& peer : peer_ ? std::vector{peer_} : fabric::live_peers()) {
        peer->kick(fabric::news_closure);
    }
}

void Endpoint::open(std::shared_ptr<fabric::Peer> peer) {
    peer_ = std::move(peer);
    memory_key_->entry().ready = 1;
    if (peer_) peer_->kick();
}

}  // namespace softdpu::device
