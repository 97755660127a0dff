// The completion queue entries of an mlx5 card: 64 bytes, big-endian.
#pragma once

#include <array>

#include "device/format/big_endian.hpp"
#include "device/format/mlx5_wqe.hpp"

namespace softdpu::device::mlx5 {

enum class Syndrome : uint8_t {
    none = 0,
    local_length = 1,
    local_operation = 2,
    local_protection = 4,
    flushed = 5,
    bind = 6,
    local_access = 0x11,
    remote_invalid_request = 0x12,
    remote_access = 0x13,
    remote_operation = 0x14,
    retries_exceeded = 0x15,
    receive_retries_exceeded = 0x16,
    remote_aborted = 0x22,
};

struct Cqe {
    enum class Kind : uint8_t {
        request = 0,
        write_immediate = 1,
        send = 2,
        send_immediate = 3,
        send_invalidate = 4,
        resize = 5,  ///< The entries go on in another ring.
        request_error = 13,
        receive_error = 14,
    };

    static constexpr size_t longest_message = 32;
    using Bytes = std::array<std::byte, 64>;

    /// `lap` counts how often the ring has been filled. The last byte hands the entry over.
    Bytes encode(uint32_t lap) const {
        Bytes bytes{};
        store_big(&bytes[24], source);
        store_big(&bytes[32], user_index);
        store_big(&bytes[36], byte_swapped(immediate));
        store_big(&bytes[44], length);
        store_big(&bytes[48], syndrome != Syndrome::none ? static_cast<uint8_t>(syndrome) : time);
        store_big(&bytes[56], static_cast<uint32_t>(opcode) << 24 | queue_pair);
        store_big(&bytes[60], index);
        bytes[63] = static_cast<std::byte>(static_cast<uint32_t>(kind) << 4 | (lap & 1));
        if (!message.empty()) {
            std::memcpy(bytes.data(), message.data(), message.size());
            bytes[63] |= std::byte{4};
        }
        return bytes;
    }

    /// All but the time and a message.
    static Cqe decode(const Bytes& bytes) {
        const auto kind = static_cast<Kind>(bytes[63] >> 4);
        const bool failed = kind == Kind::request_error || kind == Kind::receive_error;
        return {.kind = kind,
                .syndrome = failed ? static_cast<Syndrome>(bytes[55]) : Syndrome::none,
                .opcode = static_cast<Opcode>(bytes[56]),
                .index = load_big<uint16_t>(&bytes[60]),
                .queue_pair = load_big<uint32_t>(&bytes[56]) & 0xff'ffff,
                .user_index = load_big<uint32_t>(&bytes[32]),
                .length = load_big<uint32_t>(&bytes[44]),
                .immediate = byte_swapped(load_big<uint32_t>(&bytes[36])),
                .source = load_big<uint32_t>(&bytes[24])};
    }

    Kind kind = Kind::request;
    Syndrome syndrome = Syndrome::none;
    Opcode opcode = Opcode::nop;  ///< Of a request.
    uint16_t index = 0;           ///< Of the WQE's first block, or of the receive.
    uint32_t queue_pair = 0;
    uint32_t user_index = 0;
    uint32_t length = 0;
    uint32_t immediate = 0;  ///< As it lay in the WQE.
    uint32_t source = 0;     ///< Of a datagram: its queue pair, under 8 bits about its headers.
    uint64_t time = 0;
    std::span<const std::byte> message{};  ///< Up to `longest_message` bytes, in place of `source`.
};

}  // namespace softdpu::device::mlx5
