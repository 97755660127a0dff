// The host's half of a queue pair that CUDA kernels drive. softdpu/gpu_verbs.h has what they share.
#pragma once

#include <doca_gpunetio.h>

#include "doca/common/dev/gpu_context.hpp"
#include "doca/verbs/queue_pair.hpp"

namespace softdpu::doca {

class GpuDataPath final : public KernelDataPath, public fabric::DeviceJob {
public:
    GpuDataPath(GpuContext& gpu, VerbsQp& qp, doca_gpu_dev_verbs_nic_handler handler);
    void detach() override;

    doca_gpu_dev_verbs_qp* shared() const { return shared_.get(); }
    /// Passes on what kernels have submitted to the proxy.
    void act_as_proxy();

private:
    /// What the kernels and the card have done with the send ring.
    struct Counts {
        uint64_t reserved, submitted, passed_on, awaited;
        uint32_t completions;
        bool operator==(const Counts&) const = default;
    };

    static void attend(uint64_t handle, softdpu_gpu_verbs_event event, uintptr_t site);
    /// Runs `work` unless the queue pair has gone.
    template <class Work>
    static bool while_attached(uint64_t handle, const Work& work);
    void describe_queue(const VerbsCq* cq, softdpu_gpu_verbs_event poll,
                        doca_gpu_dev_verbs_cq& described) const;
    Time run(Time now) override;
    void look_for_stall(Time now);
    std::string reason_for_stall(const Counts& counts) const;

    VerbsQp& qp_;
    const verbs::RingMemory record_;
    std::shared_ptr<doca_gpu_dev_verbs_qp> shared_;
    std::shared_ptr<std::byte> doorbells_;
    softdpu_gpu_verbs_card card_{};
    const bool has_proxy_;
    bool detached_ = false;

    SpinLock proxy_lock_;
    Relaxed<uint64_t> sends_passed_on_;
    uint64_t receives_passed_on_ = 0;

    // The device thread's.
    Counts last_counts_{};
    Time unchanged_since_ = never;
    diag::WaitFinding stall_;

    DeviceHandle<GpuDataPath> handle_;
};

class GpuVerbsQp {
public:
    using CType = doca_gpu_verbs_qp;

    GpuVerbsQp(GpuContext& gpu, VerbsQp& qp, doca_gpu_dev_verbs_nic_handler handler);
    GpuVerbsQp(const GpuVerbsQp&) = delete;
    ~GpuVerbsQp() { path->detach(); }

    const std::shared_ptr<GpuDataPath> path;
    Handle<CType> handle{this};
};

}  // namespace softdpu::doca
