#include "doca/common/event/gpu_event.hpp"

namespace softdpu::doca {

GpuEvent::GpuEvent(GpuContext& gpu, diag::Subject subject, std::shared_ptr<device::Counter> counter)
    : shared_(gpu.make<softdpu_gpu_event>(0)) {
    const auto execute = [shared = shared_, counter = std::move(counter)](
                             const softdpu_gpu_work& work, uint32_t /*position*/) {
        if (work.op == SOFTDPU_GPU_EVENT_SET) {
            counter->set(work.source);
        } else if (work.op == SOFTDPU_GPU_EVENT_ADD) {
            counter->add(work.source);
        } else {
            std::atomic_ref(shared->value).store(counter->get(), std::memory_order_release);
        }
        return device::GpuRing::done;
    };
    ring_ = gpu.open_ring({subject, 64, execute});
    shared_->requests = ring_->shared();
}

}  // namespace softdpu::doca
