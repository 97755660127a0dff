/* DOCA Verbs with libibverbs' objects and structures. */
#ifndef SOFTDPU_DOCA_VERBS_BRIDGE_H
#define SOFTDPU_DOCA_VERBS_BRIDGE_H

#include <infiniband/verbs.h>

#include <doca_verbs.h>

#ifdef __cplusplus
extern "C" {
#endif

DOCA_EXPERIMENTAL doca_error_t doca_verbs_bridge_verbs_context_create(
    struct ibv_device* device, uint32_t flags, struct doca_verbs_context** context);
/** What is imported stays the program's to close or to free. */
DOCA_EXPERIMENTAL doca_error_t doca_verbs_bridge_verbs_context_import(
    struct ibv_context* opened, uint32_t flags, struct doca_verbs_context** context);
DOCA_EXPERIMENTAL doca_error_t doca_verbs_bridge_verbs_pd_import(struct ibv_pd* allocated,
                                                                 struct doca_verbs_pd** pd);
DOCA_EXPERIMENTAL struct ibv_context* doca_verbs_bridge_get_ibv_ctx(
    const struct doca_verbs_context* context);
DOCA_EXPERIMENTAL struct ibv_pd* doca_verbs_bridge_verbs_pd_get_ibv_pd(
    const struct doca_verbs_pd* pd);

/* ---- For queues without an external data path. These return what libibverbs' calls would ---- */

DOCA_EXPERIMENTAL int doca_verbs_bridge_post_send(struct doca_verbs_qp* qp,
                                                  struct ibv_send_wr* requests,
                                                  struct ibv_send_wr** bad);
DOCA_EXPERIMENTAL int doca_verbs_bridge_post_recv(struct doca_verbs_qp* qp,
                                                  struct ibv_recv_wr* requests,
                                                  struct ibv_recv_wr** bad);
DOCA_EXPERIMENTAL int doca_verbs_bridge_poll_cq(struct doca_verbs_cq* cq, int most,
                                                struct ibv_wc* completions);

/** Makes `request` one that holds its queue until `cq` has written the entry with `index`. It
 * completes as IBV_WC_DRIVER1. */
DOCA_EXPERIMENTAL int doca_verbs_bridge_set_wait_cq_pi_wr(struct doca_verbs_cq* cq, uint32_t index,
                                                          struct ibv_send_wr* request);
/** How many entries have been polled. */
DOCA_EXPERIMENTAL uint32_t doca_verbs_bridge_get_current_cq_ci(struct doca_verbs_cq* cq);

#ifdef __cplusplus
}
#endif

#endif
