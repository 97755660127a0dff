#include "doca/verbs/completion_queue.hpp"

#include "doca/verbs/work_queues.hpp"

namespace softdpu::doca {
namespace {

using device::mlx5::Cqe;

constexpr size_t owner_at = sizeof(Cqe::Bytes) - 1;
/// No kind, and the owner of the second lap.
constexpr uint8_t unwritten = 0xf1;

constinit thread_local PollPacer completion_pacer;

}  // namespace

VerbsCq::VerbsCq(const VerbsContext& context, const CqConfig& config)
    : config(config),
      entries(std::bit_ceil(
          std::max(in_range(config.entries, 1, verbs::limit::completions, "cq_size"), 2U))),
      entry_bytes(64U << config.entry_size),
      memory(config.placement, uint64_t{entries} * entry_bytes, config.external != 0),
      queue(verbs::make_queue(
          context.device,
          verbs::CompletionQueue::Options{.user_handle = address_of(handle.get()),
                                          .ring = {memory.ring, entries, entry_bytes},
                                          .record = memory.record,
                                          .ignores_overrun = config.ignores_overrun != 0,
                                          .collapsed = config.collapsed != 0,
                                          .wrapper = context.wrapper(handle),
                                          .sink = config.sink})),
      context_(context.users.add()) {
    if (config.collapsed != 0 && config.external == 0)
        refuse_argument("a collapsed queue must have an external data path");
    for (uint32_t index = 0; memory.is_ours() && index < entries; ++index)
        entry_at(index)[owner_at] = std::byte{unwritten};
}

std::byte* VerbsCq::entry_at(uint32_t index) const {
    return pointer_to(memory.ring + uint64_t{(index & (entries - 1)) + 1} * entry_bytes -
                      sizeof(Cqe::Bytes));
}

std::optional<Cqe> VerbsCq::written(uint32_t index) const {
    const std::byte* place = entry_at(index);
    const uint8_t owner =
        __atomic_load_n(reinterpret_cast<const uint8_t*>(place + owner_at), __ATOMIC_ACQUIRE);
    if ((owner & 1) != ((index & entries) != 0 ? 1 : 0)) return std::nullopt;
    Cqe::Bytes bytes;
    std::memcpy(bytes.data(), place, bytes.size());
    return Cqe::decode(bytes);
}

size_t VerbsCq::poll(std::span<ibv_wc> completions) {
    if (config.external != 0)
        refuse_state(handle.subject(), "the queue has an external data path",
                     DOCA_ERROR_NOT_PERMITTED);
    queue->poll();
    size_t count = 0;
    {
        const std::lock_guard lock(lock_);
        while (count < completions.size()) {
            const std::optional<Cqe> entry = written(consumed());
            if (!entry) break;
            const auto owner = owners_.find(entry->queue_pair);
            if (owner != owners_.end() && owner->second.first <= consumed_)
                completions[count++] = owner->second.queues->complete(*entry);
            consumed_ += 1;
            std::atomic_ref(*pointer_to<uint32_t>(memory.record))
                .store(device::byte_swapped(consumed() & 0xff'ffff), std::memory_order_release);
        }
    }
    count != 0 ? completion_pacer.found_work() : completion_pacer.found_nothing();
    return count;
}

void VerbsCq::attach(uint32_t number, WorkQueues& queues) {
    const std::lock_guard lock(lock_);
    owners_[number] = {&queues, consumed_ + (queue->produced() - consumed())};
}

void VerbsCq::detach(uint32_t number) {
    const std::lock_guard lock(lock_);
    owners_.erase(number);
}

}  // namespace softdpu::doca
