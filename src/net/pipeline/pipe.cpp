#include "net/pipeline/pipe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"

namespace softdpu::net {
namespace {

constexpr uint64_t empty_hash = 1;

}  // namespace

bool Test::passes(Frame& frame) const {
    uint64_t left = 0;
    uint64_t right = value;
    if (!bits.read(frame, left) || (other && !other->read(frame, right))) return false;
    left &= mask;
    switch (is) {
        case Is::equal: return left == right;
        case Is::unequal: return left != right;
        case Is::below: return left < right;
        case Is::at_most: return left <= right;
        case Is::above: return left > right;
        case Is::at_least: break;
    }
    return left >= right;
}

[[gnu::always_inline]] inline bool KeyedTable::read_key(Frame& frame, Key& key,
                                                        uint64_t& hash) const {
    hash = empty_hash;
    uint64_t* word = key.data();
    for (const MaskedField& part : fields) {
        uint64_t value = 0;
        if (!frame.read(part.field, value)) return false;
        hash = mix(hash, *word++ = value & part.mask);
    }
    return true;
}

// In two passes, so that the misses of a whole burst overlap.
void KeyedTable::prefetch(std::span<const Bytes> frames, Frame& scratch) const {
    std::array<uint64_t, 64> hashes;
    const size_t count = std::min(frames.size(), hashes.size());
    const size_t mask = slots_.size() - 1;
    for (size_t i = 0; i < count; ++i) {
        Key key;
        scratch.view(frames[i]);
        read_key(scratch, key, hashes[i]);
        __builtin_prefetch(&slots_[hashes[i] & mask]);
    }
    for (const uint64_t hash : std::span(hashes).first(count)) {
        size_t at = hash & mask;
        while (slots_[at].entry != nullptr && slots_[at].hash != hash) at = (at + 1) & mask;
        if (const Entry* entry = slots_[at].entry) {
            __builtin_prefetch(&entry->key);
            __builtin_prefetch(&entry->forward);
            __builtin_prefetch(&entry->ages);
        }
    }
}

void Pipe::prefetch(std::span<const Bytes> frames, Frame& scratch) const {
    constexpr size_t fits_the_caches = 16384;
    for (const auto& table : tables_) {
        if (table->size() > fits_the_caches) table->prefetch(frames, scratch);
    }
}

[[gnu::always_inline]] inline Entry* KeyedTable::probe(const uint64_t* key, uint64_t hash) const {
    for (size_t at = hash;; ++at) {
        const Slot& slot = slots_[at & (slots_.size() - 1)];
        if (slot.entry == nullptr) return nullptr;
        if (slot.hash != hash) continue;
        __builtin_prefetch(&slot.entry->actions);
        size_t same = 0;
        while (same < fields.size() && slot.entry->key_word(same) == key[same]) ++same;
        if (same == fields.size()) return slot.entry;
    }
}

Entry* KeyedTable::find(Frame& frame) const {
    if (fields.empty()) return slots_[empty_hash].entry;
    Key key;
    uint64_t hash = 0;
    return read_key(frame, key, hash) ? probe(key.data(), hash) : nullptr;
}

Entry* KeyedTable::find(std::span<const uint64_t> key) const {
    uint64_t hash = empty_hash;
    for (const uint64_t word : key) hash = mix(hash, word);
    return probe(key.data(), hash);
}

uint64_t KeyedTable::hash_of(Entry& entry) const {
    uint64_t hash = empty_hash;
    for (size_t i = 0; i < fields.size(); ++i) hash = mix(hash, entry.key_word(i));
    return hash;
}

// Of two entries with one key, the older lies first and so wins.
void KeyedTable::place(Slot slot) {
    for (size_t at = slot.hash;; ++at) {
        Slot& here = slots_[at & (slots_.size() - 1)];
        if (here.entry != nullptr &&
            (here.hash != slot.hash || here.entry->serial < slot.entry->serial))
            continue;
        std::swap(here, slot);
        if (slot.entry == nullptr) return;
    }
}

void KeyedTable::insert(Entry& entry) {
    if (2 * (size_ + 1) > slots_.size()) {
        for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
            if (slot.entry != nullptr) place(slot);
        }
    }
    place({hash_of(entry), &entry});
    entry.table = this;
    ++size_;
}

void KeyedTable::erase(Entry& entry) {
    const size_t mask = slots_.size() - 1;
    size_t at = hash_of(entry) & mask;
    while (slots_[at].entry != &entry) at = (at + 1) & mask;
    slots_[at] = {};
    for (at = (at + 1) & mask; slots_[at].entry != nullptr; at = (at + 1) & mask)
        place(std::exchange(slots_[at], {}));
    --size_;
}

[[gnu::flatten]] Entry* Pipe::find(Frame& frame, uint32_t index, bool rehearsal) {
    if (size == 0) return nullptr;
    for (const Test& test : common) {
        if (!test.passes(frame)) return nullptr;
    }
    if (lookup == Lookup::keyed) {
        for (const auto& table : tables_) {
            if (Entry* entry = table->find(frame)) return entry;
        }
        return nullptr;
    }
    return find_ranked(frame, index, rehearsal);
}

