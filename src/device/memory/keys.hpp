// Memory keys. A key names a range, its rights and its owner, and is checked on every access. The
// table lies in the arena, so a peer checks it without the owner's help.
#pragma once

#include <string>

#include "device/memory/segment.hpp"
#include "diag/finding.hpp"
#include "fabric/local/pin.hpp"

namespace softdpu::device {

class BusWindow;
class GpuBlock;
class ReceiveQueue;

enum class Service : uint8_t {
    reliable,  ///< It takes traffic only from the queue pair that it is connected to.
    dynamic,   ///< It takes any sender's, and outlives their mistakes.
    // On these two, what the far end cannot take is dropped, and neither end hears of it.
    unreliable,  ///< Connected.
    datagram,    ///< Each send names its destination, which takes any that knows its Q_Key.
};

/// InfiniBand's RESET, INIT, RTR, RTS and ERR.
enum class QueueState : uint32_t { reset, init, ready_to_receive, ready_to_send, error };

struct Region {
    enum class Kind : uint8_t {
        memory,  ///< The owner's own address is `location` more than the one in a request.
        cell,    ///< The entry's own `value`.
        import,  ///< Another key, which the process-local record names.
        queue,   ///< Not memory. `location` is the ring in which a queue pair receives, if any.
        iommu,   ///< A driver's bus addresses. `location` is its table in the arena.
        bus,     ///< The bus addresses of whichever driver an emulated function has.
        gpu,     ///< Memory that only its owner reaches, through the copier of its record's block.
    };

    Domain domain() const { return {domains, domain_number}; }

    Range range;  ///< The addresses that requests use.
    uint64_t location = 0;
    uint32_t rights = 0;
    Domains domains = all_domains;
    /// Of a queue pair, what its completions carry. Of memory, unless 0: the key works only through
    /// the queue pair that has the same, as a memory window of type 2 does.
    uint32_t connection = 0;
    Kind kind = Kind::memory;
    bool counter = false;    ///< Somebody may be waiting for it to change.
    bool shareable = false;  ///< A peer may be able to map it.
    Service service = Service::reliable;
    uint16_t domain_number = 0;
};

// The owner writes an entry, and `key` last. Peers read it only while they pin that key.
struct alignas(64) KeyEntry {
    std::atomic<RemoteKey> key;           ///< 0 once revoked.
    [[no_unique_address]] Region region;  // So that all which a sender reads is in one cache line.
    /// Of a queue pair. A requester that makes an access error stores `error` here.
    std::atomic<QueueState> state;
    RemoteKey far_end;  ///< The queue pair that it is connected to, once `state` says so.

    alignas(64) uint64_t far_process;
    std::atomic<uint64_t> address;  ///< Under which peers may look the queue pair up, unless 0.
    /// The mistake that made `state` an error, and whether it was in a write with immediate data.
    std::atomic<Status> broken_by;
    std::atomic<bool> broken_by_immediate;
    std::atomic<uint32_t> tail;  ///< Of a queue: how many of its slots have been freed.
    // Of a counter.
    std::atomic<uint32_t> wake;  ///< A futex: who wants to hear of a change.
    std::atomic<uint64_t> value;
    std::atomic<RemoteKey> retired;  ///< The key that `value` belonged to.
};

// KeyEntry::wake: these bits, under a count of wake-ups. Waiters set them and the next change
// clears them, so a waiter that dies leaves nothing behind.
enum WakeBits : uint32_t { sleeper = 1, owner_watches = 2, importer_watches = 4, wake_bits = 7 };

/// Wakes those that sleep on a counter, and returns the bits that were set.
uint32_t wake_sleepers_of(KeyEntry& entry);
/// Wakes whoever has asked, in `entry.wake`, to hear of the change just made.
void announce_change(const fabric::Peer& owner, KeyEntry& entry);

inline constexpr uint32_t max_keys = 1U << 16;
static_assert(max_keys * sizeof(KeyEntry) == fabric::Arena::key_area.length);

inline KeyEntry& key_entry(const fabric::Peer& owner, RemoteKey key) {
    return owner.arena().at<KeyEntry>(fabric::Arena::key_area.begin)[key_index(key)];
}

/// What only this process knows about one of its keys. Valid while the key is pinned.
struct KeyRecord {
    diag::Subject subject;
    std::shared_ptr<fabric::Peer> owner;  ///< Of an import.
    RemoteKey remote = 0;
    Domains remote_domains = all_domains;  ///< The owner's, for which it exported `remote`.
    std::weak_ptr<ReceiveQueue> receives;  ///< Of a queue pair.
    std::shared_ptr<BusWindow> bus;
    std::shared_ptr<GpuBlock> gpu;  ///< The key finds it, if its memory is CUDA's.
};

const KeyRecord& key_record(Key key);

/// For findings: what a key names or named last, even if it has been revoked.
struct KeyHistory {
    diag::Subject subject;
    Region region;
    bool live = false;
    pid_t owner = 0;  ///< Of an import.
    std::shared_ptr<BusWindow> bus;
};

KeyHistory key_history(Key key);

/// Holds a place in the table, for keys that must have one index after each other.
class KeyPlace {
public:
    KeyPlace();
    KeyPlace(const KeyPlace&) = delete;
    KeyPlace& operator=(const KeyPlace&) = delete;
    ~KeyPlace();

    uint16_t index() const { return index_; }

private:
    uint16_t index_;
};

/// Owns a key. Once it has been destroyed, no thread of any process touches what the key named.
class MemoryKey {
public:
    /// `place` must outlive the key, and hold no other.
    MemoryKey(const Region& region, KeyRecord record, const KeyPlace* place = nullptr);
    MemoryKey(const MemoryKey&) = delete;
    MemoryKey& operator=(const MemoryKey&) = delete;
    ~MemoryKey();

    Key key() const { return static_cast<Key>(remote_key_); }
    RemoteKey remote_key() const { return remote_key_; }
    KeyEntry& entry() const { return *entry_; }

    /// Gives the key another low byte and another region, once nobody uses the old one.
    void rebind(uint8_t tag, const Region& region);

private:
    const KeyPlace* place_;
    RemoteKey remote_key_ = 0;
    KeyEntry* entry_ = nullptr;
};

std::string describe_rights(uint32_t rights);

}  // namespace softdpu::device
