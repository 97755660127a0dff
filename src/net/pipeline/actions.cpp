#include "net/pipeline/actions.hpp"

#include <fmt/format.h>
#include <netinet/in.h>

#include "net/pipeline/rss.hpp"

namespace softdpu::net {
namespace {

class Applier {
public:
    Applier(Frame& frame, bool dry) : frame_(frame), dry_(dry) {}

    // As on the card, a write to a header that the frame lacks does nothing.
    Drop operator()(const action::Set& set) {
        if (uint64_t old = 0; frame_.read(set.field, old))
            write(set.field, (old & ~set.mask) | (set.value & set.mask));
        return Drop::none;
    }

    Drop operator()(const action::Move& move) {
        uint64_t value = move.constant;
        uint64_t old = 0;
        if ((move.from && !move.from->read(frame_, value)) || !frame_.read(move.to.field, old))
            return Drop::none;
        const uint64_t mask = move.to.all_ones() << move.to.offset;
        value = value << move.to.offset & mask;
        write(move.to.field, move.adds ? old + value : (old & ~mask) | value);
        return Drop::none;
    }

    Drop operator()(const action::Unwrap& unwrap) {
        repair();
        const uint32_t payload = frame_.tunnel_payload();
        if (payload == 0 || !frame_.splice(0, payload, *unwrap.ethernet))
            return Drop::action_failed;
        if (!unwrap.ethernet->empty())
            fill_ether_type(static_cast<uint32_t>(unwrap.ethernet->size()) - 2,
                            unwrap.ethernet->size());
        return Drop::none;
    }

    /// A tunnel's ECN bits are those of the packet inside, as in RFC 6040.
    uint8_t congestion_bits() {
        if (const uint8_t* ip = frame_.find(Layer::ip4)) return ip[1] & 3;
        const uint8_t* ip = frame_.find(Layer::ip6);
        return ip != nullptr ? ip[1] >> 4 & 3 : 0;
    }

    Drop operator()(const action::Wrap& wrap) {
        repair();
        const Wrapping& with = *wrap.wrapping;
        const uint16_t source_port = entropy(frame_);
        const uint8_t congestion = congestion_bits();
        const uint8_t* type = frame_.find(Layer::ether_type);
        const uint32_t removed = with.keeps_ethernet || type == nullptr
                                     ? 0
                                     : static_cast<uint32_t>(type + 2 - frame_.data());
        if (with.bytes.empty() || removed == frame_.length() ||
            !frame_.splice(0, removed, with.bytes))
            return Drop::action_failed;
        uint8_t* bytes = frame_.edit();
        const uint32_t length = frame_.length();
        const bool ip6 = bytes[with.ip] >> 4 == 6;
        store(bytes + with.ip + (ip6 ? 4 : 2), 2, length - with.ip - (ip6 ? 40 : 0));
        uint8_t& traffic_class = bytes[with.ip + 1];
        traffic_class =
            ip6 ? (traffic_class & ~0x30) | congestion << 4 : (traffic_class & ~3) | congestion;
        if (with.gtp != 0) store(bytes + with.gtp + 2, 2, length - with.gtp - 8);
        if (with.protocol != 0)
            bytes[with.protocol] = bytes[with.bytes.size()] >> 4 == 6 ? IPPROTO_IPV6 : IPPROTO_IPIP;
        if (with.ether_type != 0) fill_ether_type(with.ether_type, with.bytes.size());
        if (with.udp != 0) {
            store(bytes + with.udp + 4, 2, length - with.udp);
            if (load(bytes + with.udp, 2) == 0) store(bytes + with.udp, 2, source_port);
        }
        frame_.fill_checksums(true, false);  // A card leaves UDP's 0, even over IPv6.
        return Drop::none;
    }

    Drop operator()(const action::PopVlan& /*pop*/) {
        if (frame_.find(Layer::vlan0) != nullptr) frame_.splice(12, 4, {});
        return Drop::none;
    }

