#include "doca/eth/send_tasks.hpp"

#include "device/observe/explain.hpp"
#include "doca/common/object/entry.hpp"
#include "doca/eth/send_queue.hpp"
#include "net/pipeline/segmentation.hpp"
#include "net/wire/keyed_memory.hpp"

namespace softdpu::doca {

SendQueue& Sending::queue() const {
    return static_cast<SendQueue&>(context());
}

void Sending::clear() {
    frames_.clear();
    segments_.clear();
    headers_.clear();
}

bool Sending::add(const FrameToSend& frame, bool large, const Submission& submission) {
    const SendQueue::Config& config = queue().config();
    const Buf& head = live<Buf>(frame.packet).held();
    const auto refuse = [&](const diag::Rule& rule, const std::string& why) {
        if (submission.validate)
            throw Violation(rule, DOCA_ERROR_INVALID_VALUE, why, head.handle.subject());
        diag::report({rule, why, diag::current_call.site, head.handle.subject()});
        return false;
    };
    uint32_t count = 0;
    uint64_t length = 0;
    for (const Buf* buf = &head; buf != nullptr; buf = buf->next(), ++count) {
        if ((buf->view.devices & device_bit(queue().device)) == 0)
            return refuse(diag::mmap_permission,
                          "the queue's device was not added to the buffer's mmap");
        segments_.push_back({buf->view.data.begin, buf->view.data.length, buf->view.key});
        length += std::min(buf->view.data.length, GiB);
    }
    size_t header_bytes = 0;
    for (const doca_gather_list* part = large ? frame.headers : nullptr; part != nullptr;
         part = part->next) {
        if (part->len > config.header_bytes - header_bytes)
            return refuse(diag::limit_exceeded,
                          fmt::format("the headers are longer than the queue's {} bytes",
                                      config.header_bytes));
        const auto* bytes = static_cast<const uint8_t*>(non_null(part->addr, "a header's address"));
        headers_.insert(headers_.end(), bytes, bytes + part->len);
        header_bytes += part->len;
    }
    if (count > config.list_length)
        return refuse(diag::argument_invalid,
                      fmt::format("the buffer list has {} elements, and the limit is {}", count,
                                  config.list_length));
    if (length == 0) return refuse(diag::buf_empty_source, "the packet has no data");
    if (const uint64_t most = large ? eth_limits::message_bytes : net::max_frame; length > most) {
        return refuse(diag::limit_exceeded,
                      fmt::format("the packet has {} bytes, and the limit is {}", length, most));
    }
    frames_.push_back({count, static_cast<uint32_t>(length), frame.metadata,
                       static_cast<uint16_t>(header_bytes),
                       large ? checked_mss(frame.mss) : uint16_t{0}, frame.offloads});
    return true;
}

doca_error_t Sending::post_frames(bool valid, const Submission& submission) {
    RequestBuilder builder(*this, submission, queue().device, device::Op::compute);
    if (!valid) builder.request.verdict = device::Status::refused;
    return builder.post_to(queue().work_queue());
}

device::Status Sending::execute(diag::Site origin) {
    net::Datapath& network = net::Datapath::get();
    net::Port& port = queue().port();
    net::KeyedMemory memory;
    const device::Segment* segment = segments_.data();
    const uint8_t* headers = headers_.data();
    const std::lock_guard lock(network);
    for (const Prepared& frame : frames_) {
        if (frame.mss != 0) payload_.resize(frame.length);
        uint8_t* into = frame.mss != 0 ? payload_.data() : network.frame.reset(frame.length);
        for (uint32_t i = 0; i < frame.segments; ++i, into += segment++->length) {
            if (const device::Status status = memory.read(*segment, into);
                status != device::Status::ok) {
                diag::report(device::explain({status, *segment}, "send", origin));
                return device::Status::refused;
            }
        }
        for (size_t offset = 0; offset < frame.length;
             offset += frame.mss != 0 ? frame.mss : frame.length) {
            if (frame.mss != 0)
                net::make_segment(network.frame, {headers, frame.header_bytes}, payload_, offset,
                                  frame.mss);
            send_current_frame(network, port, frame.offloads, frame.metadata);
        }
        headers += frame.header_bytes;
    }
    return device::Status::ok;
}

SendBatch& SendBatch::of(const doca_task_batch* batch) {
    auto* own = dynamic_cast<SendBatch*>(&live<TaskBatch>(batch).first());
    if (own == nullptr) refuse_argument("the batch is not of a send queue");
    return *own;
}

doca_error_t SendBatch::post(const Submission& submission) {
    clear();
    bool valid = true;
    for (size_t i = 0; valid && i < arguments.count; ++i)
        valid = add({packets[i], headers[i], metadata[i], mss[i], offloads[i]}, arguments.large,
                    submission);
    return post_frames(valid, {.validate = submission.validate});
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
