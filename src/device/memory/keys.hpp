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
};

/// InfiniBand's RESET, INIT, RTR, RTS and ERR.
enum class QueueState : uint32_t { reset, init, ready_to_receive, ready_to_send, error };

struct Region {
    enum class Kind : uint8_t {
        memory,  ///< Requests use the owner's own addresses.
        cell,    ///< The entry's own `value`.
        import,  ///< Another key, which the process-local record names.
        queue,   ///< Not memory. `location` is the ring in which a queue pair receives, if any.
        iommu,   ///< A driver's bus addresses. `location` is its table in the arena.
        bus,     ///< The bus addresses of whichever driver an emulated function has.
        gpu,     ///< Memory that only its owner reaches, through the copier of its record's block.
    };

    Range range;  ///< The addresses that requests use.
    uint64_t location = 0;
    uint32_t rights = 0;
    Domains domains = all_domains;
    uint32_t connection = 0;
    Kind kind = Kind::memory;
    bool counter = false;    ///< Somebody may be waiting for it to change.
    bool shareable = false;  ///< A peer may be able to map it.
    Service service = Service::reliable;
};

// The owner writes an entry, and `key` last. Peers read it only while they pin that key.
struct alignas(64) KeyEntry {
    std::atomic<RemoteKey> key;  ///< 0 once revoked.
    Region region;
    /// Of a queue pair. A requester that makes an access error stores `error` here.
    std::atomic<QueueState> state;
    RemoteKey far_end;  ///< The queue pair that it is connected to, once `state` says so.

    alignas(64) uint64_t far_process;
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
    return owner.arena().at<KeyEntry>(fabric::Arena::key_area.begin)[key % max_keys];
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

/// Owns a key. Once it has been destroyed, no thread of any process touches what the key named.
class MemoryKey {
public:
    MemoryKey(const Region& region, KeyRecord record);
    MemoryKey(const MemoryKey&) = delete;
    MemoryKey& operator=(const MemoryKey&) = delete;
    ~MemoryKey();

    Key key() const { return static_cast<Key>(remote_key_); }
    RemoteKey remote_key() const { return remote_key_; }
    KeyEntry& entry() const { return *entry_; }

private:
    RemoteKey remote_key_ = 0;
    KeyEntry* entry_ = nullptr;
};

std::string describe_rights(uint32_t rights);

}  // namespace softdpu::device
