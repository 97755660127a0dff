#include "doca/verbs/dpa_data_path.hpp"

#include "doca/dpa/device_verbs.hpp"
#include "doca/verbs/queue_pair.hpp"

namespace softdpu::doca {
namespace {

static_assert(sizeof(ibv_sge) == sizeof(doca_dpa_dev_verbs_sge));

void stand_in_for(doca_dpa_completion* completion, const VerbsContext& context,
                  std::optional<VerbsCq>& queue) {
    if (completion == nullptr) return;
    queue.emplace(context, CqConfig{.entries = 2,
                                    .external = 1,
                                    .sink = [elements = live<DpaCompletion>(completion).queue()](
                                                const device::mlx5::Cqe& entry) {
                                        complete_for_kernel(*elements, entry);
                                    }});
}

ibv_wr_opcode request_of(uint32_t opcode) {
    switch (opcode) {
        case DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE: return IBV_WR_RDMA_WRITE;
        case DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE_WITH_IMM: return IBV_WR_RDMA_WRITE_WITH_IMM;
        case DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_SEND: return IBV_WR_SEND;
        case DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_SEND_WITH_IMM: return IBV_WR_SEND_WITH_IMM;
        case DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_READ: return IBV_WR_RDMA_READ;
        case DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_ATOMIC_CMP_SWAP: return IBV_WR_ATOMIC_CMP_AND_SWP;
        case DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_ATOMIC_FETCH_ADD: return IBV_WR_ATOMIC_FETCH_AND_ADD;
        default: refuse_argument(fmt::format("the opcode {:#x} is none; was it set?", opcode));
    }
}

struct VerbsList {
    explicit VerbsList(KernelRing::Pieces pieces) : count(static_cast<int>(pieces.size())) {
        std::memcpy(entries.data(), pieces.data(), pieces.size_bytes());
    }

    std::array<ibv_sge, KernelRing::most_pieces> entries;
    int count;
};

class PairSends final : public KernelRing {
public:
    explicit PairSends(VerbsQp& qp)
        : KernelRing(qp.handle.subject(), "doca_dpa_dev_verbs_qp_commit_send"), qp_(qp) {}

private:
    uint16_t write(const doca_dpa_dev_verbs_send_wr& given, Pieces pieces) override {
        const auto flag = [&](uint32_t ours, unsigned theirs) {
            return (given.send_flags & ours) != 0 ? theirs : 0;
        };
        VerbsList list(pieces);
        ibv_send_wr request{
            .sg_list = list.entries.data(),
            .num_sge = list.count,
            .opcode = request_of(given.opcode),
            .send_flags = flag(DOCA_DPA_DEV_VERBS_SEND_WR_FLAGS_SIGNALED, IBV_SEND_SIGNALED) |
                          flag(DOCA_DPA_DEV_VERBS_SEND_WR_FLAGS_SOLICITED, IBV_SEND_SOLICITED),
            .imm_data = device::byte_swapped(given.imm_data),
            .wr = {.rdma = {given.rdma_remote_addr, given.rdma_rkey}}};
        if (request.opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
            request.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
            request.wr.atomic = {given.atomic_remote_addr, given.atomic_compare_add,
                                 given.atomic_swap, given.atomic_rkey};
        }
        return qp_.queues_for_dpa().stage(request);
    }
    void start(diag::Site site) override { qp_.queues_for_dpa().start_sends(site); }

    VerbsQp& qp_;
};

class PairReceives final : public KernelRing {
public:
    explicit PairReceives(VerbsQp& qp)
        : KernelRing(qp.handle.subject(), "doca_dpa_dev_verbs_qp_commit_recv"), qp_(qp) {}

private:
    uint16_t write(const doca_dpa_dev_verbs_send_wr& /*given*/, Pieces pieces) override {
        VerbsList list(pieces);
        return qp_.queues_for_dpa().stage(
            ibv_recv_wr{.sg_list = list.entries.data(), .num_sge = list.count});
    }
    void start(diag::Site site) override { qp_.queues_for_dpa().start_receives(site); }

    VerbsQp& qp_;
};

class DpaDataPath final : public KernelDataPath {
public:
    DpaDataPath(VerbsQp& qp, const Dpa& dpa)
        : sends_(qp),
          receives_(qp),
          rings_{qp.config.sends != 0 ? &sends_ : nullptr,
                 qp.config.receives != 0 ? &receives_ : nullptr, dpa.domain()} {}

    uint64_t device_handle() { return handle_.get(&rings_); }
    void detach() override { handle_.revoke(); }

private:
    PairSends sends_;
    PairReceives receives_;
    KernelRings rings_;
    DeviceHandle<doca_dpa_dev_verbs_qp> handle_;
};

}  // namespace

void complete_for_kernel(device::CompletionQueue& elements, const device::mlx5::Cqe& entry) {
    using Kind = device::mlx5::Cqe::Kind;
    using device::ReceiveOpcode;
    const bool of_request = entry.kind == Kind::request || entry.kind == Kind::request_error;
    ReceiveOpcode opcode = of_request ? ReceiveOpcode::none : ReceiveOpcode::send;
    if (entry.kind == Kind::send_immediate) opcode = ReceiveOpcode::send_immediate;
    if (entry.kind == Kind::write_immediate) opcode = ReceiveOpcode::write_immediate;
    elements.complete(
        {.value = entry.time,
         .length = entry.length,
         .immediate = device::byte_swapped(entry.immediate),
         .connection = entry.user_index,
         .index = entry.index,
         .kind = of_request ? device::Completion::Kind::request : device::Completion::Kind::receive,
         .opcode = opcode,
         .status = entry.syndrome == device::mlx5::Syndrome::none ? device::Status::ok
                                                                  : device::Status::refused});
}

DpaCompletions::DpaCompletions(const VerbsContext& context, const QpConfig& config) {
    stand_in_for(config.send_dpa_completion, context, sends_);
    stand_in_for(config.receive_dpa_completion, context, receives_);
    if ((sends_ && config.send_cq != nullptr) || (receives_ && config.receive_cq != nullptr))
        refuse_argument("a work queue has both a completion queue and a DPA completion context");
    if (any() && config.external == 0)
        refuse_argument("a queue pair with DPA completions must have an external data path");
}

QpConfig DpaCompletions::filled_in(QpConfig config) const {
    if (sends_) config.send_cq = sends_->handle.get();
    if (receives_) config.receive_cq = receives_->handle.get();
    return config;
}

VerbsPlacement DpaCompletions::placement(const VerbsPlacement& given, uint64_t ring_bytes) const {
    if (!any()) return given;
    const QueueMemory checked(given, ring_bytes, true);
    return {};
}

uint64_t dpa_handle_of(VerbsQp& qp, const Dpa& dpa) {
    dpa.program();
    qp.queues_for_dpa();
    if (!qp.dpa_path) qp.kernels = qp.dpa_path = std::make_shared<DpaDataPath>(qp, dpa);
    return static_cast<DpaDataPath&>(*qp.dpa_path).device_handle();
}

}  // namespace softdpu::doca
