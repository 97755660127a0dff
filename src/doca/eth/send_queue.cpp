#include "doca/eth/send_queue.hpp"

#include <thread>

#include "diag/rules/net.hpp"
#include "doca/eth/chosen_id.hpp"
#include "net/wire/capture.hpp"
#include "net/wire/tables.hpp"

namespace softdpu::doca {
namespace {

/// A sleep ends late by about this much, so the end of a wait is spun.
constexpr std::chrono::nanoseconds spun_wait = 300us;

/// After a sleep the caches are cold, and a frame takes microseconds to get ready. So its way
/// begins this long before its time, and it waits for the rest at the port.
constexpr std::chrono::nanoseconds head_start = 20us;

Time wait_until_card_time(uint64_t time) {
    for (uint64_t now = net::card_time(); now < time; now = net::card_time()) {
        const std::chrono::nanoseconds left(std::min<uint64_t>(time - now, 1'000'000'000));
        if (left > spun_wait) return Clock::now() + left - spun_wait;
    }
    return device::GpuRing::done;
}

}  // namespace

/// A kernel's request has its position as its cookie, and is silent unless it asks to notify.
class SendQueue::KernelCompletions final : public device::CompletionQueue {
public:
    explicit KernelCompletions(SendQueue& queue) : queue_(queue) {}

    void complete(const device::Completion& completion) override {
        const auto position = static_cast<uint32_t>(completion.cookie);
        if (completion.status == device::Status::ok) return queue_.report_sent(position);
        queue_.for_kernels_->sink->complete(completion);
        queue_.tell(Event::failed, position);
    }

private:
    SendQueue& queue_;
};

void SendQueue::require_metadata() const {
    if (config_.metadata_words == 0)
        refuse_state(subject(), "metadata was not enabled before the queue started");
}

doca_gpu_eth_txq* SendQueue::gpu_handle() const {
    require_running_on_gpu();
    return reinterpret_cast<doca_gpu_eth_txq*>(for_kernels_->shared());
}

void SendQueue::apply_id(uint16_t id) {
    require_running();
    const net::TableChange change;
    choose_queue_id<const void>(*this, this, id, port_->chosen_senders, port_->dpdk_send_queues);
}

void SendQueue::ring_for_kernels() {
    require_running_on_gpu();
    if (!config_.proxied)
        refuse_state(subject(),
                     "kernels ring this queue themselves; see doca_eth_txq_gpu_set_uar_on_cpu",
                     DOCA_ERROR_NOT_SUPPORTED);
    softdpu_gpu_queue& ring = *for_kernels_->shared();
    const uint32_t pushed = std::atomic_ref(ring.pushed).load(std::memory_order_acquire);
    if (rung_.exchange(pushed) == pushed) return std::this_thread::yield();
    ring.doorbell.ring(ring.doorbell.card);
}

std::function<device::Status(const device::WorkView&)> SendQueue::accelerator() {
    if (on_gpu()) {
        return [this](const device::WorkView& work) {
            net::OutgoingFrame frame{.length = static_cast<uint32_t>(work.request.length)};
            set_offloads(frame, config_.offloads);
            return net::transmit(*port_, work, {&frame, 1}, {}, {}, not_before_) == 1
                       ? device::Status::ok
                       : device::Status::refused;
        };
    }
    return [](const device::WorkView& work) {
        return static_cast<Sending*>(pointer_to<CompletionTarget>(work.request.cookie))
            ->execute(work);
    };
}

void SendQueue::check_settings() const {
    const auto warn = [this](const char* message) {
        diag::report({.rule = diag::eth_setting_ignored, .message = message, .subject = subject()});
    };
    if (on_gpu() && config_.metadata_words != 0) warn("only a queue on the CPU sends metadata");
    if (!on_gpu() && (config_.completes_on_gpu || config_.proxied ||
                      config_.on_sent.first != nullptr || config_.on_error.first != nullptr))
        warn("the doca_eth_txq_gpu settings and events are only for a queue on the GPU");
}

bool SendQueue::on_start() {
    if (config_.waits && !on_gpu())
        refuse_argument("only a queue on the GPU can wait for a time", DOCA_ERROR_NOT_SUPPORTED);
    check_settings();
    port_ = net::Port::open(device);
    if (!on_gpu()) {
        open_work_queue(queue(), config_.burst);
        return true;
    }
    open_work_queue(std::make_shared<KernelCompletions>(*this));
    rung_ = 0;
    const auto check_time = [this](const softdpu_gpu_work& work) {
        const uint64_t now = work.op == SOFTDPU_GPU_WAIT ? net::card_time() : 0;
        if (now <= work.source) return;
        diag::report({diag::eth_time_in_past,
                      fmt::format("the wait for {} was pushed {} microseconds after that time",
                                  work.source, (now - work.source) / 1000),
                      work.site, subject()});
    };
    for_kernels_ = gpu().open_ring({subject(), config_.burst,
                                    [this](const softdpu_gpu_work& work, uint32_t position) {
                                        return execute_for_kernel(work, position);
                                    },
                                    check_time});
    return true;
}

void SendQueue::on_stopping() {
    if (!on_gpu()) return LocalContext::on_stopping();
    for_kernels_->close();
    work_queue().close(device::Flushed::dropped);
}

void SendQueue::on_stopped() {
    LocalContext::on_stopped();
    if (const net::TableChange change; port_)
        forget_queue_id<const void>(this, port_->chosen_senders);
    port_.reset();
}

void SendQueue::post_for_kernel(const softdpu_gpu_work& work, uint32_t position) {
    using Request = device::WorkRequest;
    const device::Segment source{work.source,
                                 in_range(work.length, 1, net::max_frame, "the frame's length"),
                                 work.source_key};
    const bool notifies = (work.flags & SOFTDPU_GPU_NOTIFY) != 0;
    const Request request{
        .cookie = position,
        .origin = work.site,
        .length = work.length,
        .op = device::Op::frames,
        .flags = static_cast<uint8_t>(Request::flush | (notifies ? 0 : Request::silent)),
        .sources = 1};
    std::ignore = work_queue().post({request, &source});
    // The kernel's slot is free once this returns, and the kernel may then reuse the buffer.
    work_queue().hurry();
    not_before_ = 0;
}

Time SendQueue::execute_for_kernel(const softdpu_gpu_work& work, uint32_t position) try {
    if (config_.proxied && position == rung_) return Clock::now() + 1s;
    if (work.op != SOFTDPU_GPU_WAIT) {
        post_for_kernel(work, position);
        return device::GpuRing::done;
    }
    if (!config_.waits)
        refuse_state(subject(),
                     "a kernel waits for a time, but doca_eth_txq_set_wait_on_time_offload "
                     "was not called");
    const bool notifies = (work.flags & SOFTDPU_GPU_NOTIFY) != 0;
    const uint64_t early = notifies ? 0 : std::min<uint64_t>(head_start.count(), work.source);
    const Time again = wait_until_card_time(work.source - early);
    if (again != device::GpuRing::done) return again;
    not_before_ = std::max<uint64_t>(not_before_, work.source);
    if (notifies) report_sent(position);
    return again;
} catch (const diag::Failure&) {
    tell(Event::failed, position);
    throw;
}

void SendQueue::report_sent(uint32_t position) {
    config_.completes_on_gpu ? for_kernels_->sink->complete({}) : tell(Event::sent, position);
}

void SendQueue::tell(Event event, uint32_t position) {
    if (engine() == nullptr || (event == Event::sent ? config_.on_sent.first == nullptr
                                                     : config_.on_error.first == nullptr))
        return;
    device::Completion news = notice(event, position & for_kernels_->shared()->mask);
    news.value = net::card_time();
    queue()->complete(news);
}

bool SendQueue::on_notice(const device::Completion& notice) {
    sent_.position = failed_.position = static_cast<uint16_t>(notice.connection);
    sent_.time = notice.value;
    if (static_cast<Event>(notice.immediate) == Event::sent)
        return call_back(config_.on_sent.first, sent_.handle.get(), config_.on_sent.second);
    return call_back(config_.on_error.first, failed_.handle.get(), config_.on_error.second);
}

}  // namespace softdpu::doca
