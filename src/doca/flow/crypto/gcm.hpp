// AES-GCM, by OpenSSL, on bytes that stay where they are.
#pragma once

#include <memory>

#include "net/pipeline/frame.hpp"

struct evp_cipher_ctx_st;

namespace softdpu::doca {

/// One thread at a time may use it.
class Gcm {
public:
    struct Message {
        std::array<uint8_t, 12> nonce;
        net::Bytes associated;
        std::span<uint8_t> text;
        std::span<uint8_t> icv;
    };

    /// The key has 16 or 32 bytes.
    explicit Gcm(net::Bytes key);

    void seal(const Message& message);
    /// If the ICV is wrong, the text stays encrypted.
    bool open(const Message& message);

private:
    void run(const Message& message, bool encrypts);

    std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)> context_;
};

/// Throws if a call of OpenSSL has failed.
void require_openssl(bool succeeded);

}  // namespace softdpu::doca
