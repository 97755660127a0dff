// DevX passes the firmware's own commands through. A command and its reply are each a string of
// big-endian bit fields.
#pragma once

#include <vector>

#include "verbs/context.hpp"

namespace softdpu::verbs::devx {

/// Both in bits.
struct Field {
    uint32_t offset;
    uint32_t width;
};

class Mailbox {
public:
    explicit Mailbox(std::vector<std::byte> bytes) : bytes_(std::move(bytes)) {}

    // These refuse a field that lies past the end.
    uint64_t wide(Field field) const {
        check(field);
        uint64_t value = 0;
        for (uint32_t bit = field.offset; bit < field.offset + field.width; ++bit)
            value = value << 1 | (std::to_integer<unsigned>(bytes_[bit / 8]) >> (7 - bit % 8) & 1);
        return value;
    }
    uint32_t operator[](Field field) const { return static_cast<uint32_t>(wide(field)); }
    uint8_t byte(Field field) const { return static_cast<uint8_t>(wide(field)); }

    /// The field must still be 0.
    void set(Field field, uint64_t value) {
        check(field);
        for (uint32_t bit = field.offset + field.width; bit-- != field.offset; value >>= 1)
            bytes_[bit / 8] |= static_cast<std::byte>((value & 1) << (7 - bit % 8));
    }

    device::IpAddress gid(uint32_t offset) const {
        device::IpAddress address{};
        for (uint32_t i = 0; i < address.size(); ++i) address[i] = byte({offset + 8 * i, 8});
        return address;
    }
    void set_gid(uint32_t offset, const device::IpAddress& address) {
        for (uint32_t i = 0; i < address.size(); ++i) set({offset + 8 * i, 8}, address[i]);
    }

    std::span<const std::byte> bytes() const { return bytes_; }

private:
    void check(Field field) const {
        if (field.offset + field.width > 8 * bytes_.size())
            refuse_argument("the command or the room for its reply is too short");
    }

    std::vector<std::byte> bytes_;
};

inline constexpr Field opcode{0, 16};
/// Where a command names its object, and where a reply names a new one.
inline constexpr Field object_number{0x48, 24};

[[noreturn]] inline void refuse_opcode(const Mailbox& command) {
    refuse_unsupported(fmt::format("the DevX command {:#x}", command[opcode]));
}

// In queries.cpp.
void answer_query(const Context& context, const Mailbox& command, Mailbox& reply);

// In queues.cpp.
Object& create_queue(Context& context, const Mailbox& command, Mailbox& reply);
void modify_queue(Context& context, uint32_t handle, const Mailbox& command);
void query_queue(Context& context, uint32_t handle, const Mailbox& command, Mailbox& reply);

}  // namespace softdpu::verbs::devx
