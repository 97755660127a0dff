// The fastest route to another process's memory is to map it. We never change a program's mappings,
// so that serves only memory that is born shareable: a MAP_SHARED mapping of a file that the peer
// can open too.
#pragma once

#include <map>
#include <memory>

#include "base/bytes.hpp"
#include "base/os.hpp"
#include "base/wait.hpp"

namespace softdpu::fabric {

class Peer;

/// Zeroed memory of ours that peers can map, or else ordinary memory if no file can be had.
class ShareableMemory {
public:
    explicit ShareableMemory(uint64_t size);
    ShareableMemory(const ShareableMemory&) = delete;
    ShareableMemory& operator=(const ShareableMemory&) = delete;
    ~ShareableMemory();

    std::byte* data() const { return memory_.data(); }
    size_t size() const { return memory_.size(); }
    /// As a Reservation, it is usable only as far as it has been opened.
    void open(uint64_t length) const;
    /// Gives the whole pages inside `addresses` back to the system. They stay usable.
    void discard(Range addresses) const;
    /// Gives all of it back, but leaves its addresses usable for good, as ordinary memory.
    void abandon();

private:
    Mapping map(uint64_t size);

    Range in_file_;
    uint32_t epoch_ = 0;
    Reservation memory_;
};

/// Whether a peer should try to map the memory at `address`. It may say yes in vain.
bool looks_shareable(uint64_t address);

/// What we have mapped of one peer, by key.
class PeerMappings {
public:
    /// Our address for the start of the peer's `range`, which the pinned `key` names; null if it
    /// cannot be mapped. `current` is the word in the peer's arena that holds the key.
    std::shared_ptr<std::byte> find(const Peer& peer, const std::atomic<uint64_t>& current,
                                    uint64_t key, Range range, bool writable);
    void forget(uint64_t key);

private:
    struct Entry {
        const std::atomic<uint64_t>* current;
        std::shared_ptr<std::byte> start;
    };

    SpinLock lock_;
    std::map<uint64_t, Entry> entries_;
    size_t sweep_at_ = 0;
};

}  // namespace softdpu::fabric
