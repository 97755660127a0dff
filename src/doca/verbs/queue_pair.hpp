#pragma once

#include "doca/verbs/completion_queue.hpp"
#include "doca/verbs/dpa_data_path.hpp"
#include "doca/verbs/work_queues.hpp"

namespace softdpu::doca {

/// How kernels drive a queue pair. They may still be running when the host destroys that.
class KernelDataPath {
public:
    virtual ~KernelDataPath() = default;
    /// Once it returns, no kernel reaches the queue pair through this.
    virtual void detach() = 0;
};

class VerbsQp {
public:
    using CType = doca_verbs_qp;

    VerbsQp(const VerbsContext& context, const QpConfig& config);
    VerbsQp(const VerbsQp&) = delete;
    ~VerbsQp();

    void modify(const QpChange& change, uint32_t mask);
    QpChange query() const;
    /// Refuses a queue pair that has an external data path, or cannot take such requests yet.
    WorkQueues& work_queues(doca_verbs_qp_state from);
    /// Refuses a queue pair without DPA completions.
    WorkQueues& queues_for_dpa();

    Handle<CType> handle{this};
    const DpaCompletions for_dpa;
    const QpConfig config;
    /// Null for a queue of size 0.
    VerbsCq* const send_cq;
    VerbsCq* const receive_cq;

private:
    void start_work_queues();
    void stop_work_queues();

    std::array<std::shared_ptr<const void>, 3> uses_;
    verbs::QueuePair::Options options_;
    Relaxed<doca_verbs_qp_state> asked_state_ = DOCA_VERBS_QP_STATE_RST;

public:
    const QueueMemory memory;
    std::shared_ptr<verbs::QueuePair> pair;
    std::weak_ptr<KernelDataPath> kernels;
    std::shared_ptr<KernelDataPath> dpa_path;

private:
    std::optional<WorkQueues> work_queues_;
};

}  // namespace softdpu::doca
