#include "doca/devemu/virtio/vfs_request.hpp"

#include <cstring>

#include "diag/rules/pci.hpp"
#include "doca/devemu/virtio/vfs_io.hpp"

namespace softdpu::doca {

VfsRequest::List VfsRequest::make_list(const virtio::Pieces& pieces) {
    Buf* head = nullptr;
    for (const Range& range : pieces.ranges()) {
        Buf& buf = store_.take(nullptr);
        buf.view = {range, range, nullptr, origin.session->key(), origin.session->devices(), true};
        if (head != nullptr) head->chain(*bufs_.back(), buf);
        if (head == nullptr) head = &buf;
        bufs_.push_back(&buf);
    }
    return {head != nullptr ? head->handle.get() : nullptr,
            static_cast<uint32_t>(pieces.ranges().size()), pieces.length()};
}

doca_devemu_vfs_req* VfsRequest::hand_out_whole() {
    in = make_list(origin.chain->readable);
    out = make_list(origin.chain->writable);
    return as_whole_.emplace(*this).handle.get();
}

doca_devemu_vfs_fuse_req* VfsRequest::hand_out_frame() {
    in = make_list(frame.data_in);
    out = make_list(frame.data_out);
    return as_frame_.emplace(*this).handle.get();
}

void VfsRequest::complete_whole(uint32_t written) {
    if (written > out.bytes) {
        diag::report({diag::virtio_reply_invalid,
                      fmt::format("the request is completed with {} bytes, and has room for {}",
                                  written, out.bytes),
                      diag::current_call.site, io.subject()});
    }
    finish(std::min(written, out.bytes));
}

void VfsRequest::check_reply(doca_error_t status) {
    const fuse_out_header& header = frame.out_header;
    // Programs pass a failure here, and its errno in the header.
    if (status != DOCA_SUCCESS || header.error != 0)
        return frame.fail(header.error < 0 && header.error > -512 ? -header.error : EIO);
    const uint32_t room = origin.chain->writable.length();
    if (frame.in_header.opcode == FUSE_INIT) {
        fuse_init_in asked{};
        fuse_init_out granted{};
        std::memcpy(&asked, frame.in.data(), sizeof asked);
        std::memcpy(&granted, frame.out.data(), sizeof granted);
        origin.session->init_flags = asked.flags & granted.flags;
        frame.out_header.len = std::min(header.len, room);  // An older driver takes less of it.
    }
    if (header.len >= sizeof header && header.len <= room) return;
    diag::report(
        {diag::virtio_reply_invalid,
         fmt::format("the reply to FUSE operation {} has len {}, which is not from {} to {}",
                     frame.in_header.opcode, header.len, sizeof header, room),
         diag::current_call.site, io.subject()});
    frame.fail(EIO);
}

void VfsRequest::complete_frame(doca_error_t status) {
    if (!has_reply) return finish(0);
    check_reply(status);
    send_reply();
}

void VfsRequest::refuse_frame(int error) {
    if (!origin.chain || origin.chain->writable.length() < sizeof frame.out_header)
        return finish(0);
    frame.fail(error);
    send_reply();
}

void VfsRequest::send_reply() {
    virtio::Session& session = *origin.session;
    const bool sent =
        session.attempt(origin.queue, [&] { frame.write_reply(session, *origin.chain); });
    finish(sent ? frame.out_header.len : 0);
}

void VfsRequest::finish(uint32_t written) {
    // The program may have taken the lists apart.
    for (Buf* buf : bufs_) {
        while (buf->references() != 0 && buf->is_head()) buf->drop_reference();
    }
    bufs_.clear();
    as_whole_.reset();
    as_frame_.reset();
    const Origin from = std::exchange(origin, {});
    if (from.chain) from.session->give_back(from.queue, from.chain->head, written);
    io.recycle(*this);
}

}  // namespace softdpu::doca
