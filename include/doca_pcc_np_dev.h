/* For the device code of a notification point, which answers the probes that reach its card.
 * Link it with -ldoca_pcc_np_dev. */
#ifndef SOFTDPU_DOCA_PCC_NP_DEV_H
#define SOFTDPU_DOCA_PCC_NP_DEV_H

#include <doca_pcc_dev_common.h>
#include <doca_pcc_dev_services.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Read it with the functions below. */
struct doca_pcc_np_dev_request_packet {
    uint8_t* frame;
    uint32_t size;
    uint32_t l4_offset;
    uint32_t payload_offset;
    uint8_t port;
};

struct doca_pcc_np_dev_response_packet {
    struct doca_pcc_np_dev_request_packet* in;
    uint8_t* data; /* The sender reads it with doca_pcc_dev_get_rtt_raw_data. */
    size_t size;
};

#pragma GCC visibility push(default)
/** The program defines this. The probe is answered only if it succeeds. */
doca_pcc_dev_error_t doca_pcc_dev_np_user_packet_handler(
    struct doca_pcc_np_dev_request_packet* in, struct doca_pcc_np_dev_response_packet* out);
#pragma GCC visibility pop

FORCE_INLINE uint8_t* doca_pcc_np_dev_get_raw_packet(
    const struct doca_pcc_np_dev_request_packet* in) {
    return in->frame;
}
FORCE_INLINE size_t
doca_pcc_np_dev_get_raw_packet_size(const struct doca_pcc_np_dev_request_packet* in) {
    return in->size;
}
FORCE_INLINE uint8_t* doca_pcc_np_dev_get_l4_header(
    const struct doca_pcc_np_dev_request_packet* in) {
    return in->frame + in->l4_offset;
}
FORCE_INLINE size_t doca_pcc_np_dev_get_l4_size(const struct doca_pcc_np_dev_request_packet* in) {
    return in->size - in->l4_offset;
}
/** It begins with the time at which the probe was sent, in 32 bits of network order. */
FORCE_INLINE uint8_t* doca_pcc_np_dev_get_payload(const struct doca_pcc_np_dev_request_packet* in) {
    return in->frame + in->payload_offset;
}
FORCE_INLINE size_t
doca_pcc_np_dev_get_payload_size(const struct doca_pcc_np_dev_request_packet* in) {
    return in->size - in->payload_offset;
}
FORCE_INLINE uint8_t doca_pcc_np_dev_get_port_num(const struct doca_pcc_np_dev_request_packet* in) {
    return in->port;
}
FORCE_INLINE uint8_t
doca_pcc_np_dev_get_plane_num(const struct doca_pcc_np_dev_request_packet* in) {
    (void)in;
    return 0;
}
FORCE_INLINE uint8_t
doca_pcc_np_dev_get_packet_probe_type_slot(const struct doca_pcc_np_dev_request_packet* in) {
    (void)in;
    return 0;
}
FORCE_INLINE void doca_pcc_np_dev_get_vlan_tci(const struct doca_pcc_np_dev_request_packet* in,
                                               uint8_t* present, uint16_t* tci) {
    (void)in;
    *present = 0;
    *tci = 0;
}

FORCE_INLINE size_t
doca_pcc_np_dev_get_max_response_size(struct doca_pcc_np_dev_response_packet* out) {
    return out->size;
}
/** It changes nothing: answers meet no queue. */
FORCE_INLINE void doca_pcc_np_dev_set_response_prio(struct doca_pcc_np_dev_response_packet* out,
                                                    uint32_t priority) {
    (void)out;
    (void)priority;
}

#ifdef __cplusplus
}
#endif

#endif
