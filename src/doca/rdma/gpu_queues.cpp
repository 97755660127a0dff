#include "doca/rdma/gpu_queues.hpp"

#include "base/grace.hpp"
#include "base/scope_exit.hpp"

namespace softdpu::doca {

RdmaGpuQueues::RdmaGpuQueues(GpuContext& gpu, diag::Subject subject, const KernelRdma& engine,
                             uint32_t connections, uint32_t send_depth, uint32_t receive_depth)
    : shared_(gpu.make<doca_gpu_dev_rdma>(connections * sizeof(void*))) {
    receives_ = gpu.open_ring(
        {subject, receive_depth, [&engine](const softdpu_gpu_work& work, uint32_t /*position*/) {
             const device::Segment room{work.destination, work.length, work.destination_key};
             return engine.receives->post({.origin = work.site},
                                          {&room, room.length != 0 ? 1U : 0U})
                        ? device::GpuRing::done
                        : Clock::now() + 100us;
         }});
    *shared_ = {connections, reinterpret_cast<softdpu_gpu_queue**>(shared_.get() + 1),
                receives_->shared()};
    for (uint32_t id = 0; id < connections; ++id) {
        sends_.push_back(gpu.open_ring(
            {subject, send_depth, [&engine, id](const softdpu_gpu_work& work, uint32_t position) {
                 grace::enter();
                 const ScopeExit leave(grace::leave);
                 return device::GpuRing::post(engine.sends->queue_to(id, 0), work, position);
             }}));
        shared_->sends[id] = sends_.back()->shared();
    }
}

void RdmaGpuQueues::close() {
    for (const auto& queue : sends_) queue->close();
    receives_->close();
}

}  // namespace softdpu::doca
