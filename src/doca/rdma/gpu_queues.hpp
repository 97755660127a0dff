#pragma once

#include "device/queue/receive_queue.hpp"
#include "doca/common/dev/gpu_context.hpp"
#include "doca/dpa/device_queues.hpp"

namespace softdpu::doca {

/// An RDMA context's queues for kernels: one for each connection, and one of receives.
class RdmaGpuQueues {
public:
    /// `receives` is set before any kernel has the handle.
    RdmaGpuQueues(GpuContext& gpu, diag::Subject subject, const KernelRdma& engine,
                  uint32_t connections, uint32_t send_depth, uint32_t receive_depth);
    void close();

    const std::shared_ptr<device::CompletionQueue>& send_sink(uint32_t connection) const {
        return sends_.at(connection)->sink;
    }
    const std::shared_ptr<device::CompletionQueue>& receive_sink() const { return receives_->sink; }
    doca_gpu_dev_rdma* shared() const { return shared_.get(); }

private:
    std::shared_ptr<doca_gpu_dev_rdma> shared_;
    std::vector<std::shared_ptr<device::GpuRing>> sends_;
    std::shared_ptr<device::GpuRing> receives_;
};

}  // namespace softdpu::doca
