#pragma once

#include <mutex>
#include <span>

#include "base/bytes.hpp"
#include "base/os.hpp"
#include "base/wait.hpp"

namespace softdpu::doca {

/// Stands for the DPA's cache of host memory: what kernels have loaded through windows since the
/// last invalidate. Like a real cache it forgets, so a stale load can be missed but not invented.
class WindowCache {
public:
    /// Whether some of the bytes differ from what an earlier load saw.
    bool load_is_stale(Range range);
    void store(Range range);
    void invalidate() { epoch_.fetch_add(1, std::memory_order_relaxed); }

private:
    struct Word {
        uint64_t address;
        uint64_t epoch;
        uint64_t value;
        uint64_t known;  ///< A mask for `value`.
    };
    static constexpr size_t word_count = 8192;

    Word& word_for(uint64_t address) {
        return reinterpret_cast<Word*>(words_.data())[address / 8 % word_count];
    }

    SpinLock lock_;
    std::atomic<uint64_t> epoch_{1};
    Mapping words_ = Mapping::anonymous(word_count * sizeof(Word));
};

}  // namespace softdpu::doca
