#pragma once

#include <vector>

#include "device/fingerprint.hpp"

struct doca_mmap;

namespace softdpu::doca {

/// What a task's sources held when it was submitted.
class SourceWatch {
public:
    struct Source {
        device::Segment segment;
        const doca_mmap* mmap;
        const device::KeyEntry* entry;
        uint64_t print;
    };

    void clear() { sources_.clear(); }

    void add(const device::Segment& segment, const doca_mmap* mmap) {
        const device::KeyEntry& entry = device::key_entry(fabric::self(), segment.key);
        if (const std::byte* bytes = plain_memory(entry, segment))
            sources_.push_back({segment, mmap, &entry, device::fingerprint(bytes, segment.length)});
    }

    /// The first that now holds something else, or null.
    const Source* changed() const {
        for (const Source& source : sources_) {
            const std::byte* bytes = plain_memory(*source.entry, source.segment);
            if (bytes != nullptr &&
                device::fingerprint(bytes, source.segment.length) != source.print)
                return &source;
        }
        return nullptr;
    }

private:
    std::vector<Source> sources_;
};

}  // namespace softdpu::doca
