// A FUSE request in a chain: a header, a structure that depends on the operation, and then names
// or data. The reply has the same three parts. The first two of each are copied, and the third
// stays in the driver's memory.
#pragma once

#include <linux/fuse.h>

#include "doca/devemu/virtio/virtqueue.hpp"

namespace softdpu::virtio {

/// The sizes of an operation's two structures.
struct FuseShape {
    uint32_t in = 0;
    uint32_t out = 0;
    bool has_reply = false;
};

struct FuseFrame {
    /// Room for any structure, also as a program's later <linux/fuse.h> has it.
    static constexpr size_t room = 512;

    /// Reads the header.
    void open(DriverMemory& memory, const Chain& chain);

    /// Reads the input structure, and finds the data. `init_flags` are those that INIT agreed.
    void split(DriverMemory& memory, const Chain& chain, FuseShape shape, uint32_t init_flags);

    /// The nodes of a BATCH_FORGET.
    std::vector<fuse_forget_one> read_forgotten(DriverMemory& memory, const Chain& chain);

    /// Makes the reply a header with minus `error`.
    void fail(int error);

    /// Writes the reply's header and structure. Its length must fit the chain.
    void write_reply(DriverMemory& memory, const Chain& chain) const;

    fuse_in_header in_header{};
    alignas(8) std::array<std::byte, room> in{};
    fuse_out_header out_header{};
    alignas(8) std::array<std::byte, room> out{};
    uint32_t out_size = 0;
    Pieces data_in;
    Pieces data_out;
};

}  // namespace softdpu::virtio
