// What the program fills in before it makes or changes a queue. Each is checked as it is used.
#pragma once

#include <doca_verbs.h>

#include <functional>

#include "device/format/mlx5_cqe.hpp"
#include "doca/common/object/handle.hpp"

namespace softdpu::doca {

/// Where the program wants a queue's parts to lie. SoftDPU supplies what it leaves out.
struct VerbsPlacement {
    struct InUmem {
        doca_umem* umem = nullptr;
        uint64_t offset = 0;
    };

    InUmem ring;
    InUmem record;
    doca_uar* uar = nullptr;
};

struct CqConfig {
    uint32_t entries = 0;
    doca_verbs_cq_entry_size entry_size = DOCA_VERBS_CQ_ENTRY_SIZE_64;
    uint8_t ignores_overrun = 0;
    uint8_t collapsed = 0;
    uint8_t external = 0;
    VerbsPlacement placement{};
    std::function<void(const device::mlx5::Cqe&)> sink{};
};

struct QpConfig {
    doca_verbs_pd* pd = nullptr;
    doca_verbs_cq* send_cq = nullptr;
    doca_verbs_cq* receive_cq = nullptr;
    doca_dpa_completion* send_dpa_completion = nullptr;
    doca_dpa_completion* receive_dpa_completion = nullptr;
    uint32_t type = DOCA_VERBS_QP_TYPE_RC;
    uint32_t sends = 0;
    uint32_t receives = 0;
    uint32_t send_segments = 0;
    uint32_t receive_segments = 0;
    uint32_t inline_bytes = 0;
    uint32_t user_index = 0;
    void* user_data = nullptr;
    int signals_all = 0;
    uint8_t external = 0;
    uint8_t scatters_to_completions = 0;
    doca_verbs_qp_send_dbr_mode record_mode = DOCA_VERBS_QP_SEND_DBR_MODE_DBR_VALID;
    VerbsPlacement placement;
};

struct QpChange {
    doca_verbs_qp_state next_state = DOCA_VERBS_QP_STATE_RST;
    doca_verbs_qp_state current_state = DOCA_VERBS_QP_STATE_RST;
    doca_mtu_size mtu = DOCA_MTU_SIZE_256_BYTES;
    uint32_t receive_psn = 0;
    uint32_t send_psn = 0;
    uint32_t far_number = 0;
    int allows_write = 0;
    int allows_read = 0;
    doca_verbs_qp_atomic_type atomic_mode = DOCA_VERBS_QP_ATOMIC_MODE_NONE;
    uint16_t pkey_index = 0;
    uint16_t port = 1;
    uint16_t timeout = 0;
    uint16_t retries = 0;
    uint16_t receive_retries = 0;
    uint16_t receive_timer = 0;
    uint8_t reads_out = 1;
    uint8_t reads_in = 1;
    doca_verbs_ah_attr* path = nullptr;
};

struct VerbsPath {
    doca_verbs_addr_type type = DOCA_VERBS_ADDR_TYPE_IPv4;
    doca_verbs_gid gid{};
    uint8_t gid_index = 0;
};

template <class C, class Values>
struct VerbsAttributes : Values {
    using CType = C;
    Handle<C> handle{this};
};

using CqAttributes = VerbsAttributes<doca_verbs_cq_attr, CqConfig>;
using QpInitAttributes = VerbsAttributes<doca_verbs_qp_init_attr, QpConfig>;
using QpAttributes = VerbsAttributes<doca_verbs_qp_attr, QpChange>;
using PathAttributes = VerbsAttributes<doca_verbs_ah_attr, VerbsPath>;

}  // namespace softdpu::doca
