// ESP with AES-GCM, as in RFC 4303 and RFC 4106.
#pragma once

#include <bitset>

#include "doca/flow/crypto/gcm.hpp"
#include "doca/flow/neutral.hpp"

namespace softdpu::doca {

/// Any thread may use one.
class SecurityAssociation {
public:
    explicit SecurityAssociation(uint32_t id) : id_(id) {}

    /// Its numbers start again.
    void configure(const neutral::Association& settings);
    /// Without the key. Nothing until it is configured.
    std::optional<neutral::Association> settings() const;

    /// With `numbers` it gives each packet the next sequence number, or checks it for replay.
    net::Drop encrypt(net::Frame& frame, bool numbers, bool rehearsal);
    net::Drop decrypt(net::Frame& frame, bool numbers, bool rehearsal);

    /// The highest that has been sent or accepted.
    uint64_t number() const;
    /// The program numbers the packets, and has come this far.
    void set_number(uint64_t number);

    std::string describe() const;

private:
    struct Packet {
        uint8_t* header;
        std::span<uint8_t> text, icv;
    };

    std::optional<Packet> packet_in(net::Frame& frame) const;
    uint64_t whole_number(const uint8_t* header) const;
    Gcm::Message message_of(const Packet& packet, uint64_t number,
                            std::array<uint8_t, 12>& associated) const;
    net::ReplaySyndrome judge(uint64_t number) const;
    bool expired(uint64_t number) const;
    void advance_to(uint64_t number);
    void accept(uint64_t number);

    const uint32_t id_;
    mutable SpinLock lock_;
    neutral::Association settings_{};
    std::optional<Gcm> cipher_;
    uint64_t next_ = 0;
    uint64_t highest_ = 0;
    std::bitset<256> seen_;  ///< Bit n is for the number n below the highest.
    uint64_t damaged_ = 0;
    uint64_t replayed_ = 0;
};

class EspStep final : public net::Transform {
public:
    EspStep(std::shared_ptr<SecurityAssociation> association, bool encrypts, bool numbers)
        : association_(std::move(association)), encrypts_(encrypts), numbers_(numbers) {}

    net::Drop apply(net::Frame& frame, bool rehearsal) override;
    std::string describe() const override;

private:
    std::shared_ptr<SecurityAssociation> association_;
    bool encrypts_;
    bool numbers_;
};

}  // namespace softdpu::doca
