#include "net/rings/receive_ring.hpp"

#include <fmt/format.h>

#include "diag/rules/net.hpp"
#include "diag/rules/verbs.hpp"
#include "net/wire/datapath.hpp"

namespace softdpu::net {

ReceiveRing::ReceiveRing(RingOwner owner, const Layout& layout)
    : owner_(std::move(owner)),
      layout_(layout),
      memory_(owner_.domain()),
      watchdog_(
          [this]() -> std::optional<uint64_t> {
              const uint64_t taken = taken_;
              if (!starved_ || read_record() != static_cast<uint16_t>(taken)) return std::nullopt;
              return taken;
          },
          [this] { return starvation(); }),
      status_(owner_.subject, [this](diag::StatusReport& report) { describe(report); }) {
    owner_.port->listen_to_own_address();
    const TableChange change;
    Datapath& datapath = Datapath::get();
    watch_.emplace(*owner_.port, datapath.next_receiver_id(), owner_.subject);
    id_ = datapath.add_receiver(*this);
    home = owner_.port.get();
}

ReceiveRing::~ReceiveRing() {
    const TableChange change;
    Datapath::get().remove_receiver(id_);
    std::erase_if(owner_.port->chosen_receivers,
                  [this](const auto& chosen) { return chosen.second == this; });
}

bool ReceiveRing::choose_id(uint16_t id) {
    const TableChange change;
    Port& port = *owner_.port;
    if (id < port.queues.size() ||
        !port.chosen_receivers.emplace(id, static_cast<Receiver*>(this)).second)
        return false;
    watch_->also_known_as(id);
    return true;
}

uint16_t ReceiveRing::read_record() const {
    auto word = device::byte_swapped(static_cast<uint32_t>(taken_));
    std::ignore = guarded::run(
        [&] { word = __atomic_load_n(pointer_to<uint32_t>(layout_.record), __ATOMIC_ACQUIRE); });
    return static_cast<uint16_t>(device::byte_swapped(word));
}

// A queue that has had entries may have stopped taking frames on purpose.
diag::Finding ReceiveRing::starvation() const {
    const uint64_t taken = taken_;
    return {.rule = diag::eth_frames_dropped,
            .message = taken == 0 ? "frames are dropped at a queue whose record counts no entries"
                                  : fmt::format("frames are dropped: the queue has used all {} "
                                                "entries that its record counts, and has had no "
                                                "more for a second",
                                                taken),
            .site = owner_.subject.created,
            .subject = owner_.subject,
            .severity = taken == 0 ? diag::Severity::warning : diag::Severity::note,
            .fix =
                "count each receive in the record's first word, big-endian, and post another "
                "for each frame that the kernel has finished with"};
}

void ReceiveRing::describe(diag::StatusReport& report) const {
    const uint64_t taken = taken_;
    report.count("received", taken);
    report.count("posted", static_cast<uint16_t>(read_record() - taken));
    if (failed_) report.line("it has failed, and takes no more");
}

[[gnu::noinline]] bool ReceiveRing::finds_entry() {
    if (failed_) return false;
    const uint16_t posted = read_record();
    const auto waiting = static_cast<uint16_t>(posted - taken_);
    if (waiting > layout_.entries) {
        failed_ = true;
        diag::report(
            {.rule = diag::verbs_queue_overrun,
             .message = fmt::format("the receive record counts {} entries that have had "
                                    "no frame, but the ring holds {}",
                                    waiting, layout_.entries),
             .site = owner_.subject.created,
             .subject = owner_.subject,
             .fix = "write the record big-endian, and add to it only once for each frame"});
        return false;
    }
    posted_ = posted;
    const bool was_starved = starved_;
    starved_ = waiting == 0;
    if (waiting == 0) watchdog_.wake();
    if (waiting != 0 && was_starved) watchdog_.wait_ended();
    return waiting != 0;
}

Drop ReceiveRing::receive(Frame& frame) {
    const auto index = static_cast<uint16_t>(taken_);
    if (index == posted_ && !finds_entry()) return Drop::queue_full;

    constexpr size_t most_segments = longest_entry / device::mlx5::segment_bytes;
    alignas(8) std::array<std::byte, longest_entry> entry;
    union Room {
        // NOLINTNEXTLINE(modernize-use-equals-default): clearing it would cost more than its use.
        Room() {}
        std::array<device::Segment, most_segments> segments;
    } room;
    const uint64_t address =
        layout_.address + uint64_t{index & (layout_.entries - 1)} * layout_.entry_bytes;
    if (!guarded::move(entry.data(), pointer_to(address), layout_.entry_bytes))
        return Drop::memory_gone;
    const std::span<device::Segment> parts =
        std::span(room.segments)
            .first(device::mlx5::decode_receive(std::span(entry).first(layout_.entry_bytes),
                                                room.segments));

    uint64_t capacity = 0;
    for (const device::Segment& part : parts) capacity += part.length;
    if (capacity < frame.length()) return too_long(frame.length(), capacity);
    uint64_t done = 0;
    for (device::Segment& part : parts) {
        part.length = std::min(part.length, frame.length() - done);
        if (part.length == 0) break;
        const device::Status status = memory_.write(part, frame.data() + done);
        if (status != device::Status::ok) return fail(status, part);
        done += part.length;
    }
    // In place, since a copy would wait for the frame's stores.
    device::mlx5::Cqe& completion = completions_.emplace_back();
    completion.kind = device::mlx5::Cqe::Kind::send;
    completion.index = index;
    completion.length = frame.length();
    taken_ = taken_ + 1;
    return Drop::none;
}

[[gnu::cold]] Drop ReceiveRing::fail(device::Status status, const device::Segment& segment) {
    const auto index = static_cast<uint16_t>(taken_);
    diag::report({diag::verbs_key,
                  fmt::format("the receive at entry {} failed: {}", index,
                              describe_key_problem(status, segment)),
                  owner_.subject.created, owner_.subject});
    completions_.push_back({.kind = device::mlx5::Cqe::Kind::receive_error,
                            .syndrome = device::mlx5::Syndrome::local_protection,
                            .index = index});
    failed_ = true;
    posted_ = index;
    return Drop::memory_gone;
}

// A program cannot choose what others send to it, so this is a note unless no frame could fit.
[[gnu::cold]] Drop ReceiveRing::too_long(uint32_t length, uint64_t room) {
    if (!std::exchange(reported_too_long_, true)) {
        diag::report({diag::eth_frames_dropped,
                      fmt::format("a frame of {} bytes is dropped, as the next receive has room "
                                  "for {}",
                                  length, room),
                      owner_.subject.created, owner_.subject,
                      room < min_frame ? diag::Severity::warning : diag::Severity::note,
                      "give each entry of the ring a buffer with room for the longest frame"});
    }
    return Drop::buffer_too_small;
}

void ReceiveRing::end_burst() {
    if (completions_.empty()) return;
    const uint64_t now = card_time();
    for (device::mlx5::Cqe& entry : completions_) {
        entry.queue_pair = owner_.number;
        entry.user_index = owner_.user_index;
        entry.time = now;
    }
    owner_.sink(completions_);
    completions_.clear();
}

}  // namespace softdpu::net
