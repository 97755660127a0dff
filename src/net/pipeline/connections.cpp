#include "net/pipeline/connections.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include "base/bytes.hpp"

namespace softdpu::net {

Tuple Tuple::reversed() const {
    return {destination, source, {ports[1], ports[0]}, zone, protocol, ip6};
}

uint32_t Tuple::hash() const {
    const auto pair = [](uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; };
    uint64_t sum = mix(protocol, pair(source[0], destination[0]));
    for (size_t i = 1; ip6 != 0 && i < source.size(); ++i)
        sum = mix(sum, pair(source[i], destination[i]));
    return static_cast<uint32_t>(
        mix(mix(sum, pair(zone, uint32_t{ports[0]} << 16 | ports[1])), 0) >> 32);
}

std::string describe(const Tuple& tuple) {
    const auto end = [&](const std::array<uint32_t, 4>& address, uint16_t port) {
        std::array<char, INET6_ADDRSTRLEN> text{};
        inet_ntop(tuple.ip6 != 0 ? AF_INET6 : AF_INET, address.data(), text.data(), text.size());
        return fmt::format("{} port {}", text.data(), be16toh(port));
    };
    std::string protocol = fmt::format("protocol {}", tuple.protocol);
    if (tuple.protocol == IPPROTO_TCP) protocol = "TCP";
    if (tuple.protocol == IPPROTO_UDP) protocol = "UDP";
    return fmt::format("{} from {} to {}{}", protocol, end(tuple.source, tuple.ports[0]),
                       end(tuple.destination, tuple.ports[1]),
                       tuple.zone != 0 ? fmt::format(" in zone {:#x}", be32toh(tuple.zone)) : "");
}

namespace {

/// False unless the frame has TCP or UDP there, and is no fragment.
bool read_tuple(const TupleSource& source, Frame& frame, Tuple& tuple) {
    const auto [inner, zone_word, zone_mask] = source;
    const Facts& facts = frame.facts(inner);
    if ((facts.l4 != Facts::tcp && facts.l4 != Facts::udp) || facts.fragmented != 0) return false;
    tuple = {.protocol = facts.l4 == Facts::tcp ? uint16_t{IPPROTO_TCP} : uint16_t{IPPROTO_UDP},
             .ip6 = facts.l3 == Facts::ip6};
    if (tuple.ip6 != 0) {
        const uint8_t* ip = frame.find(inside(Layer::ip6, inner));
        std::memcpy(tuple.source.data(), ip + 8, 16);
        std::memcpy(tuple.destination.data(), ip + 24, 16);
    } else {
        const uint8_t* ip = frame.find(inside(Layer::ip4, inner));
        std::memcpy(tuple.source.data(), ip + 12, 4);
        std::memcpy(tuple.destination.data(), ip + 16, 4);
    }
    std::memcpy(tuple.ports.data(), frame.find(inside(Layer::ports, inner)), 4);
    std::memcpy(&tuple.zone, &frame.meta.words[4 * size_t{zone_word}], 4);
    tuple.zone &= zone_mask;
    return true;
}

}  // namespace

Mapping table_memory(size_t bytes) {
    Mapping memory = Mapping::anonymous(bytes);
    if (bytes >= 4 * MiB) madvise(memory.data(), bytes, MADV_HUGEPAGE);
    return memory;
}

ConnectionTable::ConnectionTable(uint32_t capacity, const std::array<TupleSource, 2>& sources)
    : sources(sources),
      sides_(table_memory(2 * sizeof(Side) * capacity)),
      slots_(table_memory(512 * sizeof(Slot))),
      mask_(511) {}

template <class Wanted>
auto ConnectionTable::probe(uint32_t hash, Wanted wanted) const -> Slot* {
    for (uint32_t at = hash;; ++at) {
        Slot& slot = slots()[at & mask_];
        if (slot.used == 0) return nullptr;
        if (slot.hash == hash && wanted(slot)) return &slot;
    }
}

auto ConnectionTable::slot_of(uint32_t number) const -> Slot* {
    return probe(side(number).tuple.hash(), [&](const Slot& slot) { return slot.side == number; });
}

void ConnectionTable::place(Slot slot) {
    uint32_t at = slot.hash & mask_;
    while (slots()[at].used != 0) at = (at + 1) & mask_;
    slots()[at] = slot;
}

// It starts at a free slot, so that slots with one hash keep their order.
void ConnectionTable::make_room(uint32_t sides) {
    if (2 * (used_ + sides) <= mask_ + 1) return;
    const Mapping old = std::exchange(slots_, table_memory(2 * (size_t{mask_} + 1) * sizeof(Slot)));
    const uint32_t old_mask = std::exchange(mask_, 2 * mask_ + 1);
    const auto* from = reinterpret_cast<const Slot*>(old.data());
    uint32_t first = 0;
    while (from[first].used != 0) ++first;
    for (uint32_t i = 0; i <= old_mask; ++i) {
        if (const Slot& slot = from[(first + i) & old_mask]; slot.used != 0) place(slot);
    }
}

void ConnectionTable::reserve(uint32_t number, const Tuple& tuple) {
    if (side(number).tuple == tuple && slot_of(number) != nullptr) return;
    make_room(1);
    release(number);
    side(number).tuple = tuple;
    place({.hash = tuple.hash(), .side = number & 0x1fffffff, .used = 1});
    ++used_;
}

std::optional<uint32_t> ConnectionTable::open(uint32_t number) {
    Slot* own = slot_of(number);
    own->open = 1;
    std::optional<uint32_t> rival;
    // Every rival is moved ahead of it, and they keep their order.
    probe(own->hash, [&, passed = false](Slot& other) mutable {
        passed |= &other == own;
        if (&other == own || other.open == 0 || sources[other.side % 2] != sources[number % 2] ||
            side(other.side).tuple != side(number).tuple)
            return false;
        if (!rival) rival = uint32_t{other.side};
        if (passed) std::swap(other, *std::exchange(own, &other));
        return false;
    });
    return rival;
}

void ConnectionTable::treat(uint32_t number, Treatment treatment) {
    const bool treated =
        treatment.own.writes != nullptr || treatment.shared != 0 || treatment.forward != 0;
    if (treated && number >= treatments_.size()) treatments_.resize(size_t{number} + 1);
    if (number < treatments_.size()) treatments_[number] = std::move(treatment);
    slot_of(number)->treated = treated;
}

void ConnectionTable::release(uint32_t number) {
    Slot* slot = slot_of(number);
    if (slot == nullptr) return;
    *slot = {};
    --used_;
    for (auto at = static_cast<uint32_t>(slot - slots()) + 1; slots()[at & mask_].used != 0; ++at)
        place(std::exchange(slots()[at & mask_], {}));
    if (number < treatments_.size()) treatments_[number] = {};
}

void ConnectionTable::clear_counts(uint32_t number) {
    side(number).last_hit = 0;
    std::construct_at(&side(number).counter);
}

std::optional<uint32_t> ConnectionTable::find(const Tuple& tuple) const {
    const Slot* slot =
        probe(tuple.hash(), [&](const Slot& other) { return side(other.side).tuple == tuple; });
    return slot != nullptr ? std::optional(uint32_t{slot->side}) : std::nullopt;
}

[[gnu::flatten]] auto ConnectionTable::find(Frame& frame) const -> std::optional<Hit> {
    const bool symmetric = sources[0] == sources[1];
    for (uint32_t direction = 0; direction < (symmetric ? 1U : 2U); ++direction) {
        Tuple tuple;
        if (!read_tuple(sources[direction], frame, tuple)) continue;
        const Slot* slot = probe(tuple.hash(), [&](const Slot& other) {
            return other.open != 0 && (symmetric || other.side % 2 == direction) &&
                   side(other.side).tuple == tuple;
        });
        if (slot != nullptr) return Hit{slot->side, slot->treated != 0};
    }
    return std::nullopt;
}

const Rewrite& ConnectionTable::rewrite_of(const Treatment& treatment) const {
    return treatment.shared != 0 ? shared_rewrites[treatment.shared - 1] : treatment.own;
}

const Forward& ConnectionTable::apply(const Hit& hit, Frame& frame, std::string* trace) const {
    if (!hit.treated) return forwards[0];
    const Treatment& treatment = treatments_[hit.side];
    if (const Rewrite& rewrite = rewrite_of(treatment); rewrite.writes != nullptr)
        net::apply(*rewrite.writes, rewrite.values.get(), frame, trace);
    return forwards[treatment.forward];
}

// The pipes before this one have not run yet, so it guesses that they leave the tuple alone.
[[gnu::flatten]] void ConnectionTable::prefetch(std::span<const Bytes> frames,
                                                Frame& scratch) const {
    constexpr uint32_t fits_the_caches = 16384;
    if (used_ <= fits_the_caches) return;
    std::array<uint32_t, burst_size> hashes;
    size_t count = 0;
    for (const Bytes bytes : frames.first(std::min(frames.size(), hashes.size()))) {
        Tuple tuple;
        scratch.view(bytes);
        if (!read_tuple(sources[0], scratch, tuple)) continue;
        hashes[count] = tuple.hash();
        __builtin_prefetch(&slots()[hashes[count++] & mask_]);
    }
    for (const uint32_t hash : std::span(hashes).first(count)) {
        if (const Slot* slot = probe(hash, [](const Slot& /*any*/) { return true; }))
            __builtin_prefetch(&side(slot->side), 1);
    }
}

auto ConnectionTable::treatment_of(uint32_t number) const -> const Treatment& {
    static const Treatment none;
    return number < treatments_.size() ? treatments_[number] : none;
}

std::string ConnectionTable::describe(uint32_t number) const {
    const Treatment& treatment = treatment_of(number);
    const Rewrite& rewrite = rewrite_of(treatment);
    std::string text = net::describe(side(number).tuple);
    for (size_t i = 0; rewrite.writes != nullptr && i < rewrite.writes->size(); ++i) {
        action::Set write = (*rewrite.writes)[i];
        write.value = rewrite.values[i];
        text += " -> " + net::describe(Action(write));
    }
    return text + " -> " + net::describe(forwards[treatment.forward]);
}

}  // namespace softdpu::net
