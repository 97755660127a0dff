// What processes say to each other over their sockets.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "fabric/local/arena.hpp"

namespace softdpu::fabric {

enum class MessageType : uint8_t {
    hello,       ///< First in each direction, with the sender's files. `value` is its identity.
    ready,       ///< The caller now waits for our pins before it withdraws memory.
    request,     ///< `value` is the offset, in the sender's arena, of work for the receiver to do.
    split_copy,  ///< `value` is the offset of a copy that the receiver may help with.
    call,        ///< Asks the listener `service` for a connection to the queue pair `value`.
    accept,  ///< Answers the call `token` with the queue pair `value`. Unless `service` is 0, the
             ///< caller answers that token in turn once its own end is ready.
    reject,
};

/// What the two ends of a new connection pass to each other, for their service to interpret.
struct PrivateData {
    static constexpr size_t capacity = 196;  ///< As in InfiniBand's reply.

    PrivateData() = default;
    /// Takes no more than fits.
    explicit PrivateData(std::span<const std::byte> given)
        : length(static_cast<uint32_t>(std::min(given.size(), capacity))) {
        std::transform(given.begin(), given.begin() + length, bytes.begin(),
                       std::to_integer<uint8_t>);
    }

    uint32_t length = 0;
    std::array<uint8_t, capacity> bytes{};
};

struct Message {
    static constexpr uint32_t expected_magic = 0x55504453;  // "SDPU"

    uint32_t magic = expected_magic;
    uint16_t version = protocol_version;
    MessageType type = MessageType::hello;
    uint8_t reserved = 0;
    uint64_t value = 0;
    uint64_t token = 0;
    uint64_t service = 0;
    PrivateData private_data;
    std::array<std::byte, 32> parameters{};  ///< Of a connection; only the card can read them.
};

/// Nothing unless `bytes` are exactly one message. Only a hello may be of another version, so
/// that the mismatch can be explained.
std::optional<Message> decode_message(std::span<const std::byte> bytes);

}  // namespace softdpu::fabric
