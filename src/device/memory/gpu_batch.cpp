#include "device/memory/gpu_batch.hpp"

#include <algorithm>
#include <cstring>

#include "base/guarded.hpp"
#include "base/scope_exit.hpp"

namespace softdpu::device {
namespace {

constexpr uint64_t most_read_ahead = MiB;

constinit thread_local GpuReadAhead* read_ahead = nullptr;

/// Null unless the segment is in a block. It does not keep the key from being revoked.
std::shared_ptr<GpuBlock> block_of(const Segment& segment) {
    Access access;
    return segment.key != 0 &&
                   resolve(access, fabric::self(), all_domains, segment, 0) == Status::ok
               ? key_record(segment.key).gpu
               : nullptr;
}

uint64_t address_on_gpu(const Access& access) {
    return access.range.begin + access.entry->region.location;
}

GpuCopier& copier_for(const Access& access) {
    GpuBlock& block = *key_record(static_cast<Key>(access.key())).gpu;
    block.check_use(address_on_gpu(access));
    return *block.copier;
}

}  // namespace

void GpuWrites::add(Range range, const void* from) {
    const auto* bytes = static_cast<const std::byte*>(from);
    bytes_.insert(bytes_.end(), bytes, bytes + range.length);
    if (!ranges_.empty() && ranges_.back().end() == range.begin) {
        ranges_.back().length += range.length;
    } else {
        ranges_.push_back(range);
    }
}

Status GpuWrites::flush(Key key) {
    if (ranges_.empty()) return Status::ok;
    const ScopeExit clear([this] {
        ranges_.clear();
        bytes_.clear();
    });
    Access access;
    const Status status =
        resolve(access, fabric::self(), all_domains, key, ranges_.front(), destination_rights);
    if (status != Status::ok) return status;
    std::vector<GpuCopier::Part> parts;
    std::byte* next = bytes_.data();
    for (const Range range : ranges_)
        parts.push_back({range.begin, std::exchange(next, next + range.length), range.length});
    GpuReadAhead::forget();
    return copier_for(access).copy(true, parts) ? Status::ok : Status::inaccessible;
}

GpuReadAhead::GpuReadAhead(std::span<const Segment> sources) : outer_(read_ahead) {
    std::shared_ptr<GpuBlock> first;
    uint64_t total = 0;
    for (const Segment& source : sources) {
        const auto block = block_of(source);
        if (!block || !block->copier || source.length > most_read_ahead - total) continue;
        if (!first) first = block;
        if (block->copier != first->copier) continue;
        parts_.push_back({source.address, nullptr, source.length});
        total += source.length;
    }
    bytes_.resize(total);
    std::byte* next = bytes_.data();
    for (GpuCopier::Part& part : parts_) part.local = std::exchange(next, next + part.length);
    if (first && !first->copier->copy(false, parts_)) parts_.clear();
    read_ahead = this;
}

GpuReadAhead::~GpuReadAhead() {
    read_ahead = outer_;
}

const std::byte* GpuReadAhead::find(Range range) {
    if (read_ahead == nullptr) return nullptr;
    for (const GpuCopier::Part& part : read_ahead->parts_) {
        if (Range{part.address, part.length}.contains(range.begin, range.length))
            return part.local + (range.begin - part.address);
    }
    return nullptr;
}

void GpuReadAhead::forget() {
    for (GpuReadAhead* each = read_ahead; each != nullptr; each = each->outer_)
        each->parts_.clear();
}

void check_gpu_use(const Segment& segment) {
    if (!GpuBlock::any_freed()) return;
    if (const auto block = block_of(segment)) block->check_use(segment.address);
}

Status copy_on_gpu(const Access& access, bool to_memory, std::byte* local, uint64_t length) {
    GpuCopier& copier = copier_for(access);
    if (to_memory) GpuReadAhead::forget();
    const GpuCopier::Part part{address_on_gpu(access), local, length};
    const std::byte* fetched = GpuReadAhead::find({part.address, length});
    const bool done = fetched != nullptr ? guarded::move(local, fetched, length)
                                         : copier.copy(to_memory, {&part, 1});
    return done ? Status::ok : Status::inaccessible;
}

Status update_on_gpu(const Access& access, Access::Atomic atomic, uint64_t& operand,
                     uint64_t compare) {
    GpuReadAhead::forget();
    const auto change = [=, given = operand](uint64_t old) {
        if (atomic == Access::Atomic::fetch_add) return old + given;
        return old == compare ? given : old;
    };
    return copier_for(access).update(address_on_gpu(access), change, operand)
               ? Status::ok
               : Status::inaccessible;
}

}  // namespace softdpu::device
