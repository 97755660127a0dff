#include "fabric/local/message.hpp"

#include <cstring>

namespace softdpu::fabric {

std::optional<Message> decode_message(std::span<const std::byte> bytes) {
    Message message;
    if (bytes.size() < offsetof(Message, token) || bytes.size() > sizeof message)
        return std::nullopt;
    std::memcpy(static_cast<void*>(&message), bytes.data(), bytes.size());
    if (message.version == protocol_version && bytes.size() != sizeof message) return std::nullopt;
    if (message.magic != Message::expected_magic || message.type > MessageType::reject ||
        message.private_data.length > PrivateData::capacity) {
        return std::nullopt;
    }
    if (message.type != MessageType::hello && message.version != protocol_version) {
        return std::nullopt;
    }
    return message;
}

}  // namespace softdpu::fabric
