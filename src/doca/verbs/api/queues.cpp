#include "doca/common/memory/uar.hpp"
#include "doca/verbs/queue_pair.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_verbs_cq_create(doca_verbs_context* context, doca_verbs_cq_attr* attributes,
                                  doca_verbs_cq** cq) {
    return verbs_entry(__func__, [&] {
        create<VerbsCq>(cq, live<VerbsContext>(context), live<CqAttributes>(attributes));
    });
}

doca_error_t doca_verbs_cq_destroy(doca_verbs_cq* cq) {
    return entry(__func__, [&] { destroy<VerbsCq>(cq); });
}

uint32_t doca_verbs_cq_get_cqn(const doca_verbs_cq* cq) {
    return entry_value(__func__, [&] { return live<VerbsCq>(cq).queue->handle(); });
}

void doca_verbs_cq_get_wq(doca_verbs_cq* cq, void** ring, uint32_t* entries, uint8_t* entry_bytes) {
    entry(__func__, [&] {
        const VerbsCq& own = live<VerbsCq>(cq);
        std::tie(out(ring), out(entries), out(entry_bytes)) = std::tuple(
            pointer_to(own.memory.ring), own.entries, static_cast<uint8_t>(own.entry_bytes));
    });
}

void doca_verbs_cq_get_dbr_addr(doca_verbs_cq* cq, uint64_t** doorbell, uint32_t** consumed,
                                uint32_t** armed) {
    entry(__func__, [&] {
        constexpr uint64_t arming_register = 0x20;
        const QueueMemory& memory = live<VerbsCq>(cq).memory;
        auto* record = pointer_to<uint32_t>(memory.record);
        std::tie(out(doorbell), out(consumed), out(armed)) =
            std::tuple(reinterpret_cast<uint64_t*>(memory.doorbells.get() + arming_register),
                       record, record + 1);
    });
}

doca_error_t doca_verbs_qp_create(doca_verbs_context* context, doca_verbs_qp_init_attr* attributes,
                                  doca_verbs_qp** qp) {
    LACKS("queue pairs without a doorbell record");
    return verbs_entry(__func__, [&] {
        create<VerbsQp>(qp, live<VerbsContext>(context), live<QpInitAttributes>(attributes));
    });
}

doca_error_t doca_verbs_qp_destroy(doca_verbs_qp* qp) {
    return entry(__func__, [&] { destroy<VerbsQp>(qp); });
}

doca_error_t doca_verbs_qp_modify(doca_verbs_qp* qp, doca_verbs_qp_attr* attributes, int mask) {
    return verbs_entry(__func__, [&] {
        live<VerbsQp>(qp).modify(live<QpAttributes>(attributes), static_cast<uint32_t>(mask));
    });
}

doca_error_t doca_verbs_qp_query(doca_verbs_qp* qp, doca_verbs_qp_attr* attributes,
                                 doca_verbs_qp_init_attr* first_attributes) {
    return entry(__func__, [&] {
        const VerbsQp& own = live<VerbsQp>(qp);
        QpChange& now = live<QpAttributes>(attributes);
        QpConfig& first = live<QpInitAttributes>(first_attributes);
        doca_verbs_ah_attr* path = now.path;
        now = own.query();
        now.path = path;
        first = own.config;
    });
}

uint32_t doca_verbs_qp_get_qpn(const doca_verbs_qp* qp) {
    return entry_value(__func__, [&] { return live<VerbsQp>(qp).pair->number; });
}

void doca_verbs_qp_get_wq(const doca_verbs_qp* qp, void** sends, uint32_t* send_blocks,
                          void** receives, uint32_t* receive_entries, uint32_t* receive_bytes) {
    entry(__func__, [&] {
        const verbs::QueuePair::Options& rings = live<VerbsQp>(qp).pair->options();
        std::tie(out(sends), out(send_blocks), out(receives), out(receive_entries),
                 out(receive_bytes)) =
            std::tuple(pointer_to(rings.sends.address), rings.sends.blocks,
                       pointer_to(rings.receives.address), rings.receives.entries,
                       rings.receives.entry_bytes);
    });
}

void* doca_verbs_qp_get_dbr_addr(const doca_verbs_qp* qp) {
    return entry_value(__func__, [&] { return pointer_to(live<VerbsQp>(qp).memory.record); });
}

void* doca_verbs_qp_get_uar_addr(const doca_verbs_qp* qp) {
    return entry_value(
        __func__, [&] { return live<VerbsQp>(qp).memory.doorbells.get() + Uar::first_register; });
}
