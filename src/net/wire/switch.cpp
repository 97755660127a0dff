#include "net/wire/switch.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <mutex>

#include "base/limits.hpp"
#include "diag/finding.hpp"
#include "fabric/local/peers.hpp"

namespace softdpu::net {

/// A port's process writes its entry, whose byte of the file it has locked, and then raises
/// `generation`. A sender reads the entries again whenever that has changed.
struct SwitchTable {
    struct Entry {
        std::atomic<uint64_t> process;  ///< Set last. A killed process leaves its own behind.
        std::atomic<uint64_t> inbox;
        std::atomic<uint64_t> address;
        std::atomic<LabSwitch::Hears> hears;
        std::atomic<Role> role;
    };

    std::atomic<uint64_t> generation;
    std::array<Entry, switch_slots> entries;
};

namespace {

std::shared_ptr<fabric::Peer> attached_peer(const std::vector<std::shared_ptr<fabric::Peer>>& peers,
                                            uint64_t id) {
    const auto found = std::find_if(peers.begin(), peers.end(),
                                    [&](const auto& peer) { return peer->id() == id; });
    return found != peers.end() ? *found : nullptr;
}

struct Candidate {
    Listeners::Listener listener;
    Role role;
    bool own;
};

bool outranks(const Candidate& one, const Candidate& other) {
    return one.listener.address == other.listener.address && one.role != Role::none &&
           one.role < other.role;
}

Listeners choose_listeners(const std::vector<Candidate>& candidates) {
    Listeners chosen;
    for (const Candidate& one : candidates) {
        Listeners::Listener listener = one.listener;
        bool serves = one.role != Role::unconnected;
        for (size_t i = 0; one.role != Role::none && i < candidates.size(); ++i) {
            const Candidate& other = candidates[i];
            serves &= !outranks(other, one);
            if (!outranks(one, other)) continue;
            chosen.relievable.push_back(listener.route);
            // What a process still forwards after handing its port over must not come in again.
            listener.floods &= !other.own;
        }
        if (serves) chosen.all.push_back(std::move(listener));
    }
    return chosen;
}

}  // namespace

bool SwitchPort::has_input() const {
    for (uint32_t used = inbox_.rings_used.load(); used != 0; used &= used - 1) {
        const FrameRing& ring = inbox_.rings[static_cast<size_t>(std::countr_zero(used))];
        if (ring.tail.load() != ring.head.load(std::memory_order_relaxed)) return true;
    }
    return false;
}

void SwitchPort::want_wake_ups(bool wanted) const {
    inbox_.wake_wanted = wanted;
}

void SwitchPort::drain(const std::function<size_t(std::span<const Bytes>)>& take) {
    std::array<Bytes, burst_size> frames;
    const int first = first_ring_;
    for (uint32_t used = std::rotr(inbox_.rings_used.load(), first); used != 0; used &= used - 1) {
        const size_t index = (first + std::countr_zero(used)) % PortInbox::ring_count;
        FrameRing& ring = inbox_.rings[index];
        const uint64_t tail = ring.tail.load();
        uint64_t head = ring.head.load(std::memory_order_relaxed);
        if (head == tail) continue;
        ring.prefetch<false>(head, std::min(tail - head, 4 * KiB));
        size_t count = 0;
        for (; head != tail && count < burst_size; ++count) {
            const uint8_t* record = &ring.bytes[head % FrameRing::capacity];
            uint32_t length = 0;
            std::memcpy(&length, record, 4);
            if (length > max_frame || FrameRing::record_size(length) > tail - head) break;
            frames[count] = {record + 4, length};
            head += FrameRing::record_size(length);
        }
        if (count == 0) head = tail;  // Nothing after a damaged record can be found.
        const size_t taken = count != 0 ? take(std::span(frames).first(count)) : 0;
        for (size_t i = taken; i < count; ++i) head -= FrameRing::record_size(frames[i].size());
        ring.head.store(head, std::memory_order_release);
        first_ring_ = static_cast<int>(index + 1);
        if (taken != count) return;
    }
}

void SwitchPort::sweep() const {
    for (std::atomic<uint64_t>& sender : inbox_.senders) {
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
    if (const std::lock_guard lock(lock_); !spare_.empty()) {
        memory = std::move(spare_.back());
        spare_.pop_back();
    }
    if (!memory)
        memory = std::make_unique<fabric::ArenaBlock>(sizeof(PortInbox) + Frame::overreach);
    auto port = std::make_unique<SwitchPort>(std::move(file), slot, std::move(memory));
    while (port->has_input())
        port->drain([](std::span<const Bytes> stale) { return stale.size(); });
    entries[slot].process = 0;
    entries[slot].hears = Hears::nothing;
    entries[slot].role = Role::none;
    entries[slot].inbox = port->memory_->range().begin;
    entries[slot].address = load(address.data(), 6);
    entries[slot].process = fabric::self().id();

    // The later of two ports attaches to the earlier, so that nobody has to while sending.
    for (SwitchTable::Entry& entry : entries) {
        uint64_t id = entry.process;
        if (id != 0 && id != fabric::self().id() && !fabric::attach(id))
            entry.process.compare_exchange_strong(id, 0);
    }
    ++table().generation;
    return port;
}

void LabSwitch::set_hearing(const SwitchPort& port, Hears hears) const {
    table().entries[port.slot_].hears = hears;
    ++table().generation;
}

void LabSwitch::set_role(size_t slot, Role role) const {
    table().entries[slot].role = role;
}

void LabSwitch::tell_senders() const {
    ++table().generation;
}

void LabSwitch::unplug(SwitchPort& port) {
    table().entries[port.slot_].process = 0;
    ++table().generation;
    port.lock_ = Fd();
    const std::lock_guard lock(lock_);
    spare_.push_back(std::move(port.memory_));
}

void LabSwitch::update(Listeners& listeners) {
    const uint64_t generation = table().generation.load(std::memory_order_acquire);
    if (generation == listeners.generation &&
        std::ranges::none_of(listeners.relievable, &Route::lost))
        return;
    const auto peers = fabric::live_peers();
    std::vector<Candidate> found;
    std::unique_lock lock(lock_);
    std::erase_if(routes_, [](const auto& known) { return known.second.expired(); });
    for (const SwitchTable::Entry& entry : table().entries) {
        const uint64_t id = entry.process;
        const auto peer =
            id != 0 && entry.hears != Hears::nothing ? attached_peer(peers, id) : nullptr;
        PortInbox* inbox = peer ? peer->arena().checked_at<PortInbox>(entry.inbox) : nullptr;
        if (inbox == nullptr || peer->lost()) continue;
        std::shared_ptr<Route> route = routes_[inbox].lock();
        if (!route) routes_[inbox] = route = std::make_shared<Route>(peer, *inbox);
        // Floods go only to other processes, so forwarding between two ports makes no loop.
        found.push_back(
            {{route, entry.address, entry.hears == Hears::floods_too && !peer->is_self()},
             entry.role,
             peer->is_self()});
    }
    lock.unlock();
    // Roles that were read on both sides of a handover might give a frame to both processes.
    if (table().generation != generation) return update(listeners);
    listeners = choose_listeners(found);
    listeners.generation = generation;
}

}  // namespace softdpu::net
