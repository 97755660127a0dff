#include "doca/eth/send_tasks.hpp"

#include "doca/common/object/entry.hpp"
#include "doca/eth/send_queue.hpp"

namespace softdpu::doca {

SendQueue& Sending::queue() const {
    return static_cast<SendQueue&>(context());
}

RequestBuilder Sending::begin(const Submission& submission) {
    frames_.clear();
    segments_.clear();
    headers_.clear();
    return {*this, submission, queue().device, device::Op::frames};
}

uint16_t Sending::add_headers(RequestBuilder& builder, const doca_gather_list* list,
                              const Buf& payload) {
    const uint16_t most = queue().config().header_bytes;
    size_t length = 0;
    for (const doca_gather_list* part = list; part != nullptr; part = part->next) {
        if (part->len > most - length) {
            builder.refuse(diag::limit_exceeded,
                           fmt::format("the headers are longer than the queue's {} bytes", most),
                           payload.handle.subject());
            break;
        }
        const auto* bytes = static_cast<const uint8_t*>(non_null(part->addr, "a header's address"));
        headers_.insert(headers_.end(), bytes, bytes + part->len);
        length += part->len;
    }
    return static_cast<uint16_t>(length);
}

void Sending::add(RequestBuilder& builder, const FrameToSend& frame, bool large) {
    const Buf& head = live<Buf>(frame.packet).held();
    const auto refuse = [&](const diag::Rule& rule, const std::string& why) {
        builder.refuse(rule, why, head.handle.subject());
    };
    if (const uint32_t most = queue().config().list_length; head.next() != nullptr) {
        size_t count = 0;
        for (const Buf* buf = &head; buf != nullptr; buf = buf->next()) ++count;
        if (count > most)
            return refuse(
                diag::argument_invalid,
                fmt::format("the buffer list has {} elements, and the limit is {}", count, most));
    }
    net::OutgoingFrame& outgoing = frames_.emplace_back();
    uint64_t length = 0;
    outgoing.segments = 0;
    for (const Buf* buf = &head; buf != nullptr; buf = buf->next()) {
        if (buf->view.data.length == 0) continue;
        const auto [address, size, key] = builder.segment_of(*buf, buf->view.data, {}, false);
        device::Segment& segment = segments_.emplace_back();
        segment.address = address;  // One by one: a copy of the whole waits for these stores.
        segment.length = size;
        segment.key = key;
        length += std::min(size, GiB);
        ++outgoing.segments;
    }
    if (large) outgoing.header_bytes = add_headers(builder, frame.headers, head);
    if (length == 0) return refuse(diag::buf_empty_source, "the packet has no data");
    if (const uint64_t most = large ? eth_limits::message_bytes : net::max_frame; length > most) {
        return refuse(diag::limit_exceeded,
                      fmt::format("the packet has {} bytes, and the limit is {}", length, most));
    }
    if (large) outgoing.mss = checked_mss(frame.mss);
    outgoing.length = static_cast<uint32_t>(length);
    outgoing.metadata = frame.metadata;
    set_offloads(outgoing, frame.offloads);
    builder.request.length += length;
}

doca_error_t Sending::post_frames(RequestBuilder& builder, size_t count) {
    builder.request.sources = builder.refused() ? 0 : static_cast<uint16_t>(segments_.size());
    builder.request.slots = static_cast<uint8_t>(count);
    return queue().work_queue().post({builder.request, segments_.data()}, true) ? DOCA_SUCCESS
                                                                                : DOCA_ERROR_FULL;
}

device::Status Sending::execute(const device::WorkView& work) const {
    return net::transmit(queue().port(), work, frames_, headers_) == frames_.size()
               ? device::Status::ok
               : device::Status::refused;
}

SendBatch& SendBatch::of(const doca_task_batch* batch) {
    auto* own = dynamic_cast<SendBatch*>(&live<TaskBatch>(batch).first());
    if (own == nullptr) refuse_argument("the batch is not of a send queue");
    return *own;
}

doca_error_t SendBatch::post(const Submission& submission) {
    RequestBuilder builder = begin({.validate = submission.validate});
    for (size_t i = 0; i < arguments.count && !builder.refused(); ++i)
        add(builder, {packets[i], headers[i], metadata[i], mss[i], offloads[i]}, arguments.large);
    return post_frames(builder, arguments.count);
}

template <class Callback>
void SendBatches<Callback>::configure(doca_task_batch_max_tasks_number size, uint16_t count,
                                      Callback succeeded, Callback failed) {
    constexpr auto unused = [](doca_eth_txq_batch*, doca_data, doca_data) {};
    check_range(size, 0, DOCA_TASK_BATCH_MAX_TASKS_NUMBER_128, "the size of a batch");
    non_null(succeeded, "the completion callback");
    non_null(failed, "the error callback");
    pool.configure(unused, unused, count);
    size_ = size;
    succeeded_ = succeeded;
    failed_ = failed;
}

template <class Callback>
SendBatch* SendBatches<Callback>::allocate(uint16_t count, doca_data user_data,
                                           doca_task_batch*& result) {
    constexpr bool large =
        std::is_same_v<Callback, doca_eth_txq_task_batch_lso_send_completion_cb_t>;
    check_range(count, 1, 16U << size_, "the number of frames");
    doca_eth_txq_batch* name = nullptr;
    if (pool.allocate({count, large}, {}, name) != DOCA_SUCCESS) return nullptr;
    SendBatch& task = live<SendBatchTask>(name);
    const FrameToSend fresh = task.queue().fresh_frame(nullptr, nullptr);
    std::fill_n(task.packets.begin(), count, nullptr);
    std::fill_n(task.metadata.begin(), count, 0);
    std::fill_n(task.mss.begin(), count, fresh.mss);
    std::fill_n(task.offloads.begin(), count, fresh.offloads);
    TaskBatch& batch = create<TaskBatch>(&result, task, count, [this, &task](TaskBatch& ended) {
        std::fill_n(task.statuses.begin(), ended.size(), ended.status());
        const Callback callback = ended.status() == DOCA_SUCCESS ? succeeded_ : failed_;
        if constexpr (large) {
            callback(ended.handle.get(), ended.size(), context_.user_data, ended.user_data,
                     task.task_data.data(), task.packets.data(), task.headers.data(),
                     task.statuses.data());
        } else {
            callback(ended.handle.get(), ended.size(), context_.user_data, ended.user_data,
                     task.task_data.data(), task.packets.data(), task.statuses.data());
        }
    });
    batch.user_data = user_data;
    return &task;
}

template class SendBatches<doca_eth_txq_task_batch_send_completion_cb_t>;
template class SendBatches<doca_eth_txq_task_batch_lso_send_completion_cb_t>;

}  // namespace softdpu::doca
