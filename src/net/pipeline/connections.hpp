// The table behind a connection-tracking pipe. A connection has two sides, the origin's direction
// and the reply's, numbered 2n and 2n + 1. All of it is among the tables.
#pragma once

#include <deque>

#include "base/mapping.hpp"
#include "net/pipeline/pipe.hpp"

namespace softdpu::net {

struct Tuple {
    bool operator==(const Tuple& other) const {
        return std::memcmp(this, &other, sizeof other) == 0;
    }
    Tuple reversed() const;
    uint32_t hash() const;

    // These are big-endian. An IPv4 address is the first word, and the others are 0.
    std::array<uint32_t, 4> source, destination;
    std::array<uint16_t, 2> ports;
    uint32_t zone;
    uint16_t protocol;
    uint16_t ip6;
};
static_assert(std::has_unique_object_representations_v<Tuple>);

std::string describe(const Tuple& tuple);

/// Which headers and metadata of a frame make one direction's tuple.
struct TupleSource {
    bool operator==(const TupleSource&) const = default;

    bool inner = false;
    uint8_t zone_word = 0;
    uint32_t zone_mask = 0;  ///< Big-endian.
};

/// Writes to a frame. Which fields they change is the same for many connections.
struct Rewrite {
    const std::vector<action::Set>* writes = nullptr;
    std::unique_ptr<uint64_t[]>
        values;  // NOLINT(*-avoid-c-arrays): a vector is three times as big.
};

/// Zeroed memory for many objects, in huge pages if there are enough. It costs only what is used.
Mapping table_memory(size_t bytes);

class ConnectionTable {
public:
    /// Times are kept in 32 bits, which last for eight years.
    using Ticks = std::chrono::duration<int64_t, std::ratio<1, 16>>;

    /// A hit on a side with no treatment touches only this cache line.
    struct alignas(64) Side {
        Tuple tuple;
        Relaxed<uint32_t> last_hit;
        Counter counter;
    };

    /// What becomes of a side's frames, if that is more than the pipe's forward.
    struct Treatment {
        Rewrite own{};
        uint32_t shared = 0;   ///< 1 more than an index of `shared_rewrites`, in place of `own`.
        uint32_t forward = 0;  ///< An index of `forwards`.
    };

    static constexpr uint32_t most_connections = 1U << 28;

    ConnectionTable(uint32_t capacity, const std::array<TupleSource, 2>& sources);

    /// So many more sides can then be reserved without failure.
    void make_room(uint32_t sides);
    /// Gives a side its tuple. Frames hit it only once it is `open`.
    void reserve(uint32_t side, const Tuple& tuple);
    /// The side must be reserved. The result is the open side that already has its tuple, and wins.
    std::optional<uint32_t> open(uint32_t side);
    void treat(uint32_t side, Treatment treatment);
    /// Its tuple and counter stay readable. It does nothing to a side that is not reserved.
    void release(uint32_t side);
    void clear_counts(uint32_t side);

    /// A reserved or open side.
    std::optional<uint32_t> find(const Tuple& tuple) const;

    struct Hit {
        uint32_t side;
        bool treated;
    };
    std::optional<Hit> find(Frame& frame) const;
    /// Returns where the frame goes. With a `trace`, each write is described there.
    const Forward& apply(const Hit& hit, Frame& frame, std::string* trace) const;

    /// Starts fetching what a burst will look up, if the table is too large for the caches.
    void prefetch(std::span<const Bytes> frames, Frame& scratch) const;

    Side& side(uint32_t number) const { return reinterpret_cast<Side*>(sides_.data())[number]; }
    uint32_t ticks_at(Time time) const {
        return static_cast<uint32_t>(std::chrono::floor<Ticks>(time - epoch_).count());
    }
    const Treatment& treatment_of(uint32_t side) const;
    /// Its tuple, its writes and where it sends.
    std::string describe(uint32_t side) const;

    const std::array<TupleSource, 2> sources;
    std::vector<Forward> forwards{1};  ///< The first is the pipe's.
    std::vector<Rewrite> shared_rewrites;

private:
    struct Slot {
        uint32_t hash;
        uint32_t side : 29;
        uint32_t used : 1, open : 1, treated : 1;
    };

    Slot* slots() const { return reinterpret_cast<Slot*>(slots_.data()); }
    template <class Wanted>
    Slot* probe(uint32_t hash, Wanted wanted) const;
    Slot* slot_of(uint32_t side) const;
    void place(Slot slot);
    const Rewrite& rewrite_of(const Treatment& treatment) const;

    const Time epoch_ = Clock::now();
    Mapping sides_;
    Mapping slots_;
    uint32_t mask_;
    uint32_t used_ = 0;
    std::deque<Treatment> treatments_;  ///< By side, as far as any has one.
};

}  // namespace softdpu::net
