#include "net/wire/switch.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <mutex>

#include "base/limits.hpp"
#include "diag/finding.hpp"
#include "fabric/local/peers.hpp"

namespace softdpu::net {

/// Each record is a length and a frame. One that starts near the end runs on into the slack.
struct FrameRing {
    static constexpr uint64_t capacity = 512 * KiB;
    static constexpr uint64_t record_size(uint64_t length) { return align_up(4 + length, 8); }

    alignas(64) std::atomic<uint64_t> tail;
    alignas(64) std::atomic<uint64_t> head;
    alignas(64) std::array<uint8_t, capacity + max_frame + 64> bytes;
};

struct PortInbox {
    static constexpr size_t lane_count = 32;

    std::atomic<uint32_t> wake_wanted;
    std::atomic<uint32_t> lanes_used;  ///< A bit for each.
    std::array<std::atomic<uint64_t>, lane_count> senders;
    std::array<FrameRing, lane_count> lanes;
};

struct SwitchTable {
    struct Entry {
        std::atomic<uint64_t> process;  ///< Set last. A killed process leaves its own behind.
        std::atomic<uint64_t> inlet;
        std::atomic<uint64_t> address;
        std::atomic<LabSwitch::Hears> hears;
    };

    std::atomic<uint64_t> generation;
    std::array<Entry, 512> entries;
};

namespace {

/// A full lane holds its sender back for this long, as a pause frame would.
constexpr Duration longest_pause = 50ms;

std::shared_ptr<fabric::Peer> attached_peer(const std::vector<std::shared_ptr<fabric::Peer>>& peers,
                                            uint64_t id) {
    const auto found = std::find_if(peers.begin(), peers.end(),
                                    [&](const auto& peer) { return peer->id() == id; });
    return found != peers.end() ? *found : nullptr;
}

}  // namespace

bool SwitchPort::has_input() const {
    for (uint32_t used = inlet().lanes_used.load(); used != 0; used &= used - 1) {
        const FrameRing& lane = inlet().lanes[static_cast<size_t>(std::countr_zero(used))];
        if (lane.tail.load() != lane.head.load(std::memory_order_relaxed)) return true;
    }
    return false;
}

void SwitchPort::want_wake_ups(bool wanted) const {
    inlet().wake_wanted = wanted;
}

void SwitchPort::drain(const std::function<void(std::span<const Bytes>)>& deliver) const {
    std::array<Bytes, burst> frames;
    for (uint32_t used = inlet().lanes_used.load(); used != 0; used &= used - 1) {
        FrameRing& lane = inlet().lanes[static_cast<size_t>(std::countr_zero(used))];
        const uint64_t tail = lane.tail.load();
        uint64_t head = lane.head.load(std::memory_order_relaxed);
        size_t count = 0;
        for (; head != tail && count < burst; ++count) {
            const uint8_t* record = &lane.bytes[head % FrameRing::capacity];
            uint32_t length = 0;
            std::memcpy(&length, record, 4);
            if (length > max_frame || FrameRing::record_size(length) > tail - head) {
                head = tail;
                break;
            }
            __builtin_prefetch(record + 512);
            frames[count] = {record + 4, length};
            head += FrameRing::record_size(length);
        }
        if (count != 0) deliver(std::span(frames).first(count));
        lane.head.store(head, std::memory_order_release);
    }
}

void SwitchPort::sweep() const {
    for (std::atomic<uint64_t>& sender : inlet().senders) {
        uint64_t id = sender;
        if (id != 0 && !attached_peer(fabric::live_peers(), id))
            sender.compare_exchange_strong(id, 0);
    }
}

LabSwitch::LabSwitch() : path_(fabric::join_lab().path() + "/switch-1") {
    const Fd file(
        checked(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), "open " + path_));
    require_file_size(sizeof(SwitchTable), "make room for " + path_);
    errno = posix_fallocate(file.get(), 0, sizeof(SwitchTable));
    if (errno != 0) throw_errno("make room for " + path_);
    memory_ = Mapping::shared(file.get(), 0, sizeof(SwitchTable));
}

