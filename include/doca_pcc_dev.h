/* For the device code of a reaction point, which sets each RDMA flow's rate from events.
 * Link it with -ldoca_pcc_dev. */
#ifndef SOFTDPU_DOCA_PCC_DEV_H
#define SOFTDPU_DOCA_PCC_DEV_H

#include <doca_pcc_dev_common.h>
#include <doca_pcc_dev_services.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A rate is a fraction of the line's, with 20 bits after the point. */
#define DOCA_PCC_DEV_LOG_MAX_RATE (20)
#define DOCA_PCC_DEV_MAX_RATE (1U << DOCA_PCC_DEV_LOG_MAX_RATE)
#define DOCA_PCC_DEV_DEFAULT_RATE (DOCA_PCC_DEV_MAX_RATE >> 8)

#define DOCA_PCC_DEV_MAX_NUM_ALGOS (8)
#define DOCA_PCC_DEV_MAX_NUM_USER_SLOTS (8)
#define DOCA_PCC_DEV_MAX_NUM_PARAMS_PER_ALGO (38)
#define DOCA_PCC_DEV_MAX_NUM_COUNTERS_PER_ALGO (63)
#define DOCA_PCC_DEV_ALGO_SLOT_INTERNAL (15)
#define DOCA_PCC_DEV_ALGO_INDEX_INTERNAL (15)

#define DOCA_PCC_DEV_ACK_NACK_TX_EVENT_DISABLED_SUPPORTED (1)
#define DOCA_PCC_DEV_TX_FLAG_ACK_EXPECTED (1 << 0)
#define DOCA_PCC_DEV_TX_FLAG_OVERLOADED (1 << 1)
#define DOCA_PCC_DEV_TX_FLAG_RTT_REQ_SENT (1 << 2)

/** The modelled link raises only CNP, TX, ACK and RTT. */
typedef enum {
    DOCA_PCC_DEV_EVNT_NULL,
    DOCA_PCC_DEV_EVNT_FW,
    DOCA_PCC_DEV_EVNT_ROCE_CNP,
    DOCA_PCC_DEV_EVNT_ROCE_TX,
    DOCA_PCC_DEV_EVNT_ROCE_ACK,
    DOCA_PCC_DEV_EVNT_ROCE_NACK,
    DOCA_PCC_DEV_EVNT_RTT,
    DOCA_PCC_DEV_EVNT_ROCE_TX_FOR_ACK_NACK
} doca_pcc_dev_event_type_enum;

typedef enum {
    DOCA_PCC_DEV_NACK_EVNT_NULL,
    DOCA_PCC_DEV_NACK_EVNT_RNR,
    DOCA_PCC_DEV_NACK_EVNT_OOS,
    DOCA_PCC_DEV_NACK_EVNT_DUP_READ
} doca_pcc_dev_nack_event_sub_type_enum;

/* ---- An event. Read it with the functions of doca_pcc_dev_event.h ---- */

typedef struct mlnx_cc_event_general_attr_t {
    uint32_t ev_type : 8;
    uint32_t ev_subtype : 8;
    uint32_t port_num : 4;
    uint32_t plane_num : 4;
    uint32_t flags : 8;
} doca_pcc_dev_event_general_attr_t;

typedef struct mlnx_cc_roce_tx_cntrs_t {
    uint32_t sent_32bytes : 16;
    uint32_t sent_pkts : 16;
} doca_pcc_dev_roce_tx_cntrs_t;

typedef struct mlnx_cc_roce_tx_extra_t {
    uint32_t flow_qpn;
} doca_pcc_dev_roce_tx_extra_t;

typedef struct mlnx_cc_roce_tx_t {
    uint32_t first_timestamp;
    doca_pcc_dev_roce_tx_cntrs_t cntrs;
    doca_pcc_dev_roce_tx_extra_t extra;
} doca_pcc_dev_roce_tx_t;

