// What queues are made with.
#include "doca/common/memory/uar.hpp"
#include "doca/common/memory/umem.hpp"
#include "doca/verbs/queue_pair.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

template <class T>
typename T::CType* checked_handle(typename T::CType* handle) {
    return live<T>(handle).handle.get();
}

/// A queue of size 0 has no completion queue.
doca_verbs_cq* cq_or_null(doca_verbs_cq* cq) {
    return cq != nullptr ? checked_handle<VerbsCq>(cq) : nullptr;
}

}  // namespace

doca_error_t doca_verbs_cq_attr_create(doca_verbs_cq_attr** attributes) {
    return entry(__func__, [&] { create<CqAttributes>(attributes); });
}

doca_error_t doca_verbs_cq_attr_destroy(doca_verbs_cq_attr* attributes) {
    return entry(__func__, [&] { destroy<CqAttributes>(attributes); });
}

doca_error_t doca_verbs_cq_attr_set_cq_size(doca_verbs_cq_attr* attributes, uint32_t entries) {
    return entry(__func__, [&] { live<CqAttributes>(attributes).entries = entries; });
}

doca_error_t doca_verbs_cq_attr_set_entry_size(doca_verbs_cq_attr* attributes,
                                               doca_verbs_cq_entry_size size) {
    return entry(__func__, [&] {
        live<CqAttributes>(attributes).entry_size =
            in_range(size, 0, DOCA_VERBS_CQ_ENTRY_SIZE_128, "the size");
    });
}

doca_error_t doca_verbs_cq_attr_set_cq_overrun(doca_verbs_cq_attr* attributes, uint8_t ignored) {
    return entry(__func__, [&] { live<CqAttributes>(attributes).ignores_overrun = ignored; });
}

doca_error_t doca_verbs_cq_attr_set_cq_collapsed(doca_verbs_cq_attr* attributes,
                                                 uint8_t collapsed) {
    return entry(__func__, [&] { live<CqAttributes>(attributes).collapsed = collapsed; });
}

doca_error_t doca_verbs_cq_attr_set_external_datapath_en(doca_verbs_cq_attr* attributes,
                                                         uint8_t external) {
    return entry(__func__, [&] { live<CqAttributes>(attributes).external = external; });
}

doca_error_t doca_verbs_cq_attr_set_external_umem(doca_verbs_cq_attr* attributes, doca_umem* umem,
                                                  uint64_t offset) {
    return entry(__func__, [&] {
        live<CqAttributes>(attributes).placement.ring = {checked_handle<Umem>(umem), offset};
    });
}

doca_error_t doca_verbs_cq_attr_set_external_dbr_umem(doca_verbs_cq_attr* attributes,
                                                      doca_umem* umem, uint64_t offset) {
    return entry(__func__, [&] {
        live<CqAttributes>(attributes).placement.record = {checked_handle<Umem>(umem), offset};
    });
}

doca_error_t doca_verbs_cq_attr_set_external_uar(doca_verbs_cq_attr* attributes, doca_uar* uar) {
    return entry(__func__,
                 [&] { live<CqAttributes>(attributes).placement.uar = checked_handle<Uar>(uar); });
}

doca_error_t doca_verbs_qp_init_attr_create(doca_verbs_qp_init_attr** attributes) {
    return entry(__func__, [&] { create<QpInitAttributes>(attributes); });
}

doca_error_t doca_verbs_qp_init_attr_destroy(doca_verbs_qp_init_attr* attributes) {
    return entry(__func__, [&] { destroy<QpInitAttributes>(attributes); });
}

doca_error_t doca_verbs_qp_init_attr_set_pd(doca_verbs_qp_init_attr* attributes,
                                            doca_verbs_pd* pd) {
    return entry(__func__,
                 [&] { live<QpInitAttributes>(attributes).pd = checked_handle<VerbsPd>(pd); });
}

doca_error_t doca_verbs_qp_init_attr_set_send_cq(doca_verbs_qp_init_attr* attributes,
                                                 doca_verbs_cq* cq) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).send_cq = cq_or_null(cq); });
}

doca_error_t doca_verbs_qp_init_attr_set_receive_cq(doca_verbs_qp_init_attr* attributes,
                                                    doca_verbs_cq* cq) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).receive_cq = cq_or_null(cq); });
}

doca_error_t doca_verbs_qp_init_attr_set_external_umem(doca_verbs_qp_init_attr* attributes,
                                                       doca_umem* umem, uint64_t offset) {
    return entry(__func__, [&] {
        live<QpInitAttributes>(attributes).placement.ring = {checked_handle<Umem>(umem), offset};
    });
}

doca_error_t doca_verbs_qp_init_attr_set_external_dbr_umem(doca_verbs_qp_init_attr* attributes,
                                                           doca_umem* umem, uint64_t offset) {
    return entry(__func__, [&] {
        live<QpInitAttributes>(attributes).placement.record = {checked_handle<Umem>(umem), offset};
    });
}

