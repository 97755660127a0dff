/* Reading a reaction point's events. Timestamps are nanoseconds of the link's virtual clock, and
 * wrap every 4.3 seconds. */
#ifndef SOFTDPU_DOCA_PCC_DEV_EVENT_H
#define SOFTDPU_DOCA_PCC_DEV_EVENT_H

#include <doca_pcc_dev.h>

#ifdef __cplusplus
extern "C" {
#endif

FORCE_INLINE doca_pcc_dev_event_general_attr_t
doca_pcc_dev_get_ev_attr(doca_pcc_dev_event_t* event) {
    return event->ev_attr;
}
/** Another number for each flow. */
FORCE_INLINE uint32_t doca_pcc_dev_get_flowtag(doca_pcc_dev_event_t* event) {
    return event->flow_tag;
}
FORCE_INLINE uint32_t doca_pcc_dev_get_sn(doca_pcc_dev_event_t* event) {
    return event->sn;
}
FORCE_INLINE uint32_t doca_pcc_dev_get_timestamp(doca_pcc_dev_event_t* event) {
    return event->timestamp;
}
FORCE_INLINE uint32_t doca_pcc_dev_get_ttl_hoplimit(doca_pcc_dev_event_t* event) {
    (void)event;
    return 64;
}
FORCE_INLINE uint32_t doca_pcc_dev_get_fw_settings(doca_pcc_dev_event_t* event, int word) {
    return event->ev_spec_attr.fw_data.data[word];
}

/* ---- TX, and for the first one ACK and CNP too ---- */

FORCE_INLINE uint32_t doca_pcc_dev_get_roce_first_timestamp(doca_pcc_dev_event_t* event) {
    return event->ev_spec_attr.roce_tx.first_timestamp;
}
FORCE_INLINE doca_pcc_dev_roce_tx_cntrs_t
doca_pcc_dev_get_roce_tx_cntrs(doca_pcc_dev_event_t* event) {
    return event->ev_spec_attr.roce_tx.cntrs;
}
FORCE_INLINE uint32_t doca_pcc_dev_get_flow_qpn(doca_pcc_dev_event_t* event) {
    return event->ev_spec_attr.roce_tx.extra.flow_qpn;
}

/* ---- ACK and CNP ---- */

FORCE_INLINE uint32_t doca_pcc_dev_get_roce_ack_first_sn(doca_pcc_dev_event_t* event) {
    return event->ev_spec_attr.ack_nack_cnp.first_sn;
}
FORCE_INLINE doca_pcc_dev_ack_nack_cnp_extra_t
doca_pcc_dev_get_ack_nack_cnp_extra(doca_pcc_dev_event_t* event) {
    return event->ev_spec_attr.ack_nack_cnp.extra;
}

/* ---- RTT ---- */

FORCE_INLINE uint32_t doca_pcc_dev_get_rtt_req_send_timestamp(doca_pcc_dev_event_t* event) {
    return event->ev_spec_attr.rtt_tstamp.req_send_timestamp;
}
FORCE_INLINE uint32_t doca_pcc_dev_get_rtt_req_recv_timestamp(doca_pcc_dev_event_t* event) {
    return event->ev_spec_attr.rtt_tstamp.req_recv_timestamp;
}
FORCE_INLINE uint32_t doca_pcc_dev_get_rtt_resp_send_timestamp(doca_pcc_dev_event_t* event) {
    return event->ev_spec_attr.rtt_tstamp.resp_send_timestamp;
}
/** What a notification point's handler wrote, or else those three timestamps. */
FORCE_INLINE unsigned char* doca_pcc_dev_get_rtt_raw_data(doca_pcc_dev_event_t* event) {
    return (unsigned char*)event->softdpu_reply;
}
FORCE_INLINE size_t doca_pcc_dev_get_rtt_raw_data_size(doca_pcc_dev_event_t* event) {
    return sizeof event->softdpu_reply;
}
/** Answers of version 0 have neither of the two values below. */
FORCE_INLINE uint32_t doca_pcc_dev_get_rtt_resp_version(doca_pcc_dev_event_t* event) {
    (void)event;
    return 0;
}
FORCE_INLINE uint32_t doca_pcc_dev_get_rtt_resp_port_type(doca_pcc_dev_event_t* event) {
    (void)event;
    return 0;
}
FORCE_INLINE uint32_t doca_pcc_dev_get_rtt_np_rx_byte_counter(doca_pcc_dev_event_t* event) {
    (void)event;
    return 0;
}

#ifdef __cplusplus
}
#endif

#endif