[[gnu::noinline]] Entry* Pipe::find_ranked(Frame& frame, uint32_t index, bool rehearsal) {
    if (lookup == Lookup::listed) {
        const auto passes = [&](const Test& test) { return test.passes(frame); };
        for (const auto& [rank, entry] : ranked_) {
            if (std::all_of(entry->tests.begin(), entry->tests.end(), passes)) return entry;
        }
        return nullptr;
    }
    const Lookup chosen = lookup_by(index);
    if (chosen == Lookup::random)
        index = static_cast<uint32_t>(load(frame.meta.random.data(), 2) % capacity);
    if (chosen == Lookup::in_turn) index = (rehearsal ? turn_.load() : turn_++) % capacity;
    if (chosen == Lookup::hashed || chosen == Lookup::identity) {
        std::array<uint64_t, max_key_fields> values{};
        for (size_t i = 0; i < hashed_fields.size(); ++i)
            frame.read(hashed_fields[i].field, values[i]);
        index = hash_index(values, chosen);
    }
    const auto found = ranked_.find(index);
    return found != ranked_.end() ? found->second : nullptr;
}

uint32_t Pipe::hash_index(std::span<const uint64_t> values, Lookup chosen) const {
    if (chosen == Lookup::identity && !hashed_fields.empty())
        return static_cast<uint32_t>((values[0] & hashed_fields[0].mask) % capacity);
    uint64_t hash = 1;
    for (size_t i = 0; i < hashed_fields.size(); ++i)
        hash = mix(hash, values[i] & hashed_fields[i].mask);
    return static_cast<uint32_t>((mix(hash, 0) >> 32) % capacity);
}

void Pipe::insert_keyed(Entry& entry, const std::vector<MaskedField>& fields, unsigned precedence) {
    auto table = std::find_if(tables_.begin(), tables_.end(),
                              [&](const auto& other) { return other->fields == fields; });
    if (table == tables_.end()) {
        const auto place = std::find_if(tables_.begin(), tables_.end(), [&](const auto& other) {
            return other->precedence < precedence;
        });
        table = tables_.insert(place, std::make_unique<KeyedTable>(fields, precedence));
    }
    (*table)->insert(entry);
    ++size;
}

void Pipe::insert_listed(Entry& entry) {
    entry.rank = entry.rank << 32 | entry.serial;
    insert_indexed(entry);
}

void Pipe::insert_indexed(Entry& entry) {
    ranked_.emplace(entry.rank, &entry);
    ++size;
}

void Pipe::erase(Entry& entry) {
    --size;
    if (entry.table == nullptr) {
        ranked_.erase(entry.rank);
        return;
    }
    std::exchange(entry.table, nullptr)->erase(entry);
    std::erase_if(tables_, [](const auto& table) { return table->size() == 0; });
}

std::string describe(const Forward& forward) {
    switch (forward.to) {
        case Forward::To::queues:
            return fmt::format("queue {}", fmt::join(forward.rss->queues, ","));
        case Forward::To::port: return fmt::format("port {}", forward.port);
        case Forward::To::pipe:
            return "pipe " + printable(forward.pipe->name) +
                   (forward.pipe->lookup == Pipe::Lookup::indexed
                        ? fmt::format("[{}]", forward.index)
                        : "");
        case Forward::To::drop: return "drop";
        case Forward::To::kernel: return "kernel";
        case Forward::To::unset: break;
    }
    return "default";
}

std::string describe(const Test& test) {
    static constexpr std::array signs{"=", "!=", "<", "<=", ">", ">="};
    const Field& field = test.bits.field;
    if (test.mask == 0) return fmt::format("has {}", field.name);
    const bool address =
        (field.layer == Layer::ip4 || field.layer == inside(Layer::ip4, true)) && field.size == 4;
    const auto text = [&](uint64_t value) {
        if (address)
            return fmt::format("{}.{}.{}.{}", value >> 24, value >> 16 & 255, value >> 8 & 255,
                               value & 255);
        return field.size > 2 ? fmt::format("{:#x}", value) : std::to_string(value);
    };
    const uint64_t mask = test.mask & test.bits.all_ones();
    return fmt::format("{}{}{}{}", field.name, signs.at(static_cast<size_t>(test.is)),
                       test.other ? test.other->field.name : text(test.value),
                       mask != test.bits.all_ones() ? "/" + text(mask) : "");
}

std::string describe(const Mirror& mirror) {
    std::vector<std::string> copies;
    for (const Mirror::Target& target : mirror.targets)
        copies.push_back(describe(target.forward) + (target.actions.empty() ? "" : " in a tunnel"));
    return fmt::format("mirror {} (copies to {})", mirror.id,
                       copies.empty() ? "nowhere" : fmt::format("{}", fmt::join(copies, "; ")));
}

const Forward& Entry::onward() const {
    static const Forward nowhere{Forward::To::drop};
    if (!mirrored) return forward;
    if (mirror->original.to != Forward::To::unset) return mirror->original;
    return forward.to != Forward::To::unset ? forward : nowhere;
}

std::string describe(const Entry& entry) {
    std::vector<std::string> parts;
    for (size_t i = 0; entry.table != nullptr && i < entry.table->fields.size(); ++i) {
        const MaskedField& key = entry.table->fields[i];
        parts.push_back(
            describe(Test{{key.field, 0, key.field.bits}, key.mask, entry.key_word(i)}));
    }
    for (const Test& test : entry.tests) parts.push_back(describe(test));
    if (parts.empty()) parts.emplace_back("any");
    for (const Action& action : entry.actions) parts.push_back("-> " + describe(action));
    if (entry.mirrored) parts.push_back("-> " + describe(*entry.mirror));
    return fmt::format("{} -> {}", fmt::join(parts, " "), describe(entry.onward()));
}

}  // namespace softdpu::net
