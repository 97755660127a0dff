// What an entry does to a frame.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/wait.hpp"
#include "net/pipeline/reformat.hpp"
#include "net/wire/port.hpp"

namespace softdpu::net {

/// The three-colour markers of RFC 2697, 2698 and 4115. Any thread may use one.
class Meter {
public:
    enum class Kind { single_rate, two_rate, two_rate_excess };

    struct Settings {
        Kind kind = Kind::single_rate;
        bool counts_packets = false;
        bool colour_aware = false;
        double rate = 0;
        double burst = 0;
        double second_rate = 0;
        double second_burst = 0;
    };

    Meter() = default;
    explicit Meter(const Settings& settings) { reset(settings); }

    /// Fills the buckets. It is a change to the tables.
    void reset(const Settings& settings);

    /// A rehearsal takes no tokens.
    Colour mark(uint32_t length, Colour before, bool rehearsal);

private:
    struct Buckets {
        Colour mark(const Settings& set, uint32_t length, Colour before);

        double tokens = 0;
        double second_tokens = 0;
        Time filled = Clock::now();
    };

    Settings settings_;
    SpinLock lock_;
    Buckets buckets_;
};

/// Some bits of a field, counted from its least significant.
struct Bits {
    Field field;
    uint8_t offset = 0;
    uint8_t width = 0;

    uint64_t all_ones() const { return UINT64_MAX >> (64 - width); }
    bool read(Frame& frame, uint64_t& value) const {
        const bool present = frame.read(field, value);
        value = value >> offset & all_ones();
        return present;
    }
};

/// Headers to put in front of a frame, or in place of its Ethernet header.
struct Wrapping {
    std::vector<uint8_t> bytes;
    bool keeps_ethernet = true;

    // Where the fields that depend on the payload lie; 0 if there is no such header.
    uint32_t ip = 0;
    uint32_t udp = 0;
    uint32_t gtp = 0;
    uint32_t protocol = 0;    ///< To be set to IPv4 or IPv6, as an IP protocol number.
    uint32_t ether_type = 0;  ///< Likewise, as an EtherType.
};

/// Encrypts or decrypts frames in place, for any thread. Flow's library has the ciphers, so that
/// programs which only send and receive do not load them.
class Transform {
public:
    Transform() = default;
    Transform(const Transform&) = delete;
    virtual ~Transform() = default;

    /// A rehearsal uses up no sequence number, and counts nothing.
    virtual Drop apply(Frame& frame, bool rehearsal) = 0;
    /// Undoes `apply`, for a frame whose `sealed_by` is this.
    virtual void unseal(Frame& /*frame*/) {}
    /// It shows no key.
    virtual std::string describe() const = 0;
};

namespace action {

struct Set {
    Field field;
    uint64_t value;
    uint64_t mask;
};

struct Move {
    Bits to;
    std::optional<Bits> from;
    uint64_t constant = 0;
    bool adds = false;
};

/// An empty header means that the tunnel carries whole frames.
struct Unwrap {
    std::shared_ptr<const std::vector<uint8_t>> ethernet;
};

struct Wrap {
    std::shared_ptr<const Wrapping> wrapping;
};

struct PopVlan {};

struct PushVlan {
    uint32_t tag;
};

struct Count {
    std::shared_ptr<Counter> counter;
    std::optional<uint32_t> shared_id{};
};

struct Police {
    std::shared_ptr<Meter> meter;
    std::optional<uint32_t> shared_id{};  ///< A shared meter only colours; a private one drops red.
};

struct Nat64 {
    bool to_ip6;
};

/// Adds or removes the headers and trailer of ESP or PSP.
struct Reframe {
    std::shared_ptr<const Reformat> reformat;
    bool adds;
};

struct Cipher {
    std::shared_ptr<Transform> transform;
};

}  // namespace action

using Action = std::variant<action::Set, action::Move, action::Unwrap, action::Wrap,
                            action::PopVlan, action::PushVlan, action::Count, action::Police,
                            action::Nat64, action::Reframe, action::Cipher>;

/// With a `trace`, each change is described there, and counters and meters stay as they are.
Drop apply(std::span<const Action> actions, Frame& frame, std::string* trace);

/// The same for writes whose values are kept elsewhere, one for each.
void apply(std::span<const action::Set> writes, const uint64_t* values, Frame& frame,
           std::string* trace);

/// The UDP source port that a tunnel gives a flow.
uint16_t entropy(Frame& frame);

std::string describe(const Action& action);

}  // namespace softdpu::net
