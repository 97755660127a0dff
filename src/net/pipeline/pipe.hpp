// A table of entries, each of which matches some frames, changes them, and sends them on.
#pragma once

#include <map>

#include "base/relaxed.hpp"
#include "net/pipeline/actions.hpp"
#include "net/pipeline/miss_watch.hpp"
#include "net/pipeline/rss.hpp"

namespace softdpu::net {

struct Forward {
    enum class To : uint8_t { unset, queues, port, pipe, drop, kernel };

    To to = To::unset;
    uint16_t port = 0;
    uint32_t index = 0;  ///< Of the entry, if `pipe` is reached by index.
    std::shared_ptr<Pipe> pipe;
    std::shared_ptr<const Rss> rss;
};

/// Makes copies of a frame, and may choose where the original goes. It is among the tables.
struct Mirror {
    struct Target {
        std::vector<Action> actions;
        Forward forward;
    };

    uint32_t id = 0;
    std::vector<Target> targets;
    Forward original;
};

struct Test {
    enum class Is : uint8_t { equal, unequal, below, at_most, above, at_least };

    bool passes(Frame& frame) const;

    Bits bits;
    uint64_t mask = UINT64_MAX;
    uint64_t value = 0;
    Is is = Is::equal;
    std::optional<Bits> other{};  ///< Stands in for `value`.
};

struct MaskedField {
    bool operator==(const MaskedField&) const = default;

    Field field;
    uint64_t mask;
};

inline constexpr size_t max_key_fields = 48;

constexpr uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

/// A hit touches only the first cache lines.
struct Entry {
    std::array<uint64_t, 6> key{};  ///< Goes on in `long_key`.
    Counter counter;
    Forward forward;
    std::vector<Action> actions;
    bool ages = false;
    bool mirrored = false;
    Relaxed<Time> last_hit;

    std::shared_ptr<const Mirror> mirror;
    std::vector<uint64_t> long_key;
    std::vector<Test> tests;
    uint64_t rank = 0;  ///< Lower wins, in a list. In a table reached by index, that index.
    uint32_t serial = 0;
    diag::Site origin = 0;  ///< Where the program added it.
    class KeyedTable* table = nullptr;

    /// Where a hit goes. A mirror's own forward comes first, and with neither it is dropped.
    const Forward& onward() const;

    uint64_t key_word(size_t index) const {
        return index < key.size() ? key[index] : long_key[index - key.size()];
    }
    uint64_t& key_word(size_t index) {
        return index < key.size() ? key[index] : long_key[index - key.size()];
    }
};

/// Entries that look at the same bits, hashed by their values there.
class KeyedTable {
public:
    KeyedTable(std::vector<MaskedField> fields, unsigned precedence)
        : fields(std::move(fields)), precedence(precedence) {}

    Entry* find(Frame& frame) const;
    /// `key` holds the masked values of `fields`.
    Entry* find(std::span<const uint64_t> key) const;
    void prefetch(std::span<const Bytes> frames, Frame& scratch) const;
    void insert(Entry& entry);
    void erase(Entry& entry);
    size_t size() const { return size_; }

    const std::vector<MaskedField> fields;
    const unsigned precedence;

private:
    struct Slot {
        uint64_t hash = 0;
        Entry* entry = nullptr;
    };

    using Key = std::array<uint64_t, max_key_fields>;

    /// Fills `key` and its `hash`. False if the frame lacks one of the fields.
    bool read_key(Frame& frame, Key& key, uint64_t& hash) const;
    Entry* probe(const uint64_t* key, uint64_t hash) const;
    uint64_t hash_of(Entry& entry) const;
    void place(Slot slot);

    std::vector<Slot> slots_ = std::vector<Slot>(8);
    size_t size_ = 0;
};

class Pipe {
public:
    enum class Lookup { keyed, listed, indexed, tracked, hashed, random, in_turn, identity, flood };

    /// A forward to a hash pipe may choose among its algorithms, by a `Lookup` as its index.
    Lookup lookup_by(uint32_t index) const {
        return lookup >= Lookup::hashed && index != 0 ? static_cast<Lookup>(index) : lookup;
    }

    /// `index` is the forward's. It is not for a flood or for connections.
    Entry* find(Frame& frame, uint32_t index, bool rehearsal);

    /// Starts fetching what a burst will look up, if the tables are too large for the caches.
    void prefetch(std::span<const Bytes> frames, Frame& scratch) const;

    /// The entry's key holds the values of `fields`. Among keyed tables, the highest precedence
    /// wins.
    void insert_keyed(Entry& entry, const std::vector<MaskedField>& fields, unsigned precedence);
    void insert_listed(Entry& entry);

    /// The index, which is the entry's rank, must be free.
    void insert_indexed(Entry& entry);
    void erase(Entry& entry);

    /// The index that `values` of `hashed_fields` lead to.
    uint32_t hash_index(std::span<const uint64_t> values, Lookup chosen) const;

    const std::vector<std::unique_ptr<KeyedTable>>& keyed_tables() const { return tables_; }
    const std::map<uint64_t, Entry*>& ranked_entries() const { return ranked_; }

    std::string name;
    Lookup lookup = Lookup::keyed;
    bool egress = false;
    uint16_t port = 0;  ///< The id of the port that it belongs to.
    uint32_t capacity = 0;
    std::vector<Test> common;  ///< What every entry requires.
    std::vector<MaskedField> hashed_fields;
    std::shared_ptr<class ConnectionTable> connections;  ///< In place of entries, if `tracked`.
    Forward miss;
    Counter misses;
    size_t size = 0;
    MissWatch watch;
    std::atomic<bool> action_failed{false};  ///< That has been reported.

private:
    Entry* find_ranked(Frame& frame, uint32_t index, bool rehearsal);

    std::vector<std::unique_ptr<KeyedTable>> tables_;
    std::map<uint64_t, Entry*> ranked_;
    std::atomic<uint32_t> turn_{0};
};

std::string describe(const Forward& forward);
std::string describe(const Test& test);
std::string describe(const Mirror& mirror);

/// What the entry matches, does, and where it sends.
std::string describe(const Entry& entry);

}  // namespace softdpu::net
