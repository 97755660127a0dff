// Queue pairs that DPA kernels drive, and whose completions go to DPA completion contexts.
#pragma once

#include "doca/verbs/completion_queue.hpp"

namespace softdpu::device {
class CompletionQueue;
}

namespace softdpu::doca {

class Dpa;
class VerbsQp;

/// Gives a kernel's completion context an entry of the card's.
void complete_for_kernel(device::CompletionQueue& elements, const device::mlx5::Cqe& entry);

/// The completion queues that stand for a queue pair's DPA completion contexts, if it has any.
class DpaCompletions {
public:
    DpaCompletions(const VerbsContext& context, const QpConfig& config);

    bool any() const { return sends_ || receives_; }
    /// `config`, with those queues in it.
    QpConfig filled_in(QpConfig config) const;
    /// Kernels reach the rings only through calls, and programs free the rings' memory before the
    /// queue pair. So what the program has given is checked, and ours is used.
    VerbsPlacement placement(const VerbsPlacement& given, uint64_t ring_bytes) const;

private:
    std::optional<VerbsCq> sends_;
    std::optional<VerbsCq> receives_;
};

uint64_t dpa_handle_of(VerbsQp& qp, const Dpa& dpa);

}  // namespace softdpu::doca
