/* The part of doca_verbs.h for queues that DPA kernels drive: see doca_dpa_dev_verbs.h. */
#ifndef SOFTDPU_VERBS_DPA_H
#define SOFTDPU_VERBS_DPA_H

#include <doca_compat.h>
#include <doca_error.h>
#include <softdpu/dpa_verbs_handles.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_dpa;
struct doca_dpa_completion;
struct doca_verbs_context;
struct doca_verbs_device_attr;
struct doca_verbs_eth_rq;
struct doca_verbs_eth_rq_init_attr;
struct doca_verbs_eth_sq;
struct doca_verbs_eth_sq_init_attr;
struct doca_verbs_pd;
struct doca_verbs_qp;
struct doca_verbs_qp_init_attr;

/* ---- Queue pairs ---- */

/* Each takes the place of a completion queue. The queue pair needs an external data path. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_send_dpa_completion(
    struct doca_verbs_qp_init_attr* attributes, struct doca_dpa_completion* completion);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_init_attr_set_receive_dpa_completion(
    struct doca_verbs_qp_init_attr* attributes, struct doca_dpa_completion* completion);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_qp_get_dpa_handle(struct doca_verbs_qp* qp,
                                                            struct doca_dpa* dpa,
                                                            doca_dpa_dev_verbs_qp_t* handle);

/* ---- The clock of completions. Each source counts nanoseconds of the time of day. ---- */

#define DOCA_VERBS_TS_SOURCE_FREE_RUNNING 0
#define DOCA_VERBS_TS_SOURCE_DEFAULT 1
#define DOCA_VERBS_TS_SOURCE_REAL_TIME 2

DOCA_EXPERIMENTAL doca_error_t doca_verbs_device_attr_get_is_eth_sq_ts_source_type_supported(
    const struct doca_verbs_device_attr* attributes, uint8_t source);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_device_attr_get_is_eth_rq_ts_source_type_supported(
    const struct doca_verbs_device_attr* attributes, uint8_t source);
/** In kHz. */
DOCA_EXPERIMENTAL uint32_t doca_verbs_device_attr_get_ts_free_running_clock_frequency(
    const struct doca_verbs_device_attr* attributes);

/* ---- Ethernet send queues ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_verbs_eth_sq_init_attr_create(struct doca_verbs_eth_sq_init_attr** attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_eth_sq_init_attr_destroy(struct doca_verbs_eth_sq_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_init_attr_set_pd(
    struct doca_verbs_eth_sq_init_attr* attributes, struct doca_verbs_pd* pd);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_init_attr_set_wr_num(
    struct doca_verbs_eth_sq_init_attr* attributes, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_init_attr_set_max_sges(
    struct doca_verbs_eth_sq_init_attr* attributes, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_init_attr_set_queue_id(
    struct doca_verbs_eth_sq_init_attr* attributes, uint16_t id);
/** The user data of its completions. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_init_attr_set_user_index(
    struct doca_verbs_eth_sq_init_attr* attributes, uint32_t index);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_init_attr_set_dpa(
    struct doca_verbs_eth_sq_init_attr* attributes, struct doca_dpa* dpa);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_init_attr_set_dpa_completion(
    struct doca_verbs_eth_sq_init_attr* attributes, struct doca_dpa_completion* completion);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_init_attr_set_ts_source_type(
    struct doca_verbs_eth_sq_init_attr* attributes, uint8_t source);
/** It must be enabled. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_init_attr_set_external_datapath_en(
    struct doca_verbs_eth_sq_init_attr* attributes, uint8_t enabled);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_init_attr_set_sig_all(
    struct doca_verbs_eth_sq_init_attr* attributes, uint8_t enabled);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_init_attr_set_l3_chksum(
    struct doca_verbs_eth_sq_init_attr* attributes, uint8_t enabled);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_init_attr_set_l4_chksum(
    struct doca_verbs_eth_sq_init_attr* attributes, uint8_t enabled);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_create(
    struct doca_verbs_context* context, struct doca_verbs_eth_sq_init_attr* attributes,
    struct doca_verbs_eth_sq** queue);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_destroy(struct doca_verbs_eth_sq* queue);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_sq_get_dpa_handle(
    struct doca_verbs_eth_sq* queue, struct doca_dpa* dpa, doca_dpa_dev_verbs_eth_sq_t* handle);

/* ---- Ethernet receive queues ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_verbs_eth_rq_init_attr_create(struct doca_verbs_eth_rq_init_attr** attributes);
DOCA_EXPERIMENTAL doca_error_t
doca_verbs_eth_rq_init_attr_destroy(struct doca_verbs_eth_rq_init_attr* attributes);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_rq_init_attr_set_pd(
    struct doca_verbs_eth_rq_init_attr* attributes, struct doca_verbs_pd* pd);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_rq_init_attr_set_wr_num(
    struct doca_verbs_eth_rq_init_attr* attributes, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_rq_init_attr_set_max_sges(
    struct doca_verbs_eth_rq_init_attr* attributes, uint32_t count);
/** By which a forward of DOCA Flow names the queue. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_rq_init_attr_set_queue_id(
    struct doca_verbs_eth_rq_init_attr* attributes, uint16_t id);
/** The user data of its completions. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_rq_init_attr_set_user_index(
    struct doca_verbs_eth_rq_init_attr* attributes, uint32_t index);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_rq_init_attr_set_dpa(
    struct doca_verbs_eth_rq_init_attr* attributes, struct doca_dpa* dpa);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_rq_init_attr_set_dpa_completion(
    struct doca_verbs_eth_rq_init_attr* attributes, struct doca_dpa_completion* completion);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_rq_init_attr_set_ts_source_type(
    struct doca_verbs_eth_rq_init_attr* attributes, uint8_t source);
/** It must be enabled. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_rq_init_attr_set_external_datapath_en(
    struct doca_verbs_eth_rq_init_attr* attributes, uint8_t enabled);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_rq_create(
    struct doca_verbs_context* context, struct doca_verbs_eth_rq_init_attr* attributes,
    struct doca_verbs_eth_rq** queue);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_rq_destroy(struct doca_verbs_eth_rq* queue);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_eth_rq_get_dpa_handle(
    struct doca_verbs_eth_rq* queue, struct doca_dpa* dpa, doca_dpa_dev_verbs_eth_rq_t* handle);

#ifdef __cplusplus
}
#endif

#endif
