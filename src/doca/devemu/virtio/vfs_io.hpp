// An IO context: it takes requests from its share of a device's queues, and runs the handlers.
#pragma once

#include <map>

#include "doca/devemu/virtio/vfs_device.hpp"
#include "doca/devemu/virtio/vfs_request.hpp"

namespace softdpu::doca {

class VfsIo final : public Context, private virtio::Dispatcher::Reader {
public:
    using CType = doca_devemu_vfs_io;

    struct FuseHandler {
        virtio::FuseShape shape;
        std::function<void(VfsRequest&)> run;
    };

    VfsIo(const VfsDevice& device, ProgressEngine& engine);
    diag::Subject subject() const override { return handle.subject(); }

    /// This one gets every request whole, so the handlers of single operations get none.
    void on_request(doca_devemu_vfs_io_event_vfs_req_notice_handler_cb_t handler, doca_data data);
    void on_operation(uint32_t opcode, FuseHandler handler);

    /// The request has been completed. Any thread may call it.
    void recycle(VfsRequest& request);

    Handle<CType> handle{this};
    Facet<VfsIo, doca_devemu_virtio_io> as_virtio{*this};

private:
    enum class Event { woken = 1, retired };

    bool on_start() override;
    void on_stopping() override;
    bool busy() const override;
    void on_stopped() override { dispatcher_->remove(); }
    bool on_notice(const device::Completion& notice) override;
    void wake(uint16_t queue) override;

    VfsRequest& open_request(VfsRequest::Origin origin);
    void handle_frame(VfsRequest& request);
    void handle_batch_forget(VfsRequest& batch);

    const std::shared_ptr<virtio::Dispatcher> dispatcher_;
    const VfsSettings settings_ = VfsSettings::current();
    doca_devemu_vfs_io_event_vfs_req_notice_handler_cb_t handler_ = nullptr;
    doca_data handler_data_{};
    std::map<uint32_t, FuseHandler> operations_;

    std::array<std::atomic<bool>, lab::VirtioOffer::max_queues> woken_{};
    bool retiring_ = false;
    std::deque<VfsRequest> requests_;
    mutable std::mutex free_mutex_;
    std::deque<VfsRequest*> free_;
};

}  // namespace softdpu::doca