doca_error_t doca_verbs_qp_init_attr_set_external_uar(doca_verbs_qp_init_attr* attributes,
                                                      doca_uar* uar) {
    return entry(__func__, [&] {
        live<QpInitAttributes>(attributes).placement.uar = checked_handle<Uar>(uar);
    });
}

doca_error_t doca_verbs_qp_init_attr_set_core_direct_master(doca_verbs_qp_init_attr* attributes,
                                                            uint8_t /*master*/) {
    IGNORE_SETTING("the right to post wait requests, which all have");
    return entry(__func__, [&] { live<QpInitAttributes>(attributes); });
}

doca_error_t doca_verbs_qp_init_attr_set_sq_wr(doca_verbs_qp_init_attr* attributes,
                                               uint32_t value) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).sends = value; });
}

uint32_t doca_verbs_qp_init_attr_get_sq_wr(const doca_verbs_qp_init_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpInitAttributes>(attributes).sends; });
}

doca_error_t doca_verbs_qp_init_attr_set_rq_wr(doca_verbs_qp_init_attr* attributes,
                                               uint32_t value) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).receives = value; });
}

uint32_t doca_verbs_qp_init_attr_get_rq_wr(const doca_verbs_qp_init_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpInitAttributes>(attributes).receives; });
}

doca_error_t doca_verbs_qp_init_attr_set_send_max_sges(doca_verbs_qp_init_attr* attributes,
                                                       uint32_t value) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).send_segments = value; });
}

uint32_t doca_verbs_qp_init_attr_get_send_max_sges(const doca_verbs_qp_init_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpInitAttributes>(attributes).send_segments; });
}

doca_error_t doca_verbs_qp_init_attr_set_receive_max_sges(doca_verbs_qp_init_attr* attributes,
                                                          uint32_t value) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).receive_segments = value; });
}

uint32_t doca_verbs_qp_init_attr_get_receive_max_sges(const doca_verbs_qp_init_attr* attributes) {
    return entry_value(__func__,
                       [&] { return live<QpInitAttributes>(attributes).receive_segments; });
}

doca_error_t doca_verbs_qp_init_attr_set_max_inline_data(doca_verbs_qp_init_attr* attributes,
                                                         uint32_t value) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).inline_bytes = value; });
}

uint32_t doca_verbs_qp_init_attr_get_max_inline_data(const doca_verbs_qp_init_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpInitAttributes>(attributes).inline_bytes; });
}

doca_error_t doca_verbs_qp_init_attr_set_sq_sig_all(doca_verbs_qp_init_attr* attributes,
                                                    int value) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).signals_all = value; });
}

int doca_verbs_qp_init_attr_get_sq_sig_all(const doca_verbs_qp_init_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpInitAttributes>(attributes).signals_all; });
}

doca_error_t doca_verbs_qp_init_attr_set_user_index(doca_verbs_qp_init_attr* attributes,
                                                    uint32_t value) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).user_index = value; });
}

uint32_t doca_verbs_qp_init_attr_get_user_index(const doca_verbs_qp_init_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpInitAttributes>(attributes).user_index; });
}

doca_error_t doca_verbs_qp_init_attr_set_qp_type(doca_verbs_qp_init_attr* attributes,
                                                 uint32_t value) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).type = value; });
}

uint32_t doca_verbs_qp_init_attr_get_qp_type(const doca_verbs_qp_init_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpInitAttributes>(attributes).type; });
}

doca_error_t doca_verbs_qp_init_attr_set_qp_context(doca_verbs_qp_init_attr* attributes,
                                                    void* value) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).user_data = value; });
}

void* doca_verbs_qp_init_attr_get_qp_context(const doca_verbs_qp_init_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpInitAttributes>(attributes).user_data; });
}

doca_error_t doca_verbs_qp_init_attr_set_external_datapath_en(doca_verbs_qp_init_attr* attributes,
                                                              uint8_t value) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).external = value; });
}

uint8_t doca_verbs_qp_init_attr_get_external_datapath_en(
    const doca_verbs_qp_init_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpInitAttributes>(attributes).external; });
}

doca_error_t doca_verbs_qp_init_attr_set_cqe_inline(doca_verbs_qp_init_attr* attributes,
                                                    uint8_t value) {
    return entry(__func__,
                 [&] { live<QpInitAttributes>(attributes).scatters_to_completions = value; });
}

uint8_t doca_verbs_qp_init_attr_get_cqe_inline(const doca_verbs_qp_init_attr* attributes) {
    return entry_value(__func__,
                       [&] { return live<QpInitAttributes>(attributes).scatters_to_completions; });
}

doca_error_t doca_verbs_qp_init_attr_set_send_dbr_mode(doca_verbs_qp_init_attr* attributes,
                                                       doca_verbs_qp_send_dbr_mode value) {
    return entry(__func__, [&] { live<QpInitAttributes>(attributes).record_mode = value; });
}

doca_verbs_qp_send_dbr_mode doca_verbs_qp_init_attr_get_send_dbr_mode(
    const doca_verbs_qp_init_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpInitAttributes>(attributes).record_mode; });
}
