#include "ucx/hmac.hpp"

#include <openssl/sha.h>

#include <algorithm>

namespace softdpu::fabric {
namespace {

Transport::Signature sha256(Bytes first, Bytes second = {}) {
    SHA256_CTX state;
    SHA256_Init(&state);
    SHA256_Update(&state, first.data(), first.size());
    SHA256_Update(&state, second.data(), second.size());
    Transport::Signature digest{};
    SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), &state);
    return digest;
}

}  // namespace

Transport::Signature hmac_sha256(std::string_view secret, Bytes text) {
    using Block = std::array<std::byte, SHA256_CBLOCK>;
    Block key{};
    const Bytes given = std::as_bytes(std::span(secret));
    if (given.size() > key.size()) {
        std::ranges::copy(sha256(given), key.begin());
    } else {
        std::ranges::copy(given, key.begin());
    }
    const auto padded = [&](std::byte pad) {
        Block block = key;
        for (std::byte& byte : block) byte ^= pad;
        return block;
    };
    return sha256(padded(std::byte{0x5c}), sha256(padded(std::byte{0x36}), text));
}

}  // namespace softdpu::fabric
