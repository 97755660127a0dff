// What a queue pair is given as it changes state.
#include "doca/verbs/attributes.hpp"
#include "doca/verbs/context.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_verbs_ah_attr_create(doca_verbs_context* context,
                                       doca_verbs_ah_attr** attributes) {
    return entry(__func__, [&] {
        live<VerbsContext>(context);
        create<PathAttributes>(attributes);
    });
}

doca_error_t doca_verbs_ah_attr_destroy(doca_verbs_ah_attr* attributes) {
    return entry(__func__, [&] { destroy<PathAttributes>(attributes); });
}

doca_error_t doca_verbs_ah_attr_set_addr_type(doca_verbs_ah_attr* attributes,
                                              doca_verbs_addr_type type) {
    return entry(__func__, [&] {
        live<PathAttributes>(attributes).type =
            in_range(type, 0, DOCA_VERBS_ADDR_TYPE_IB_NO_GRH, "the type");
    });
}

doca_error_t doca_verbs_ah_attr_set_gid(doca_verbs_ah_attr* attributes, doca_verbs_gid gid) {
    return entry(__func__, [&] { live<PathAttributes>(attributes).gid = gid; });
}

doca_error_t doca_verbs_ah_attr_set_sgid_index(doca_verbs_ah_attr* attributes, uint8_t index) {
    return entry(__func__, [&] { live<PathAttributes>(attributes).gid_index = index; });
}

doca_error_t doca_verbs_ah_attr_set_hop_limit(doca_verbs_ah_attr* attributes, uint8_t /*limit*/) {
    IGNORE_SETTING("the hop limit");
    return entry(__func__, [&] { live<PathAttributes>(attributes); });
}

doca_error_t doca_verbs_ah_attr_set_traffic_class(doca_verbs_ah_attr* attributes,
                                                  uint8_t /*value*/) {
    IGNORE_SETTING("the traffic class");
    return entry(__func__, [&] { live<PathAttributes>(attributes); });
}

doca_error_t doca_verbs_ah_attr_set_dlid(doca_verbs_ah_attr* attributes, uint32_t /*lid*/) {
    IGNORE_SETTING("the LID, which Ethernet does not use");
    return entry(__func__, [&] { live<PathAttributes>(attributes); });
}

doca_error_t doca_verbs_ah_attr_set_sl(doca_verbs_ah_attr* attributes, uint8_t /*level*/) {
    IGNORE_SETTING("the service level");
    return entry(__func__, [&] { live<PathAttributes>(attributes); });
}

doca_error_t doca_verbs_ah_attr_set_static_rate(doca_verbs_ah_attr* attributes, uint8_t /*rate*/) {
    IGNORE_SETTING("the static rate");
    return entry(__func__, [&] { live<PathAttributes>(attributes); });
}

doca_error_t doca_verbs_qp_attr_create(doca_verbs_qp_attr** attributes) {
    return entry(__func__, [&] { create<QpAttributes>(attributes); });
}

doca_error_t doca_verbs_qp_attr_destroy(doca_verbs_qp_attr* attributes) {
    return entry(__func__, [&] { destroy<QpAttributes>(attributes); });
}

doca_error_t doca_verbs_qp_attr_set_ah_attr(doca_verbs_qp_attr* attributes,
                                            doca_verbs_ah_attr* path) {
    return entry(__func__, [&] {
        live<QpAttributes>(attributes).path = live<PathAttributes>(path).handle.get();
    });
}

doca_error_t doca_verbs_qp_attr_set_next_state(doca_verbs_qp_attr* attributes,
                                               doca_verbs_qp_state value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).next_state = value; });
}

doca_verbs_qp_state doca_verbs_qp_attr_get_next_state(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).next_state; });
}

doca_error_t doca_verbs_qp_attr_set_current_state(doca_verbs_qp_attr* attributes,
                                                  doca_verbs_qp_state value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).current_state = value; });
}

doca_verbs_qp_state doca_verbs_qp_attr_get_current_state(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).current_state; });
}

