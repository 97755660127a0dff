// One call of the ioctl: a header and a list of attributes, all in the program's memory.
#pragma once

#include <rdma/rdma_user_ioctl_cmds.h>

#include <span>
#include <vector>

#include "base/bytes.hpp"

namespace softdpu::verbs {

/// Copies the program's bytes, or refuses.
void copy_in(void* into, Range from);
/// Writes as much of `bytes` as `to` takes, and clears the rest of it, or refuses.
void copy_out(Range to, std::span<const std::byte> bytes);

template <class T>
void copy_out(Range to, const T& value) {
    copy_out(to, std::as_bytes(std::span(&value, 1)));
}

class Method {
public:
    explicit Method(uint64_t address);

    bool has(uint16_t attribute) const { return find(attribute) != nullptr; }
    /// A number or a handle, which lies in the attribute itself.
    uint64_t value(uint16_t attribute) const { return required(attribute).data; }
    uint32_t word(uint16_t attribute) const { return static_cast<uint32_t>(value(attribute)); }
    void set_handle(uint16_t attribute, uint64_t handle) const;

    /// Empty if it is absent. Up to 8 bytes lie in the attribute itself.
    std::vector<std::byte> input(uint16_t attribute) const;
    /// It is cleared now, so that no command fails for it after it has had its effect.
    Range output(uint16_t attribute) const;

    uint16_t object;
    uint16_t id;

private:
    const ib_uverbs_attr* find(uint16_t attribute) const;
    const ib_uverbs_attr& required(uint16_t attribute) const;

    uint64_t address_;
    std::vector<ib_uverbs_attr> attributes_;
};

}  // namespace softdpu::verbs
