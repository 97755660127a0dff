#include "base/range_allocator.hpp"

namespace softdpu {

std::optional<uint64_t> RangeAllocator::allocate(uint64_t length,
                                                 const std::function<void(Range)>& prepare) {
    for (auto gap = free_.begin(); gap != free_.end(); ++gap) {
        if (gap->second < length) continue;
        const uint64_t begin = gap->first;
        prepare({begin, length});
        auto rest = free_.extract(gap);
        rest.key() += length;
        rest.mapped() -= length;
        if (rest.mapped() != 0) free_.insert(std::move(rest));
        return begin;
    }
    return std::nullopt;
}

void RangeAllocator::release(Range piece) {
    auto next = free_.lower_bound(piece.begin);
    if (next != free_.end() && next->first == piece.end()) {
        piece.length += next->second;
        next = free_.erase(next);
    }
    if (next != free_.begin()) {
        const auto previous = std::prev(next);
        if (previous->first + previous->second == piece.begin) {
            previous->second += piece.length;
            return;
        }
    }
    free_.emplace(piece.begin, piece.length);
}

}  // namespace softdpu
