// The card's side of a sync event that kernels use. Their calls are requests on a ring.
#pragma once

#include "device/units/counter.hpp"
#include "doca/common/dev/gpu_context.hpp"

namespace softdpu::doca {

class GpuEvent {
public:
    GpuEvent(GpuContext& gpu, diag::Subject subject, std::shared_ptr<device::Counter> counter);
    GpuEvent(const GpuEvent&) = delete;
    ~GpuEvent() { close(); }

    /// Kernels that go on using the handle get errors.
    void close() { ring_->close(); }

    /// A doca_gpu_dev_sync_event_t.
    uint64_t* handle() const { return &shared_->value; }

private:
    std::shared_ptr<softdpu_gpu_event> shared_;
    std::shared_ptr<device::GpuRing> ring_;
};

}  // namespace softdpu::doca
