// Memory keys. A key names a range, its rights and its owner, and is checked on every access. The
// table lies in the arena, so a peer checks it without the owner's help.
#pragma once

#include <string>

#include "device/queue/work_request.hpp"
#include "fabric/local/pin.hpp"

namespace softdpu::device {

class BusWindow;
class ReceiveQueue;

/// A key as peers know it: the Key in the low half, and a random word in the high half.
using RemoteKey = uint64_t;

struct Region {
    enum class Kind : uint8_t {
        memory,    ///< `location` is an address of the owner.
        cell,      ///< The entry's own `value`.
        import,    ///< Another key, which the process-local record names.
        endpoint,  ///< One end of a connection. `location` is its receive ring in the arena.
        iommu,     ///< A driver's bus addresses. `location` is its table in the arena.
        bus,       ///< The bus addresses of whichever driver an emulated function has.
    };

    Range range;  ///< The addresses that requests use.
    uint64_t location = 0;
    uint32_t rights = 0;
    uint32_t connection = 0;
    Kind kind = Kind::memory;
    bool counter = false;    ///< Somebody may be waiting for it to change.
    bool shareable = false;  ///< A peer may be able to map it.
};

struct alignas(64) KeyEntry {
    std::atomic<RemoteKey> key;  ///< 0 once revoked.
    Region region;
    std::atomic<uint32_t> ready;  ///< An endpoint's owner has connected it.

    alignas(64) std::atomic<uint64_t> value;
    std::atomic<uint32_t> wake;      ///< A futex: who wants to hear of a change. See counter.hpp.
    std::atomic<RemoteKey> retired;  ///< The key that `value` belonged to.
};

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
    std::weak_ptr<ReceiveQueue> queue;  ///< Of an endpoint.
    std::shared_ptr<BusWindow> bus;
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
