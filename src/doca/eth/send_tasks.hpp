// Every kind of send is one request, which carries one frame or a batch of them.
#pragma once

#include <doca_eth_txq_cpu_data_path.h>

#include "doca/common/task/request_builder.hpp"
#include "doca/common/task/task_batch.hpp"
#include "doca/eth/limits.hpp"
#include "net/wire/transmit.hpp"

namespace softdpu::doca {

class SendQueue;

struct FrameToSend {
    doca_buf* packet = nullptr;
    doca_gather_list* headers = nullptr;
    uint32_t metadata = 0;
    uint16_t mss = 0;
    uint16_t offloads = 0;
};

inline void set_offloads(net::OutgoingFrame& frame, uint16_t offloads) {
    frame.l3_checksum = (offloads & DOCA_ETH_TXQ_OL_FLAGS_L3_CSUM) != 0;
    frame.l4_checksum = (offloads & DOCA_ETH_TXQ_OL_FLAGS_L4_CSUM) != 0;
}

class Sending : public Task {
public:
    using Task::Task;

    SendQueue& queue() const;

    /// On any thread.
    device::Status execute(const device::WorkView& work) const;

protected:
    /// Begins a `post`.
    RequestBuilder begin(const Submission& submission);
    void add(RequestBuilder& builder, const FrameToSend& frame, bool large);
    doca_error_t post_frames(RequestBuilder& builder, size_t count);

private:
    uint16_t add_headers(RequestBuilder& builder, const doca_gather_list* list, const Buf& payload);

    std::vector<net::OutgoingFrame> frames_;
    std::vector<device::Segment> segments_;
    std::vector<uint8_t> headers_;
};

template <bool Large>
class SingleSend : public Sending {
public:
    using Sending::Sending;
    using Arguments = FrameToSend;
    Arguments arguments;

private:
    doca_error_t post(const Submission& submission) override {
        RequestBuilder builder = begin(submission);
        add(builder, arguments, Large);
        return post_frames(builder, 1);
    }
};

using SendTask = TaskOf<SingleSend<false>, doca_eth_txq_task_send>;
using LargeSendTask = TaskOf<SingleSend<true>, doca_eth_txq_task_lso_send>;

class SendBatch : public Sending {
public:
    using Sending::Sending;
    static SendBatch& of(const doca_task_batch* batch);

    struct Arguments {
        uint16_t count = 0;
        bool large = false;
    } arguments;

    template <class T>
    using Array = std::array<T, eth_limits::batch>;

    Array<doca_buf*> packets{};
    Array<doca_gather_list*> headers{};
    Array<doca_data> task_data{};
    Array<uint32_t> metadata{};
    Array<uint16_t> mss{};
    Array<uint16_t> offloads{};
    Array<doca_error_t> statuses{};

private:
    doca_error_t post(const Submission& submission) override;
};

struct doca_eth_txq_batch;
using SendBatchTask = TaskOf<SendBatch, doca_eth_txq_batch>;

template <class Callback>
class SendBatches {
public:
    explicit SendBatches(Context& context) : pool(context), context_(context) {}

    void configure(doca_task_batch_max_tasks_number size, uint16_t count, Callback succeeded,
                   Callback failed);

    /// Null if all are in use.
    SendBatch* allocate(uint16_t count, doca_data user_data, doca_task_batch*& result);

    TaskPool<SendBatchTask> pool;

private:
    Context& context_;
    doca_task_batch_max_tasks_number size_{};
    Callback succeeded_ = nullptr;
    Callback failed_ = nullptr;
};

}  // namespace softdpu::doca