doca_error_t doca_verbs_qp_attr_set_path_mtu(doca_verbs_qp_attr* attributes, doca_mtu_size value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).mtu = value; });
}

doca_mtu_size doca_verbs_qp_attr_get_path_mtu(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).mtu; });
}

doca_error_t doca_verbs_qp_attr_set_rq_psn(doca_verbs_qp_attr* attributes, uint32_t value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).receive_psn = value; });
}

uint32_t doca_verbs_qp_attr_get_rq_psn(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).receive_psn; });
}

doca_error_t doca_verbs_qp_attr_set_sq_psn(doca_verbs_qp_attr* attributes, uint32_t value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).send_psn = value; });
}

uint32_t doca_verbs_qp_attr_get_sq_psn(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).send_psn; });
}

doca_error_t doca_verbs_qp_attr_set_dest_qp_num(doca_verbs_qp_attr* attributes, uint32_t value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).far_number = value; });
}

uint32_t doca_verbs_qp_attr_get_dest_qp_num(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).far_number; });
}

doca_error_t doca_verbs_qp_attr_set_allow_remote_write(doca_verbs_qp_attr* attributes, int value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).allows_write = value; });
}

int doca_verbs_qp_attr_get_allow_remote_write(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).allows_write; });
}

doca_error_t doca_verbs_qp_attr_set_allow_remote_read(doca_verbs_qp_attr* attributes, int value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).allows_read = value; });
}

int doca_verbs_qp_attr_get_allow_remote_read(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).allows_read; });
}

doca_error_t doca_verbs_qp_attr_set_atomic_mode(doca_verbs_qp_attr* attributes,
                                                doca_verbs_qp_atomic_type value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).atomic_mode = value; });
}

doca_verbs_qp_atomic_type doca_verbs_qp_attr_get_atomic_mode(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).atomic_mode; });
}

doca_error_t doca_verbs_qp_attr_set_pkey_index(doca_verbs_qp_attr* attributes, uint16_t value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).pkey_index = value; });
}

uint16_t doca_verbs_qp_attr_get_pkey_index(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).pkey_index; });
}

doca_error_t doca_verbs_qp_attr_set_port_num(doca_verbs_qp_attr* attributes, uint16_t value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).port = value; });
}

uint16_t doca_verbs_qp_attr_get_port_num(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).port; });
}

doca_error_t doca_verbs_qp_attr_set_ack_timeout(doca_verbs_qp_attr* attributes, uint16_t value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).timeout = value; });
}

uint16_t doca_verbs_qp_attr_get_ack_timeout(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).timeout; });
}

doca_error_t doca_verbs_qp_attr_set_retry_cnt(doca_verbs_qp_attr* attributes, uint16_t value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).retries = value; });
}

uint16_t doca_verbs_qp_attr_get_retry_cnt(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).retries; });
}

doca_error_t doca_verbs_qp_attr_set_rnr_retry(doca_verbs_qp_attr* attributes, uint16_t value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).receive_retries = value; });
}

uint16_t doca_verbs_qp_attr_get_rnr_retry(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).receive_retries; });
}

doca_error_t doca_verbs_qp_attr_set_min_rnr_timer(doca_verbs_qp_attr* attributes, uint16_t value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).receive_timer = value; });
}

uint16_t doca_verbs_qp_attr_get_min_rnr_timer(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).receive_timer; });
}

doca_error_t doca_verbs_qp_attr_set_max_rd_atomic(doca_verbs_qp_attr* attributes, uint8_t value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).reads_out = value; });
}

uint8_t doca_verbs_qp_attr_get_max_rd_atomic(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).reads_out; });
}

doca_error_t doca_verbs_qp_attr_set_max_dest_rd_atomic(doca_verbs_qp_attr* attributes,
                                                       uint8_t value) {
    return entry(__func__, [&] { live<QpAttributes>(attributes).reads_in = value; });
}

uint8_t doca_verbs_qp_attr_get_max_dest_rd_atomic(const doca_verbs_qp_attr* attributes) {
    return entry_value(__func__, [&] { return live<QpAttributes>(attributes).reads_in; });
}
