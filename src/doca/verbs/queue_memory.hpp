#pragma once

#include "base/os.hpp"
#include "doca/verbs/attributes.hpp"

namespace softdpu::doca {

/// A queue's ring, record and doorbells: the program's where it has given them, and else zeroed
/// memory of ours.
class QueueMemory {
public:
    QueueMemory(const VerbsPlacement& placement, uint64_t ring_bytes, bool external);

    bool is_ours() const { return own_.data() != nullptr; }

    uint64_t ring = 0;
    uint64_t record = 0;
    std::shared_ptr<std::byte> doorbells;

private:
    uint64_t take(VerbsPlacement::InUmem place, uint64_t bytes, const char* name);

    Mapping own_;
    std::vector<std::shared_ptr<const void>> umems_;
};

}  // namespace softdpu::doca
