#pragma once

#include <doca_eth_txq_gpu_data_path.h>

#include "doca/common/dev/gpu_context.hpp"
#include "doca/common/task/local_context.hpp"
#include "doca/eth/send_tasks.hpp"

namespace softdpu::doca {

template <class C>
struct SendEventOf {
    using CType = C;
    using Handler = std::pair<void (*)(C*, doca_data), doca_data>;

    uint16_t position = 0;
    uint64_t time = 0;
    Handle<CType> handle{this};
};

using SentEvent = SendEventOf<doca_eth_txq_gpu_event_notify_send_packet>;
using SendErrorEvent = SendEventOf<doca_eth_txq_gpu_event_error_send_packet>;

class SendQueue final : public LocalContext {
public:
    using CType = doca_eth_txq;

    struct Config {
        uint32_t burst = 0;
        uint32_t list_length = 1;
        uint16_t header_bytes = 74;
        uint16_t mss = 1500;
        uint16_t offloads = 0;
        uint8_t metadata_words = 0;
        bool waits = false;
        bool completes_on_gpu = false;
        bool proxied = false;
        SentEvent::Handler on_sent{};
        SendErrorEvent::Handler on_error{};
    };

    SendQueue(const Dev& dev, uint32_t burst)
        : device(dev.function()), config_{checked_burst(burst)} {}
    diag::Subject subject() const override { return handle.subject(); }

    Config& configure() {
        require_idle();
        return config_;
    }
    const Config& config() const { return config_; }
    void set_offload(uint16_t flag, bool enabled) {
        configure().offloads = enabled ? config_.offloads | flag : config_.offloads & ~flag;
    }
    void require_metadata() const;

    FrameToSend fresh_frame(doca_buf* packet, doca_gather_list* headers) const {
        return {packet, headers, 0, config_.mss, config_.offloads};
    }
    net::Port& port() const { return *port_; }
    doca_gpu_eth_txq* gpu_handle() const;
    void apply_id(uint16_t id);

    /// Lets a proxied queue send what kernels have submitted so far.
    void ring_for_kernels();

    const lab::Function& device;
    TaskPool<SendTask> sends{*this};
    TaskPool<LargeSendTask> large_sends{*this};
    SendBatches<doca_eth_txq_task_batch_send_completion_cb_t> batches{*this};
    SendBatches<doca_eth_txq_task_batch_lso_send_completion_cb_t> large_batches{*this};
    Handle<CType> handle{this};

private:
    class KernelCompletions;
    enum class Event { sent = 1, failed };

    void check_settings() const;
    bool on_start() override;
    void on_stopping() override;
    void on_stopped() override;
    bool on_notice(const device::Completion& notice) override;
    bool runs_on_gpu() const override { return true; }
    std::function<device::Status(const device::WorkView&)> accelerator() override;
    void post_for_kernel(const softdpu_gpu_work& work, uint32_t position);
    Time execute_for_kernel(const softdpu_gpu_work& work, uint32_t position);
    void report_sent(uint32_t position);
    void tell(Event event, uint32_t position);

    Config config_;
    std::shared_ptr<net::Port> port_;
    std::shared_ptr<device::GpuRing> for_kernels_;
    std::atomic<uint32_t> rung_{0};  ///< A proxied queue sends what is before this position.
    Relaxed<uint64_t> not_before_;   ///< The time of a wait that no frame has followed yet.
    SentEvent sent_;
    SendErrorEvent failed_;
};

}  // namespace softdpu::doca
