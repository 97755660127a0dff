// A request of a virtio-fs device, from its IO context's handler until the program completes it.
#pragma once

#include <doca_devemu_vfs_io.h>

#include "doca/common/memory/buf.hpp"
#include "doca/devemu/virtio/facet.hpp"
#include "doca/devemu/virtio/fuse_frame.hpp"
#include "doca/devemu/virtio/session.hpp"

namespace softdpu::doca {

class VfsIo;

class VfsRequest {
public:
    /// A list of buffers over the driver's memory, as it was handed out.
    struct List {
        doca_buf* head = nullptr;
        uint32_t elements = 0;
        uint32_t bytes = 0;
    };

    /// Where a request came from. One that was split off a batch has no chain to give back.
    struct Origin {
        std::shared_ptr<virtio::Session> session;
        uint16_t queue = 0;
        std::optional<virtio::Chain> chain;
        uint64_t id = 0;
    };

    VfsRequest(VfsIo& io, size_t user_data_size) : io(io), user_data_(user_data_size) {}

    /// These make the lists and the handle: over the whole chain, or over the frame's data.
    doca_devemu_vfs_req* hand_out_whole();
    doca_devemu_vfs_fuse_req* hand_out_frame();

    void complete_whole(uint32_t written);
    void complete_frame(doca_error_t status);

    /// Completes a frame that the program never saw.
    void refuse_frame(int error);

    /// It starts as zeroes, and keeps what the program left in it for the next request.
    void* user_data() { return user_data_.empty() ? nullptr : user_data_.data(); }

    VfsIo& io;
    Origin origin;
    virtio::FuseFrame frame;
    bool has_reply = false;
    List in;
    List out;

private:
    List make_list(const virtio::Pieces& pieces);
    void check_reply(doca_error_t status);
    void send_reply();
    void finish(uint32_t written);

    std::vector<std::byte> user_data_;
    BufStore store_{UINT32_MAX};
    std::vector<Buf*> bufs_;
    std::optional<Facet<VfsRequest, doca_devemu_vfs_req>> as_whole_;
    std::optional<Facet<VfsRequest, doca_devemu_vfs_fuse_req>> as_frame_;
};

}  // namespace softdpu::doca