typedef struct mlnx_cc_ack_nack_cnp_extra_t {
    uint32_t num_coalesced : 16;
} doca_pcc_dev_ack_nack_cnp_extra_t;

typedef struct mlnx_cc_ack_nack_cnp_t {
    uint32_t first_timestamp;
    uint32_t first_sn;
    doca_pcc_dev_ack_nack_cnp_extra_t extra;
} doca_pcc_dev_ack_nack_cnp_t;

typedef struct mlnx_cc_rtt_tstamp_t {
    uint32_t req_send_timestamp;
    uint32_t req_recv_timestamp;
    uint32_t resp_send_timestamp;
} doca_pcc_dev_rtt_tstamp_t;

typedef struct mlnx_cc_fw_data_t {
    uint32_t data[3];
} doca_pcc_dev_fw_data_t;

typedef union mlnx_cc_event_spec_attr_t {
    doca_pcc_dev_roce_tx_t roce_tx;
    doca_pcc_dev_ack_nack_cnp_t ack_nack_cnp;
    doca_pcc_dev_rtt_tstamp_t rtt_tstamp;
    doca_pcc_dev_fw_data_t fw_data;
} doca_pcc_dev_event_spec_attr_t;

typedef struct mlnx_cc_event_t {
    doca_pcc_dev_event_general_attr_t ev_attr;
    uint32_t flow_tag;
    uint32_t sn;
    uint32_t timestamp;
    doca_pcc_dev_event_spec_attr_t ev_spec_attr;
    uint32_t softdpu_reply[3]; /* The far end's words in the answer to a probe. */
} doca_pcc_dev_event_t;

/* ---- The algorithm ---- */

/** What it may keep for each flow. It is zero at the flow's first event. */
typedef struct mlnx_cc_algo_ctxt_t {
    uint32_t data[12];
} doca_pcc_dev_algo_ctxt_t;

typedef struct mlnx_cc_attr_t {
    uint32_t algo_slot : 4;
    uint32_t overload : 1;
} doca_pcc_dev_attr_t;

/** It comes with the flow's rate, and no request. */
typedef struct doca_pcc_dev_results {
    uint32_t rate;
    union { /* Send a probe with the flow's next burst. */
        uint32_t rtt_req;
        uint32_t probe_req;
    };
    uint32_t probe_type_slot;
    uint32_t credits; /* These two do nothing, as on a BlueField-3. */
    uint32_t reload_credits;
} doca_pcc_dev_results_t;

#pragma GCC visibility push(default)
/* The program defines these three. */
/** Registers its algorithms. Events whose bit, 1 << type, it sets are never passed on. */
void doca_pcc_dev_user_init(uint32_t* disabled_events);
void doca_pcc_dev_user_algo(doca_pcc_dev_algo_ctxt_t* context, doca_pcc_dev_event_t* event,
                            const doca_pcc_dev_attr_t* attr, doca_pcc_dev_results_t* results);
/** Checks new values for `count` parameters from the id `first` on, and stores them in `params`,
 * which has all of the slot's. */
doca_pcc_dev_error_t doca_pcc_dev_user_set_algo_params(uint32_t port, uint32_t slot, uint32_t first,
                                                       uint32_t count, const uint32_t* values,
                                                       uint32_t* params);

/** SoftDPU's own algorithm, for the flows that the program leaves alone. */
void doca_pcc_dev_default_internal_algo(doca_pcc_dev_algo_ctxt_t* context,
                                        doca_pcc_dev_event_t* event,
                                        const doca_pcc_dev_attr_t* attr,
                                        doca_pcc_dev_results_t* results);
/** Not supported: it fails. */
doca_pcc_dev_error_t doca_pcc_dev_custom_header_set(doca_pcc_dev_algo_ctxt_t* context,
                                                    doca_pcc_dev_event_t* event, uint32_t* header,
                                                    uint32_t words, uint32_t wait);
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
