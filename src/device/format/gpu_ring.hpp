// The card's side of a ring that CUDA kernels write: it decodes their requests, encodes completions
// and answers the doorbell. softdpu/gpu_queues.h has the layout, and who writes each word.
#pragma once

#include <softdpu/gpu_queues.h>

#include "device/queue/queue_pair.hpp"

namespace softdpu::device {

class GpuRing final : public fabric::DeviceJob {
public:
    struct Options {
        diag::Subject subject;
        uint32_t depth = 1;

        /// Returns `done`, or when to try the same request again. It may throw a Failure.
        std::function<Time(const softdpu_gpu_work& work, uint32_t position)> execute;

        /// Sees each request as soon as it is pushed.
        std::function<void(const softdpu_gpu_work& work)> preview{};
    };

    static constexpr Time done{};

    static size_t bytes_for(uint32_t depth);
    /// `memory` is zeroed, and kernels reach it at the same address. It is `polled` if they cannot
    /// call the doorbell.
    static std::shared_ptr<GpuRing> open(const std::shared_ptr<std::byte>& memory, bool polled,
                                         Options options);
    GpuRing(std::shared_ptr<softdpu_gpu_queue> shared, bool polled, Options options);

    /// Kernels that go on using the queue get errors.
    void close();

    softdpu_gpu_queue* shared() const { return shared_.get(); }

    /// Counts completions for kernels to see.
    const std::shared_ptr<CompletionQueue> sink;

    /// For `execute`, where a request is one of the engine's.
    static Time post(QueuePair& queue, const softdpu_gpu_work& work, uint32_t position);

private:
    class Sink;

    Time run(Time now) override;
    Time serve();
    const softdpu_gpu_work* written(uint32_t position) const;
    std::vector<Segment> sources_from(uint32_t position) const;
    void check_pushed(bool last_chance);

    std::shared_ptr<softdpu_gpu_queue> shared_;
    Options options_;
    bool polled_;
    SpinLock lock_;
    bool closed_ = false;
    uint32_t previewed_ = 0;
    std::optional<uint32_t> blocked_at_;  ///< Its retries do not read ahead.
    Duration nap_{};
    std::optional<uint32_t> stuck_at_;
    Time stuck_since_ = never;
};

}  // namespace softdpu::device
