// A large copy between two processes' ordinary memory, made by both. The caller works from the
// front and the other's device thread from the back, each with process_vm_readv or _writev, until
// they meet. The caller needs no help: if none comes, it gets to the end alone.
#pragma once

#include <optional>

#include "base/wait.hpp"
#include "fabric/local/arena.hpp"

namespace softdpu::fabric {

class Peer;

enum class CopyOutcome { done, forbidden, unmapped, lost };

class SplitCopier {
public:
    /// As Peer::copy. The caller has pinned `key`, which the peer's word `current` holds.
    CopyOutcome copy(Peer& peer, const std::atomic<uint64_t>& current, uint64_t key, bool to_peer,
                     uint64_t address, std::byte* local, uint64_t length);

private:
    SpinLock in_use_;
    std::optional<ArenaBlock> shared_;
};

}  // namespace softdpu::fabric
