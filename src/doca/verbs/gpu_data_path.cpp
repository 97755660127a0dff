#include "doca/verbs/gpu_data_path.hpp"

#include "base/scope_exit.hpp"
#include "diag/rules/verbs.hpp"

namespace softdpu::doca {
namespace {

using verbs::DoorbellPage;

constexpr Duration stall_patience = 1s;

constinit thread_local PollPacer proxy_pacer;

uint64_t load_count(uint64_t& count) {
    return std::atomic_ref(count).load(std::memory_order_acquire);
}

VerbsQp& exportable(VerbsQp& qp, doca_gpu_dev_verbs_nic_handler handler) {
    if (handler > DOCA_GPUNETIO_VERBS_NIC_HANDLER_GPU_SM_DB &&
        handler != DOCA_GPUNETIO_VERBS_NIC_HANDLER_GPU_SM_BF)
        refuse_argument(fmt::format("{} is no handler", static_cast<int>(handler)));
    if (qp.config.external == 0) refuse_argument("the queue pair has no external data path");
    if (!qp.kernels.expired())
        refuse_state(qp.handle.subject(), "kernels already drive this queue pair");
    return qp;
}

}  // namespace

GpuDataPath::GpuDataPath(GpuContext& gpu, VerbsQp& qp, doca_gpu_dev_verbs_nic_handler handler)
    : qp_(qp),
      record_({qp.memory.record, 8}, 4, "the doorbell record"),
      shared_(gpu.make<doca_gpu_dev_verbs_qp>(0)),
      doorbells_(gpu.allocate(DoorbellPage::bytes, DoorbellPage::bytes)),
      has_proxy_(handler == DOCA_GPUNETIO_VERBS_NIC_HANDLER_CPU_PROXY) {
    card_ = {attend, handle_.get(this)};
    const verbs::QueuePair::Options& rings = qp.pair->options();
    const uint32_t number = qp.pair->number;
    const auto control_word = [&](uint32_t segments) {
        return device::byte_swapped(number << 8 | segments);
    };
    auto* words = reinterpret_cast<uint64_t*>(doorbells_.get());
    *shared_ = {
        .sq_wqe_daddr = pointer_to<uint8_t>(rings.sends.address),
        .sq_dbrec = pointer_to<uint32_t>(rings.sends.record),
        .sq_db = has_proxy_ ? &words[0] : &words[DoorbellPage::first_register / sizeof *words],
        .sq_wqe_num = static_cast<uint16_t>(rings.sends.blocks),
        .sq_wqe_mask = static_cast<uint16_t>(std::max(rings.sends.blocks, 1U) - 1),
        .sq_num = number,
        .sq_num_shift8 = number << 8,
        .sq_num_shift8_be = control_word(0),
        .sq_num_shift8_be_1ds = control_word(1),
        .sq_num_shift8_be_2ds = control_word(2),
        .sq_num_shift8_be_3ds = control_word(3),
        .sq_num_shift8_be_4ds = control_word(4),
        .sq_num_shift8_be_5ds = control_word(5),
        .rq_wqe_daddr = pointer_to<uint8_t>(rings.receives.address),
        .rq_dbrec = pointer_to<uint32_t>(rings.receives.record),
        .rq_db = &words[1],
        .rq_wqe_num = static_cast<uint16_t>(rings.receives.entries),
        .rq_wqe_mask = static_cast<uint16_t>(std::max(rings.receives.entries, 1U) - 1),
        .rcv_wqe_size = rings.receives.entry_bytes,
        .nic_handler = handler != DOCA_GPUNETIO_VERBS_NIC_HANDLER_AUTO
                           ? handler
                           : DOCA_GPUNETIO_VERBS_NIC_HANDLER_GPU_SM_DB,
        .softdpu_card = card_};
    describe_queue(qp.send_cq, SOFTDPU_GPU_VERBS_POLLS_SENDS, shared_->cq_sq);
    describe_queue(qp.receive_cq, SOFTDPU_GPU_VERBS_POLLS_RECEIVES, shared_->cq_rq);
    // A real GPU could not reach the page that the queue pair was made with.
    qp.pair->use_doorbells(doorbells_);
}

void GpuDataPath::detach() {
    if (std::exchange(detached_, true)) return;
    handle_.revoke();
    qp_.kernels.reset();
    if (qp_.send_cq != nullptr && qp_.send_cq->queue->produced() != last_counts_.completions)
        stall_.wait_ended();
}

void GpuDataPath::describe_queue(const VerbsCq* cq, softdpu_gpu_verbs_event poll,
                                 doca_gpu_dev_verbs_cq& described) const {
    if (cq == nullptr) return;
    described = {.cqe_daddr = pointer_to<uint8_t>(cq->memory.ring),
                 .dbrec = pointer_to<uint32_t>(cq->memory.record),
                 .cq_num = cq->queue->handle(),
                 .cqe_num = cq->entries,
                 .cqe_mask = cq->entries - 1,
                 .cqe_size = static_cast<uint8_t>(cq->entry_bytes),
                 .softdpu_card = card_,
                 .softdpu_poll = poll};
}

template <class Work>
bool GpuDataPath::while_attached(uint64_t handle, const Work& work) {
    grace::enter();
    const ScopeExit leave(grace::leave);
    auto* path = find<GpuDataPath, GpuDataPath>(handle);
    if (path != nullptr) work(*path);
    return path != nullptr;
}

void GpuDataPath::attend(uint64_t handle, softdpu_gpu_verbs_event event, uintptr_t site) try {
    while_attached(handle, [&](const GpuDataPath& path) {
        verbs::QueuePair& pair = *path.qp_.pair;
        switch (event) {
            case SOFTDPU_GPU_VERBS_SENT: pair.will_send(site); return pair.take_sends();
            case SOFTDPU_GPU_VERBS_RECEIVES_POSTED: return pair.take_receives(site);
            case SOFTDPU_GPU_VERBS_POLLS_SENDS: return pair.options().send_cq->poll();
            case SOFTDPU_GPU_VERBS_POLLS_RECEIVES: return pair.receive_cq().poll();
        }
    });
} catch (const std::exception& error) {
    diag::report({diag::system_failure, error.what(), site});
}

// A kernel posts its receives before it tells the peer, so those must get there first.
void GpuDataPath::act_as_proxy() {
    if (!has_proxy_) {
        throw Violation(diag::object_state, DOCA_ERROR_NOT_SUPPORTED,
                        "the queue pair's handler is not the CPU proxy");
    }
    auto* words = reinterpret_cast<uint64_t*>(doorbells_.get());
    bool moved = false;
    const auto pass_on = [&](uint64_t count, uint64_t offset, softdpu_gpu_verbs_event event) {
        const uint32_t word = device::byte_swapped(static_cast<uint32_t>(count & 0xffff));
        std::ignore = record_.write(offset, &word, sizeof word);
        attend(card_.handle, event, diag::current_call.site);
        moved = true;
    };
    if (const std::unique_lock lock(proxy_lock_, std::try_to_lock); lock) {
        const uint64_t sends = load_count(words[0]);
        const uint64_t receives = load_count(words[1]);
        if (std::exchange(receives_passed_on_, receives) != receives)
            pass_on(receives, 0, SOFTDPU_GPU_VERBS_RECEIVES_POSTED);
        if (sends != sends_passed_on_) {
            std::atomic_ref(words[DoorbellPage::first_register / sizeof *words]).store(sends);
            pass_on(sends, sizeof(uint32_t), SOFTDPU_GPU_VERBS_SENT);
            sends_passed_on_ = sends;
        }
    }
    moved ? proxy_pacer.found_work() : proxy_pacer.found_nothing();
}

Time GpuDataPath::run(Time now) {
    const bool attached =
        while_attached(card_.handle, [&](GpuDataPath& path) { path.look_for_stall(now); });
    return attached ? now + stall_patience / 2 : dismissed;
}

void GpuDataPath::look_for_stall(Time now) {
    const uint64_t submitted = load_count(shared_->sq_wqe_pi);
    const Counts counts{load_count(shared_->sq_rsvd_index), submitted,
                        has_proxy_ ? uint64_t{sends_passed_on_} : submitted,
                        load_count(shared_->cq_sq.softdpu_awaited), qp_.send_cq->queue->produced()};
    if (std::exchange(last_counts_, counts) != counts) {
        stall_.wait_ended();
        unchanged_since_ = now;
    }
    if (unchanged_since_ == never || now < unchanged_since_ + stall_patience) return;
    const std::string reason = reason_for_stall(counts);
    if (reason.empty()) return;
    unchanged_since_ = never;
    const uint64_t site = load_count(shared_->cq_sq.softdpu_site);
    stall_.report({diag::gpu_verbs_stalled, reason, site != 0 ? site : qp_.handle.subject().created,
                   qp_.handle.subject()});
}

// A kernel may well wait for a request that another has yet to reserve.
std::string GpuDataPath::reason_for_stall(const Counts& counts) const {
    if (counts.passed_on < counts.submitted) {
        return fmt::format(
            "kernels have submitted {} requests to the CPU proxy, which has passed on {}; "
            "nobody has called doca_gpu_verbs_cpu_proxy_progress for a second",
            counts.submitted, counts.passed_on);
    }
    if (static_cast<int32_t>(static_cast<uint32_t>(counts.awaited) - counts.completions) <= 0 ||
        !qp_.pair->is_idle())
        return {};
    const std::string wait =
        fmt::format("a kernel has waited a second for completion {}", counts.awaited - 1);
    if (counts.awaited <= counts.submitted) {
        return fmt::format("{}, but its {} requests are done, and only {} of them asked for one",
                           wait, counts.submitted, counts.completions);
    }
    if (counts.awaited > counts.reserved) return {};
    return fmt::format("{}, but only {} of the {} reserved requests have been submitted", wait,
                       counts.submitted, counts.reserved);
}

GpuVerbsQp::GpuVerbsQp(GpuContext& gpu, VerbsQp& qp, doca_gpu_dev_verbs_nic_handler handler)
    : path(std::make_shared<GpuDataPath>(gpu, exportable(qp, handler), handler)) {
    qp.kernels = path;
    if (diag::checking() && qp.send_cq != nullptr)
        path->schedule(Clock::now() + stall_patience / 2);
}

}  // namespace softdpu::doca
