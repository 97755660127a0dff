#include "doca/devemu/virtio/fuse_frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace softdpu::virtio {
namespace {

void require_bytes(const Pieces& pieces, uint64_t needed, const char* part, uint32_t opcode) {
    if (pieces.length() >= needed) return;
    throw RingFault(fmt::format("FUSE operation {} needs {} {} bytes, and its chain has {}", opcode,
                                needed, part, pieces.length()));
}

template <class T>
T structure_in(const FuseFrame& frame) {
    T structure;
    std::memcpy(&structure, frame.in.data(), sizeof structure);
    return structure;
}

}  // namespace

void FuseFrame::open(DriverMemory& memory, const Chain& chain) {
    *this = {};
    if (chain.readable.length() < sizeof in_header) {
        throw RingFault(fmt::format("a request of {} bytes is shorter than FUSE's header",
                                    chain.readable.length()));
    }
    chain.readable.read(memory, std::as_writable_bytes(std::span(&in_header, 1)));
}

void FuseFrame::split(DriverMemory& memory, const Chain& chain, FuseShape shape,
                      uint32_t init_flags) {
    const uint32_t opcode = in_header.opcode;
    const Pieces body = chain.readable.after(sizeof in_header);
    const Pieces reply = chain.writable.after(sizeof out_header);
    if (opcode == FUSE_INIT) {  // Its structures have grown with the protocol.
        shape.in = std::clamp<uint32_t>(body.length(), 8, room);
        shape.out = std::clamp<uint32_t>(reply.length(), FUSE_COMPAT_INIT_OUT_SIZE, room);
    }
    if (opcode == FUSE_SETXATTR && (init_flags & FUSE_SETXATTR_EXT) == 0)
        shape.in = FUSE_COMPAT_SETXATTR_IN_SIZE;
    require_bytes(chain.readable, sizeof in_header + shape.in, "readable", opcode);
    body.read(memory, std::span(in).first(shape.in));
    data_in = body.after(shape.in);
    if (!shape.has_reply) return;

    // These two give either a size or the bytes.
    if ((opcode == FUSE_GETXATTR || opcode == FUSE_LISTXATTR) &&
        structure_in<fuse_getxattr_in>(*this).size != 0)
        shape.out = 0;
    require_bytes(chain.writable, sizeof out_header + shape.out, "writable", opcode);
    out_size = shape.out;
    data_out = reply.after(out_size);
}

std::vector<fuse_forget_one> FuseFrame::read_forgotten(DriverMemory& memory, const Chain& chain) {
    constexpr uint32_t most = 65536;
    split(memory, chain, {.in = sizeof(fuse_batch_forget_in)}, 0);
    const uint32_t count = structure_in<fuse_batch_forget_in>(*this).count;
    if (count > std::min<uint64_t>(most, data_in.length() / sizeof(fuse_forget_one))) {
        throw RingFault(
            fmt::format("a BATCH_FORGET counts {} nodes in {} bytes", count, data_in.length()));
    }
    std::vector<fuse_forget_one> nodes(count);
    data_in.read(memory, std::as_writable_bytes(std::span(nodes)));
    return nodes;
}

void FuseFrame::fail(int error) {
    out_header = {sizeof out_header, -error, in_header.unique};
}

void FuseFrame::write_reply(DriverMemory& memory, const Chain& chain) const {
    std::array<std::byte, sizeof out_header + room> bytes{};
    std::memcpy(bytes.data(), &out_header, sizeof out_header);
    std::memcpy(&bytes[sizeof out_header], out.data(), out_size);
    chain.writable.write(memory, std::span(bytes).first(std::min<size_t>(
                                     out_header.len, sizeof out_header + out_size)));
}

}  // namespace softdpu::virtio
