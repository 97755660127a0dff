// PSP, versions 0 and 1, as in Google's PSP Architecture Specification.
#pragma once

#include "doca/flow/crypto/gcm.hpp"
#include "net/pipeline/actions.hpp"

namespace softdpu::doca {

/// Encrypts with a key that the receiver has handed out. Any thread may use one.
class PspSender final : public net::Transform {
public:
    explicit PspSender(uint32_t id) : id_(id) {}
    void configure(net::Bytes key);

    net::Drop apply(net::Frame& frame, bool rehearsal) override;
    void unseal(net::Frame& frame) override;
    std::string describe() const override;

private:
    const uint32_t id_;
    SpinLock lock_;
    std::optional<Gcm> cipher_;
};

/// A port's two master keys. They give each packet's key from its SPI, whose top bit chooses one,
/// so nothing is kept for a session. Any thread may use it.
class PspReceiver final : public net::Transform {
public:
    /// It wipes itself.
    struct Secret {
        Secret() = default;
        Secret(const Secret&) = default;
        Secret& operator=(const Secret&) = default;
        ~Secret();

        std::array<uint8_t, 32> bytes{};
    };

    struct Session {
        uint32_t spi = 0;
        Secret key{};
    };

    PspReceiver();

    /// The older master key is replaced, and new sessions come from there.
    void rotate();
    /// Nothing if the master key has no SPI left.
    std::optional<Session> new_session(size_t key_bytes);

    net::Drop apply(net::Frame& frame, bool rehearsal) override;
    std::string describe() const override;

private:
    /// Deriving a key costs several times as much as decrypting a packet.
    struct Recent {
        uint32_t spi = 0;
        size_t key_bytes = 0;
        std::optional<Gcm> cipher{};
    };

    Secret derive(uint32_t spi, size_t key_bytes) const;
    net::Syndrome decrypt(net::Frame& frame);

    mutable SpinLock lock_;
    std::array<Secret, 2> masters_;
    uint32_t active_ = 0;
    uint32_t last_spi_ = 0;
    std::array<Recent, 256> recent_;
    uint64_t damaged_ = 0;
};

}  // namespace softdpu::doca