    Drop operator()(const action::PushVlan& push) {
        std::array<uint8_t, 4> tag{};
        store(tag.data(), 4, push.tag);
        return frame_.splice(12, 0, tag) ? Drop::none : Drop::action_failed;
    }

    Drop operator()(const action::Count& count) const {
        if (!dry_) count.counter->add(1, frame_.length());
        return Drop::none;
    }

    Drop operator()(const action::Police& police) const {
        frame_.meta.colour = police.meter->mark(frame_.length(), frame_.meta.colour, dry_);
        return !police.shared_id && frame_.meta.colour == Colour::red ? Drop::red : Drop::none;
    }

    Drop operator()(const action::Nat64& nat) {
        repair();
        const bool done = nat.to_ip6 ? translate_to_ip6(frame_) : translate_to_ip4(frame_);
        return done ? Drop::none : Drop::malformed;
    }

    Drop operator()(const action::Reframe& reframe) {
        repair();
        const Reformat& with = *reframe.reformat;
        const bool done = reframe.adds ? with.add_to(frame_) : with.remove_from(frame_);
        return done ? Drop::none : Drop::malformed;
    }

    Drop operator()(const action::Cipher& cipher) {
        repair();
        return cipher.transform->apply(frame_, dry_);
    }

    void repair() {
        if (std::exchange(rewritten_, false)) frame_.fill_checksums(true, true, true);
    }

    /// A write has left the frame in the clear, so it must not leave.
    bool unsealed() const { return unsealed_; }

private:
    void write(const Field& field, uint64_t value) {
        // Programs set PSP's sampling bit after they have encrypted, and the ICV must cover it.
        Transform* seal = field.layer == Layer::psp ? frame_.sealed_by : nullptr;
        if (seal != nullptr) seal->unseal(frame_);
        frame_.write(field, value);
        if (seal != nullptr) unsealed_ |= seal->apply(frame_, dry_) != Drop::none;
        rewritten_ |= field.layer > Layer::ether_type && field.layer != Layer::meta;
    }

    void fill_ether_type(uint32_t field, size_t payload) {
        if (load(frame_.data() + field, 2) == 0)
            store(frame_.edit() + field, 2, frame_.data()[payload] >> 4 == 6 ? 0x86dd : 0x0800);
    }

