// The card's side of a queue that CUDA kernels post to.
#pragma once

#include <softdpu/gpu_queues.h>

#include "device/queue/queue_pair.hpp"
#include "doca/common/object/handle.hpp"

struct doca_gpu;

namespace softdpu::doca {

/// What core objects need of a GPU. The GPUNetIO library has the rest.
class GpuContext {
public:
    using CType = doca_gpu;

    GpuContext() = default;
    GpuContext(const GpuContext&) = delete;
    virtual ~GpuContext() = default;

    /// Zeroed memory that kernels and the card both reach at one address. It may outlive the GPU.
    virtual std::shared_ptr<std::byte> allocate(size_t size, size_t alignment) = 0;

    /// A real GPU cannot call us, so its queues must be polled.
    virtual bool is_real() const = 0;

    /// A `Head` followed by `extra` bytes.
    template <class Head>
    std::shared_ptr<Head> make(size_t extra) {
        const auto memory = allocate(sizeof(Head) + extra, 64);
        return {memory, new (memory.get()) Head{}};
    }

    Handle<CType> handle{this};
};

class GpuQueue final : public fabric::DeviceJob {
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

    static std::shared_ptr<GpuQueue> open(GpuContext& gpu, Options options);
    GpuQueue(GpuContext& gpu, Options options);

    /// Kernels that go on using the queue get errors.
    void close();

    softdpu_gpu_queue* shared() const { return shared_.get(); }

    /// Counts completions for kernels to see.
    const std::shared_ptr<device::CompletionQueue> sink;

    /// For `execute`, where a request is one of the engine's.
    static Time post(device::QueuePair& queue, const softdpu_gpu_work& work, uint32_t position);

private:
    class Sink;

    GpuQueue(std::shared_ptr<softdpu_gpu_queue> shared, bool polled, Options options);
    Time run(Time now) override;
    Time serve();
    const softdpu_gpu_work* written(uint32_t position) const;
    void check_pushed(bool last_chance);

    std::shared_ptr<softdpu_gpu_queue> shared_;
    Options options_;
    bool polled_;
    SpinLock lock_;
    bool closed_ = false;
    uint32_t previewed_ = 0;
    Duration nap_{};
    std::optional<uint32_t> stuck_at_;
    Time stuck_since_ = never;
};

}  // namespace softdpu::doca
