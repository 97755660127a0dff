#include "doca/devemu/virtio/vfs_io.hpp"

#include <cstring>

namespace softdpu::doca {

VfsIo::VfsIo(const VfsDevice& device, ProgressEngine& engine) : dispatcher_(device.dispatcher) {
    connect(engine);
}

void VfsIo::on_request(doca_devemu_vfs_io_event_vfs_req_notice_handler_cb_t handler,
                       doca_data data) {
    require_idle();
    handler_ = non_null(handler, "the handler");
    handler_data_ = data;
}

void VfsIo::on_operation(uint32_t opcode, FuseHandler handler) {
    require_idle();
    operations_[opcode] = std::move(handler);
}

bool VfsIo::on_start() {
    for (std::atomic<bool>& woken : woken_) woken = false;
    dispatcher_->add(*this);
    return true;
}

// It always passes through STOPPING, since programs free it when it leaves that state.
void VfsIo::on_stopping() {
    dispatcher_->retire(*this);
    retiring_ = true;
    queue()->complete(notice(Event::retired));
}

bool VfsIo::busy() const {
    const std::lock_guard lock(free_mutex_);
    return retiring_ || free_.size() != requests_.size();
}

void VfsIo::wake(uint16_t index) {
    if (!woken_.at(index).exchange(true)) queue()->complete(notice(Event::woken, index));
}

bool VfsIo::on_notice(const device::Completion& notice) {
    if (static_cast<Event>(notice.immediate) == Event::retired) {
        retiring_ = false;
        return false;
    }
    const auto index = static_cast<uint16_t>(notice.connection);
    woken_.at(index) = false;
    if (!dispatcher_->is_turn_of(*this, index)) return false;
    std::shared_ptr<virtio::Session> session = dispatcher_->session();
    std::optional<virtio::Chain> chain = session ? session->take(index) : std::nullopt;
    if (!chain) return false;
    wake(index);  // For the next one, after the other queues have had their turn.
    VfsRequest& request = open_request({std::move(session), index, std::move(chain)});
    if (handler_ != nullptr) {
        handler_(request.hand_out_whole(), request.user_data(), handler_data_);
    } else {
        handle_frame(request);
    }
    return true;
}

VfsRequest& VfsIo::open_request(VfsRequest::Origin origin) {
    const std::lock_guard lock(free_mutex_);
    if (free_.empty()) {
        free_.push_back(&requests_.emplace_back(
            *this, std::max(settings_.request_data_size, settings_.fuse_request_data_size)));
    }
    VfsRequest& request = *free_.front();
    free_.pop_front();
    request.origin = std::move(origin);
    request.origin.id = dispatcher_->requests_made++;
    ++dispatcher_->requests_held;
    return request;
}

void VfsIo::recycle(VfsRequest& request) {
    const std::lock_guard lock(free_mutex_);
    free_.push_back(&request);
    --dispatcher_->requests_held;
    if (free_.size() == requests_.size()) reconsider_stop();
}

void VfsIo::handle_frame(VfsRequest& request) {
    virtio::Session& session = *request.origin.session;
    virtio::FuseFrame& frame = request.frame;
    const virtio::Chain& chain = *request.origin.chain;
    const FuseHandler* handler = nullptr;
    const bool sound = session.attempt(request.origin.queue, [&] {
        frame.open(session, chain);
        const auto found = operations_.find(frame.in_header.opcode);
        if (found == operations_.end()) return;
        handler = &found->second;
        frame.split(session, chain, handler->shape, session.init_flags);
    });
    if (!sound) return request.refuse_frame(EIO);
    if (frame.in_header.opcode == FUSE_BATCH_FORGET) return handle_batch_forget(request);
    if (handler == nullptr) return request.refuse_frame(ENOSYS);
    request.has_reply = handler->shape.has_reply;
    handler->run(request);
}

void VfsIo::handle_batch_forget(VfsRequest& batch) {
    const VfsRequest::Origin origin{batch.origin.session, batch.origin.queue};
    const fuse_in_header header = batch.frame.in_header;
    std::vector<fuse_forget_one> nodes;
    origin.session->attempt(origin.queue, [&] {
        nodes = batch.frame.read_forgotten(*origin.session, *batch.origin.chain);
    });
    batch.has_reply = false;
    batch.complete_frame(DOCA_SUCCESS);
    const auto handler = operations_.find(FUSE_FORGET);
    if (handler == operations_.end()) return;
    for (const fuse_forget_one& node : nodes) {
        VfsRequest& request = open_request(origin);
        request.has_reply = false;
        request.frame = {.in_header = header};
        request.frame.in_header.len = sizeof header + sizeof(fuse_forget_in);
        request.frame.in_header.opcode = FUSE_FORGET;
        request.frame.in_header.nodeid = node.nodeid;
        std::memcpy(request.frame.in.data(), &node.nlookup, sizeof node.nlookup);
        handler->second.run(request);
    }
}

}  // namespace softdpu::doca
