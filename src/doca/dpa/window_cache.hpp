#pragma once

#include <mutex>
#include <span>

#include "base/bytes.hpp"
#include "base/os.hpp"
#include "base/relaxed.hpp"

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
    /// Kernels share these without a lock. A mixture of two updates has the wrong seal, as a word
    /// of another address or epoch has, and so counts as forgotten.
    struct Word {
        /// `owner` stands for an address and an epoch. Nothing is known for any other.
        std::pair<uint64_t, uint64_t> value_and_known(uint64_t owner) const;
        void set(uint64_t owner, uint64_t new_value, uint64_t new_known);

        Relaxed<uint64_t> value;
        Relaxed<uint64_t> known;  ///< A mask for `value`.
        Relaxed<uint64_t> seal;
        uint64_t padding;
    };
    static constexpr size_t word_count = 8192;

    Word& word_for(uint64_t address) {
        return reinterpret_cast<Word*>(words_.data())[address / 8 % word_count];
    }

    uint64_t owner_of(uint64_t address) const;

    std::atomic<uint64_t> epoch_{1};
    Mapping words_ = Mapping::anonymous(word_count * sizeof(Word));
};

}  // namespace softdpu::doca
