#pragma once

#include "doca/verbs/context.hpp"
#include "doca/verbs/queue_memory.hpp"

namespace softdpu::doca {

class WorkQueues;

class VerbsCq {
public:
    using CType = doca_verbs_cq;

    VerbsCq(const VerbsContext& context, const CqConfig& config);
    void check_destroyable() const { users.require_none(handle.subject(), "queue pairs"); }

    // For a queue without an external data path.
    size_t poll(std::span<ibv_wc> completions);
    uint32_t consumed() const { return static_cast<uint32_t>(consumed_); }
    /// Entries that were written before, or that are read after `detach`, are passed over.
    void attach(uint32_t number, WorkQueues& queues);
    void detach(uint32_t number);

    Handle<CType> handle{this};
    Users users;
    const CqConfig config;
    const uint32_t entries;
    const uint32_t entry_bytes;
    const QueueMemory memory;
    const std::shared_ptr<verbs::CompletionQueue> queue;

private:
    struct Owner {
        WorkQueues* queues;
        uint64_t first;  ///< The first entry that can be its own.
    };

    std::byte* entry_at(uint32_t index) const;
    std::optional<device::mlx5::Cqe> written(uint32_t index) const;

    std::shared_ptr<const void> context_;
    SpinLock lock_;
    Relaxed<uint64_t> consumed_;
    std::map<uint32_t, Owner> owners_;  ///< By queue pair.
};

}  // namespace softdpu::doca
