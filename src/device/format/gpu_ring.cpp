#include "device/format/gpu_ring.hpp"

#include <fmt/format.h>

#include <bit>
#include <mutex>

#include "device/memory/gpu_batch.hpp"

namespace softdpu::device {
namespace {

uint32_t load_shared(uint32_t& word) {
    return std::atomic_ref(word).load(std::memory_order_acquire);
}

void store_shared(uint32_t& word, uint32_t value) {
    std::atomic_ref(word).store(value, std::memory_order_release);
}

}  // namespace

class GpuRing::Sink final : public CompletionQueue {
public:
    explicit Sink(std::shared_ptr<softdpu_gpu_queue> shared) : shared_(std::move(shared)) {}

    void complete(const Completion& completion) override {
        if (completion.status != Status::ok) return store_shared(shared_->failed, 1);
        const uint32_t count = load_shared(shared_->completed);
        shared_->arrivals[count & shared_->mask] = {completion.immediate, completion.connection};
        store_shared(shared_->completed, count + 1);
    }

private:
    std::shared_ptr<softdpu_gpu_queue> shared_;
};

GpuRing::GpuRing(std::shared_ptr<softdpu_gpu_queue> shared, bool polled, Options options)
    : sink(std::make_shared<Sink>(shared)),
      shared_(std::move(shared)),
      options_(std::move(options)),
      polled_(polled) {
    shared_->doorbell = {[](void* card) {
                             auto& self = *static_cast<GpuRing*>(card);
                             const std::lock_guard lock(self.lock_);
                             self.schedule(self.serve());
                         },
                         this};
}

size_t GpuRing::bytes_for(uint32_t depth) {
    return sizeof(softdpu_gpu_queue) +
           std::bit_ceil(depth) * (sizeof(softdpu_gpu_work) + sizeof(softdpu_gpu_arrival));
}

std::shared_ptr<GpuRing> GpuRing::open(const std::shared_ptr<std::byte>& memory, bool polled,
                                       Options options) {
    const uint32_t size = std::bit_ceil(options.depth);
    std::shared_ptr<softdpu_gpu_queue> shared(memory, new (memory.get()) softdpu_gpu_queue{});
    shared->slots = reinterpret_cast<softdpu_gpu_work*>(shared.get() + 1);
    shared->arrivals = reinterpret_cast<softdpu_gpu_arrival*>(shared->slots + size);
    shared->mask = shared->cqe_mask = size - 1;
    shared->wqe_mask = static_cast<uint16_t>(size - 1);
    shared->cqe_num = size;
    auto queue = std::make_shared<GpuRing>(std::move(shared), polled, std::move(options));
    queue->schedule(Clock::now());
    return queue;
}

void GpuRing::close() {
    const std::lock_guard lock(lock_);
    check_pushed(true);
    closed_ = true;
    store_shared(shared_->failed, 1);
}

const softdpu_gpu_work* GpuRing::written(uint32_t position) const {
    softdpu_gpu_work& slot = shared_->slots[position & shared_->mask];
    return load_shared(slot.turn) == position + 1 ? &slot : nullptr;
}

// Of the pushed requests that only read memory, as far as the first that does anything else.
std::vector<Segment> GpuRing::sources_from(uint32_t position) const {
    constexpr size_t most = 64;
    std::vector<Segment> sources;
    for (; position != previewed_ && sources.size() < most; ++position) {
        const softdpu_gpu_work& work = shared_->slots[position & shared_->mask];
        if (work.op != SOFTDPU_GPU_SEND && work.op != SOFTDPU_GPU_WRITE) break;
        sources.push_back({work.source, work.length, work.source_key});
    }
    return sources;
}

Time GpuRing::serve() {
    const uint32_t pushed = load_shared(shared_->pushed);
    for (; !closed_ && previewed_ != pushed && written(previewed_) != nullptr; ++previewed_) {
        if (options_.preview) options_.preview(*written(previewed_));
    }
    std::optional<GpuReadAhead> ahead;
    uint32_t fetched = 0;
    for (uint32_t position = shared_->consumed; !closed_ && position != previewed_; ++position) {
        const softdpu_gpu_work& work = shared_->slots[position & shared_->mask];
        if (polled_ && fetched == 0 && position != blocked_at_) {
            const std::vector<Segment> sources = sources_from(position);
            fetched = static_cast<uint32_t>(sources.size());
            ahead.emplace(sources);
        }
        if (fetched != 0) --fetched;
        check_gpu_use({work.source, work.length, work.source_key});
        if (work.op != SOFTDPU_GPU_SEND)
            check_gpu_use({work.destination, work.length, work.destination_key});
        try {
            if (const Time again = options_.execute(work, position); again != done) {
                blocked_at_ = position;
                return again;
            }
        } catch (const diag::Failure& failure) {
            diag::report({failure.rule(), failure.what(), work.site, options_.subject});
            store_shared(shared_->failed, 1);
        }
        store_shared(shared_->consumed, position + 1);
        nap_ = {};
    }
    // Another thread has taken a place in the pushed range, and is still writing there.
    return !closed_ && previewed_ != pushed ? Clock::now() + 100us : never;
}

void GpuRing::check_pushed(bool last_chance) {
    const uint32_t pushed = load_shared(shared_->pushed);
    const softdpu_gpu_work* first = closed_ ? nullptr : written(pushed);
    if (first == nullptr) return;
    if (std::exchange(stuck_at_, pushed) != pushed) stuck_since_ = Clock::now();
    if (stuck_since_ == never || (!last_chance && Clock::now() < stuck_since_ + 1s)) return;
    stuck_since_ = never;
    const bool committed = load_shared(shared_->committed) != pushed;
    diag::report(
        {diag::gpu_not_pushed,
         fmt::format("the request at position {} was {}", pushed & shared_->mask,
                     committed ? "committed but not pushed" : "enqueued but not committed"),
         first->site, options_.subject});
}

Time GpuRing::run(Time now) {
    const std::unique_lock lock(lock_, std::try_to_lock);
    if (!lock) return now + fabric::lock_retry;
    if (closed_) return dismissed;
    const Time next = serve();
    if (next == never) check_pushed(false);
    nap_ = std::min<Duration>(nap_ + nap_ / 8 + 1us, 1ms);
    return std::min(next, now + (polled_ ? nap_ : 400ms));
}

Time GpuRing::post(QueuePair& queue, const softdpu_gpu_work& work, uint32_t position) {
    const bool immediate = (work.flags & SOFTDPU_GPU_IMMEDIATE) != 0;
    const bool inlined = (work.flags & SOFTDPU_GPU_INLINE) != 0;
    WorkRequest request{.cookie = position,
                        .origin = work.site,
                        .length = work.length,
                        .immediate = work.immediate,
                        .op = Op::copy,
                        .sources = static_cast<uint16_t>(inlined ? 0 : 1),
                        .destinations = 1};
    if (work.op == SOFTDPU_GPU_READ) request.op = Op::read;
    if (work.op == SOFTDPU_GPU_WRITE) {
        request.op = Op::write;
        request.opcode = immediate ? ReceiveOpcode::write_immediate : ReceiveOpcode::none;
    } else if (work.op == SOFTDPU_GPU_SEND) {
        request.op = Op::send;
        request.opcode = immediate ? ReceiveOpcode::send_immediate : ReceiveOpcode::send;
        request.destinations = 0;
    }
    const std::array segments{Segment{work.source, work.length, work.source_key},
                              Segment{work.destination, work.length, work.destination_key}};
    const bool posted =
        queue.post({request, &segments[inlined ? 1 : 0],
                    inlined ? reinterpret_cast<const std::byte*>(work.bytes) : nullptr});
    return posted ? done : Clock::now() + 100us;
}

}  // namespace softdpu::device
