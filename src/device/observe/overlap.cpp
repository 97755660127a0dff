#include "device/observe/overlap.hpp"

#include <fmt/format.h>

#include "device/memory/keys.hpp"
#include "diag/rules/memory.hpp"

namespace softdpu::device {
namespace {

// Two processes may use the same addresses.
bool in_one_address_space(Key one, Key other) {
    const KeyHistory first = key_history(one);
    const KeyHistory second = key_history(other);
    if (!first.live || !second.live) return false;
    const Region::Kind kind = first.region.kind;
    return one == other || (kind == second.region.kind &&
                            (kind == Region::Kind::memory || kind == Region::Kind::gpu));
}

}  // namespace

void check_overlap(const WorkView& work) {
    if (work.payload != nullptr || work.output != nullptr) return;
    uint64_t read = 0;
    for (const Segment& from : work.sources()) {
        uint64_t written = 0;
        for (const Segment& to : work.destinations()) {
            const bool onto_itself = from.address - read == to.address - written;
            written += to.length;
            if (onto_itself ||
                !Range{from.address, from.length}.overlaps({to.address, to.length}) ||
                !in_one_address_space(from.key, to.key))
                continue;
            return diag::report(
                {diag::copy_overlap,
                 fmt::format("this copy reads {} bytes at {:#x} and writes {} bytes at {:#x}",
                             from.length, from.address, to.length, to.address),
                 work.request.origin, key_history(to.key).subject});
        }
        read += from.length;
    }
}

}  // namespace softdpu::device