    Frame& frame_;
    bool dry_;
    bool rewritten_ = false;
    bool unsealed_ = false;
};

struct Describer {
    std::string operator()(const action::Set& set) const {
        return fmt::format("set {} = {:#x}{}", set.field.name, set.value & set.mask,
                           set.mask != set.field.all_ones() ? fmt::format("/{:#x}", set.mask) : "");
    }
    std::string operator()(const action::Move& move) const {
        return fmt::format("{} {} to {}", move.adds ? "add" : "copy",
                           move.from ? move.from->field.name : fmt::format("{:#x}", move.constant),
                           move.to.field.name);
    }
    std::string operator()(const action::Unwrap& /*unwrap*/) const { return "decapsulate"; }
    std::string operator()(const action::Wrap& wrap) const {
        return fmt::format("encapsulate in {} bytes", wrap.wrapping->bytes.size());
    }
    std::string operator()(const action::PopVlan& /*pop*/) const { return "pop VLAN"; }
    std::string operator()(const action::PushVlan& push) const {
        return fmt::format("push VLAN {}", push.tag & 0xfff);
    }
    std::string operator()(const action::Count& count) const {
        return fmt::format(
            "{} (at {})",
            count.shared_id ? fmt::format("shared counter {}", *count.shared_id) : "counter",
            count.counter->packets());
    }
    std::string operator()(const action::Police& police) const {
        return police.shared_id ? fmt::format("shared meter {}", *police.shared_id) : "meter";
    }
    std::string operator()(const action::Nat64& nat) const {
        return nat.to_ip6 ? "translate IPv4 to IPv6" : "translate IPv6 to IPv4";
    }
    std::string operator()(const action::Reframe& reframe) const {
        static constexpr std::array names{"ESP", "ESP in UDP", "PSP", "non-ESP marker"};
        const Reformat& with = *reframe.reformat;
        return fmt::format("{} {}{}", reframe.adds ? "add" : "remove",
                           names.at(static_cast<size_t>(with.protocol)),
                           with.tunnel ? " tunnel" : "");
    }
    std::string operator()(const action::Cipher& cipher) const {
        return cipher.transform->describe();
    }
};

std::string syndromes_of(const Meta& meta) {
    static constexpr std::array faults{"", ": bad ICV", ": bad trailer"};
    static constexpr std::array replays{"", ": replayed", ": behind the window",
                                        ": past its lifetime"};
    const auto text = [](const auto& words, auto syndrome) {
        const auto index = static_cast<size_t>(syndrome);
        return std::string(index < words.size() ? words[index] : "");
    };
    return text(faults, meta.ipsec) + text(faults, meta.psp) + text(replays, meta.replay);
}

/// For an action that has just been applied to `frame`.
std::string trace_line(const Action& action, const Frame& frame) {
    static constexpr std::array colours{": red", ": yellow", ": green"};
    if (std::holds_alternative<action::Cipher>(action))
        return fmt::format("      {}{}\n", describe(action), syndromes_of(frame.meta));
    const bool meters = std::holds_alternative<action::Police>(action);
    return fmt::format("      {}{}\n", describe(action),
                       meters ? colours.at(static_cast<size_t>(frame.meta.colour)) : "");
}

}  // namespace

void Meter::reset(const Settings& settings) {
    settings_ = settings;
    buckets_ = {settings.burst, settings.second_burst};
}

Colour Meter::mark(uint32_t length, Colour before, bool rehearsal) {
    const std::lock_guard lock(lock_);
    Buckets copy = buckets_;
    return (rehearsal ? copy : buckets_).mark(settings_, length, before);
}

Colour Meter::Buckets::mark(const Settings& set, uint32_t length, Colour before) {
    const Time now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - std::exchange(filled, now)).count();
    tokens += seconds * set.rate;
    const double overflow = set.kind == Kind::single_rate ? std::max(0.0, tokens - set.burst) : 0;
    tokens = std::min(tokens, set.burst);
    second_tokens =
        std::min(second_tokens + overflow + seconds * set.second_rate, set.second_burst);

    const double cost = set.counts_packets ? 1 : length;
    const Colour best = set.colour_aware ? before : Colour::green;
    const auto take = [&](double& bucket) { return bucket >= cost && (bucket -= cost, true); };
    if (best == Colour::red) return best;
    if (set.kind == Kind::two_rate) {
        if (!take(second_tokens)) return Colour::red;
        return best == Colour::green && take(tokens) ? Colour::green : Colour::yellow;
    }
    if (best == Colour::green && take(tokens)) return Colour::green;
    return take(second_tokens) ? Colour::yellow : Colour::red;
}

uint16_t entropy(Frame& frame) {
    static const Rss five_tuple;
    const uint32_t hash = five_tuple.hash(frame);
    return static_cast<uint16_t>(0xc000 | (hash ^ hash >> 16));
}

Drop apply(std::span<const Action> actions, Frame& frame, std::string* trace) {
    Applier applier(frame, trace != nullptr);
    for (const Action& action : actions) {
        const Drop drop = std::visit(applier, action);
        if (trace != nullptr) *trace += trace_line(action, frame);
        if (drop != Drop::none) return drop;
    }
    applier.repair();
    return applier.unsealed() ? Drop::malformed : Drop::none;
}

void apply(std::span<const action::Set> writes, const uint64_t* values, Frame& frame,
           std::string* trace) {
    Applier applier(frame, trace != nullptr);
    for (action::Set write : writes) {
        write.value = *values++;
        applier(write);
        if (trace != nullptr) *trace += trace_line(write, frame);
    }
    applier.repair();
}

std::string describe(const Action& action) {
    return std::visit(Describer{}, action);
}

}  // namespace softdpu::net
