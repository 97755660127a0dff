#include "doca/eth/send_queue.hpp"

#include <thread>

#include "device/observe/explain.hpp"
#include "doca/eth/chosen_id.hpp"
#include "net/wire/keyed_memory.hpp"

namespace softdpu::doca {
namespace {

/// A sleep ends late by about this much, so the end of a wait is spun.
constexpr std::chrono::nanoseconds spun_wait = 300us;

Time wait_until_card_time(uint64_t time) {
    for (uint64_t now = net::card_time(); now < time; now = net::card_time()) {
        const std::chrono::nanoseconds left(std::min<uint64_t>(time - now, 1'000'000'000));
        if (left > spun_wait) return Clock::now() + left - spun_wait;
    }
    return GpuQueue::done;
}

}  // namespace

void send_current_frame(net::Datapath& network, net::Port& port, uint16_t offloads,
                        uint32_t metadata) {
    if (offloads != 0)
        network.frame.fill_checksums((offloads & DOCA_ETH_TXQ_OL_FLAGS_L3_CSUM) != 0,
                                     (offloads & DOCA_ETH_TXQ_OL_FLAGS_L4_CSUM) != 0);
    if (metadata != 0) net::store(network.frame.meta.words.data(), 4, metadata);
    network.transmit(port);
}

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
    const std::lock_guard lock(net::Datapath::get());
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
    return [](const device::WorkView& work) {
        return static_cast<Sending*>(pointer_to<CompletionTarget>(work.request.cookie))
            ->execute(work.request.origin);
    };
}

bool SendQueue::on_start() {
    if (config_.waits && !on_gpu())
        refuse_argument("only a queue on the GPU can wait for a time", DOCA_ERROR_NOT_SUPPORTED);
    port_ = net::Port::open(device);
    if (!on_gpu()) return LocalContext::on_start();
    rung_ = 0;
    const auto check_time = [this](const softdpu_gpu_work& work) {
        const uint64_t now = work.op == SOFTDPU_GPU_WAIT ? net::card_time() : 0;
        if (now <= work.source) return;
        diag::report({diag::eth_time_in_past,
                      fmt::format("the wait for {} was pushed {} microseconds after that time",
                                  work.source, (now - work.source) / 1000),
                      work.site, subject()});
    };
    for_kernels_ = GpuQueue::open(gpu(), {subject(), config_.burst,
                                          [this](const softdpu_gpu_work& work, uint32_t position) {
                                              return execute_for_kernel(work, position);
                                          },
                                          check_time});
    return true;
}

void SendQueue::on_stopping() {
    on_gpu() ? for_kernels_->close() : LocalContext::on_stopping();
}

void SendQueue::on_stopped() {
    LocalContext::on_stopped();
    if (const std::lock_guard lock(net::Datapath::get()); port_)
        forget_queue_id<const void>(this, port_->chosen_senders);
    port_.reset();
}

Time SendQueue::execute_for_kernel(const softdpu_gpu_work& work, uint32_t position) {
    if (config_.proxied && position == rung_) return Clock::now() + 1s;
    try {
        if (work.op == SOFTDPU_GPU_WAIT) {
            if (!config_.waits)
                refuse_state(subject(),
                             "a kernel waits for a time, but doca_eth_txq_set_wait_on_time_offload "
                             "was not called");
            if (const Time again = wait_until_card_time(work.source); again != GpuQueue::done)
                return again;
        } else {
            const device::Segment source{
                work.source, in_range(work.length, 1, net::max_frame, "the frame's length"),
                work.source_key};
            net::Datapath& network = net::Datapath::get();
            const std::lock_guard lock(network);
            device::require_access(
                net::KeyedMemory().read(source, network.frame.reset(work.length)), "send", source,
                false);
            send_current_frame(network, *port_, config_.offloads, 0);
        }
    } catch (const diag::Failure&) {
        tell(Event::failed, position);
        throw;
    }
    if ((work.flags & SOFTDPU_GPU_NOTIFY) == 0) return GpuQueue::done;
    config_.completes_on_gpu ? for_kernels_->sink->complete({}) : tell(Event::sent, position);
    return GpuQueue::done;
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
