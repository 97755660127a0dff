// A FUSE handler's parameters say how its operation is framed: those before the out header are the
// request's parts, and those after it the reply's.
#pragma once

#include <tuple>

#include "doca/devemu/virtio/vfs_io.hpp"

namespace softdpu::doca {

/// Gives a handler's arguments, one after the other.
class FuseArguments {
public:
    explicit FuseArguments(VfsRequest& request) : request_(request) {}

    template <class Part>
    static void count(virtio::FuseShape& shape) {
        if constexpr (std::is_same_v<Part, fuse_out_header>) {
            shape.has_reply = true;
        } else if constexpr (!std::is_same_v<Part, doca_buf>) {
            (shape.has_reply ? shape.out : shape.in) += static_cast<uint32_t>(sizeof(Part));
        }
    }

    template <class Part>
    Part* next() {
        virtio::FuseFrame& frame = request_.frame;
        const virtio::FuseShape before = passed_;
        count<Part>(passed_);
        if constexpr (std::is_same_v<Part, fuse_out_header>) {
            return &frame.out_header;
        } else if constexpr (std::is_same_v<Part, doca_buf>) {
            return before.has_reply ? request_.out.head : request_.in.head;
        } else {
            return static_cast<Part*>(
                static_cast<void*>(before.has_reply ? &frame.out[before.out] : frame.in.data()));
        }
    }

private:
    VfsRequest& request_;
    virtio::FuseShape passed_;
};

template <class... Parts>
VfsIo::FuseHandler fuse_handler(void (*handler)(doca_devemu_vfs_fuse_req*, void*, fuse_in_header*,
                                                Parts*...)) {
    non_null(handler, "the handler");
    virtio::FuseShape shape;
    (FuseArguments::count<Parts>(shape), ...);
    return {shape, [handler](VfsRequest& request) {
                FuseArguments arguments(request);
                // The braces make them run in order.
                std::apply(handler,
                           std::tuple{request.hand_out_frame(), request.user_data(),
                                      &request.frame.in_header, arguments.next<Parts>()...});
            }};
}

}  // namespace softdpu::doca
