#pragma once

#include <vector>

#include "device/observe/source_watch.hpp"

struct doca_mmap;

namespace softdpu::doca {

/// What a task's sources held when it was submitted.
class SourceWatch {
public:
    struct Source {
        device::Segment segment;
        const doca_mmap* mmap;
        const device::KeyEntry* entry;
        const std::byte* bytes;
        uint64_t print;
    };

    void clear() { count_ = 0; }

    void add(const device::Segment& segment, const doca_mmap* mmap) {
        if (count_ > more_.size()) more_.emplace_back();
        record(count_ == 0 ? first_ : more_[count_ - 1],
               device::key_entry(fabric::self(), segment.key), segment, mmap);
    }

    [[gnu::always_inline]] void watch_only(const device::KeyEntry& entry,
                                           const device::Segment& segment, const doca_mmap* mmap) {
        clear();
        record(first_, entry, segment, mmap);
    }

    /// The first that now holds something else, or null.
    const Source* changed() const {
        for (size_t i = 0; i < count_; ++i) {
            const Source& source = i == 0 ? first_ : more_[i - 1];
            if (static_cast<device::Key>(source.entry->key.load(std::memory_order_relaxed)) ==
                    source.segment.key &&
                device::fingerprint(source.bytes, source.segment.length) != source.print) {
                return &source;
            }
        }
        return nullptr;
    }

private:
    [[gnu::always_inline]] void record(Source& source, const device::KeyEntry& entry,
                                       const device::Segment& segment, const doca_mmap* mmap) {
        source.bytes = plain_memory(entry, segment);
        if (source.bytes == nullptr) return;
        source.segment.address = segment.address;
        source.segment.length = segment.length;
        source.segment.key = segment.key;
        source.mmap = mmap;
        source.entry = &entry;
        const std::optional<uint64_t> print = device::fingerprint(source.bytes, segment.length);
        if (!print) return;  // The task fails.
        source.print = *print;
        ++count_;
    }

    size_t count_ = 0;
    Source first_{};
    std::vector<Source> more_;
};

}  // namespace softdpu::doca
