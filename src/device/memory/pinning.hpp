// What a real driver checks when it pins the pages of a registration. We pin nothing.
#pragma once

#include "base/bytes.hpp"
#include "diag/finding.hpp"

namespace softdpu::device {

enum class Pinning { possible, unmapped, unreadable, read_only };

/// `range` touches a page, and does not wrap round.
Pinning try_pinning(Range range, bool writable);

/// Counts a registration's pages against `ulimit -l`, and reports the one that crosses it.
class LockedMemory {
public:
    LockedMemory(Range range, diag::Subject owner);
    LockedMemory(const LockedMemory&) = delete;
    LockedMemory& operator=(const LockedMemory&) = delete;
    ~LockedMemory();

private:
    uint64_t bytes_;
};

}  // namespace softdpu::device