std::unique_ptr<SwitchPort> LabSwitch::plug_in(const Mac& address) {
    Fd file(checked(open(path_.c_str(), O_RDWR | O_CLOEXEC), "open " + path_));
    auto& entries = table().entries;
    size_t slot = 0;
    for (;; ++slot) {
        if (slot == entries.size())
            throw diag::Failure(diag::limit_exceeded,
                                fmt::format("the lab's switch has only {} ports", slot));
        struct flock lock {
            .l_type = F_WRLCK, .l_start = static_cast<off_t>(slot), .l_len = 1
        };
        if (fcntl(file.get(), F_OFD_SETLK, &lock) == 0) break;
    }
    std::unique_ptr<fabric::ArenaBlock> memory;
    if (const std::lock_guard lock(spare_lock_); !spare_.empty()) {
        memory = std::move(spare_.back());
        spare_.pop_back();
    }
    if (!memory) memory = std::make_unique<fabric::ArenaBlock>(sizeof(PortInbox));
    auto plug = std::make_unique<SwitchPort>(std::move(file), slot, std::move(memory));
    while (plug->has_input()) plug->drain([](std::span<const Bytes>) {});
    entries[slot].process = 0;
    entries[slot].hears = Hears::nothing;
    entries[slot].inlet = plug->memory_->range().begin;
    entries[slot].address = load(address.data(), 6);
    entries[slot].process = fabric::self().id();

    // The later of two ports attaches to the earlier, so that nobody has to while sending.
    for (SwitchTable::Entry& entry : entries) {
        uint64_t id = entry.process;
        if (id != 0 && id != fabric::self().id() && !fabric::attach(id))
            entry.process.compare_exchange_strong(id, 0);
    }
    ++table().generation;
    return plug;
}

void LabSwitch::set_hearing(const SwitchPort& plug, Hears hears) const {
    table().entries[plug.slot_].hears = hears;
    ++table().generation;
}

void LabSwitch::unplug(std::unique_ptr<SwitchPort> plug) {
    table().entries[plug->slot_].process = 0;
    ++table().generation;
    const std::lock_guard lock(spare_lock_);
    spare_.push_back(std::move(plug->memory_));
}

void LabSwitch::find_routes() {
    flush();
    generation_ = table().generation;
    routes_.clear();
    const auto peers = fabric::live_peers();
    for (const SwitchTable::Entry& entry : table().entries) {
        const uint64_t id = entry.process;
        const auto peer =
            id != 0 && entry.hears != Hears::nothing ? attached_peer(peers, id) : nullptr;
        PortInbox* inlet = peer ? peer->arena().checked_at<PortInbox>(entry.inlet) : nullptr;
        if (inlet != nullptr)
            routes_.push_back(
                {peer, inlet, entry.address, entry.hears == Hears::floods_too && !peer->is_self()});
    }
}

LabSwitch::Outcome LabSwitch::send(Bytes frame) {
    if (table().generation.load(std::memory_order_acquire) != generation_) find_routes();
    const uint64_t destination = load(frame.data(), 6);
    Outcome outcome = Outcome::unheard;
    for (const bool flooding : {false, true}) {
        for (Route& route : routes_) {
            if (!(flooding ? route.floods : route.address == destination) || route.peer->lost())
                continue;
            outcome = append(route, frame) && outcome != Outcome::congested ? Outcome::sent
                                                                            : Outcome::congested;
        }
        if (outcome != Outcome::unheard) break;
    }
    return outcome;
}

bool LabSwitch::append(Route& route, Bytes frame) {
    if (route.lane == nullptr) {
        auto& senders = route.inlet->senders;
        const uint64_t self = fabric::self().id();
        auto own = std::find(senders.begin(), senders.end(), self);
        for (auto other = senders.begin(); own == senders.end() && other != senders.end();
             ++other) {
            if (uint64_t nobody = 0; other->compare_exchange_strong(nobody, self)) own = other;
        }
        if (own == senders.end()) return false;
        const auto index = static_cast<size_t>(own - senders.begin());
        route.inlet->lanes_used |= 1U << index;
        route.lane = &route.inlet->lanes[index];
        route.tail = route.lane->tail;
        route.known_head = route.lane->head;
    }
    const auto length = static_cast<uint32_t>(frame.size());
    const uint64_t size = FrameRing::record_size(length);
    if (route.tail + size - route.known_head > FrameRing::capacity && !make_room(route, size))
        return false;
    uint8_t* record = &route.lane->bytes[route.tail % FrameRing::capacity];
    __builtin_prefetch(record + 512, 1);
    std::memcpy(record, &length, 4);
    std::memcpy(record + 4, frame.data(), length);
    route.tail += size;
    route.unflushed = true;
    return true;
}

bool LabSwitch::make_room(Route& route, uint64_t needed) {
    publish(route);
    const Time limit = Clock::now() + longest_pause;
    for (Backoff backoff;; backoff.pause()) {
        route.known_head = route.lane->head.load(std::memory_order_acquire);
        const bool fits = route.tail + needed - route.known_head <= FrameRing::capacity;
        if (fits || route.stalled || route.peer->is_self() || route.peer->lost() ||
            Clock::now() > limit) {
            route.stalled = !fits;
            return fits;
        }
    }
}

void LabSwitch::publish(Route& route) {
    if (!std::exchange(route.unflushed, false)) return;
    route.lane->tail = route.tail;
    std::atomic<uint32_t>& wanted = route.inlet->wake_wanted;
    if (wanted.load() != 0 && wanted.exchange(0) != 0) route.peer->kick();
}

void LabSwitch::flush() {
    for (Route& route : routes_) publish(route);
}

}  // namespace softdpu::net
