/* Comch message queues: producers and consumers between one program's CPU and DPA. */
#ifndef SOFTDPU_DOCA_COMCH_MSGQ_H
#define SOFTDPU_DOCA_COMCH_MSGQ_H

#include <stdint.h>

#include <doca_comch_consumer.h>
#include <doca_comch_producer.h>
#include <doca_compat.h>
#include <doca_error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_comch_msgq;
struct doca_dpa;

DOCA_EXPERIMENTAL doca_error_t doca_comch_msgq_create(struct doca_dev* dev,
                                                      struct doca_comch_msgq** queue);
DOCA_EXPERIMENTAL doca_error_t doca_comch_msgq_destroy(struct doca_comch_msgq* queue);
DOCA_EXPERIMENTAL doca_error_t doca_comch_msgq_set_max_num_producers(struct doca_comch_msgq* queue,
                                                                     uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_comch_msgq_set_max_num_consumers(struct doca_comch_msgq* queue,
                                                                     uint32_t count);

/** Each such endpoint also needs doca_ctx_set_datapath_on_dpa. */
DOCA_EXPERIMENTAL doca_error_t doca_comch_msgq_set_dpa_producer(struct doca_comch_msgq* queue,
                                                                struct doca_dpa* dpa);
DOCA_EXPERIMENTAL doca_error_t doca_comch_msgq_set_dpa_consumer(struct doca_comch_msgq* queue,
                                                                struct doca_dpa* dpa);
DOCA_EXPERIMENTAL doca_error_t doca_comch_msgq_start(struct doca_comch_msgq* queue);

/** IN_USE while it has producers or consumers. */
DOCA_EXPERIMENTAL doca_error_t doca_comch_msgq_stop(struct doca_comch_msgq* queue);
DOCA_EXPERIMENTAL doca_error_t doca_comch_msgq_producer_create(
    struct doca_comch_msgq* queue, struct doca_comch_producer** producer);

/** Consumer ids count from 1. */
DOCA_EXPERIMENTAL doca_error_t doca_comch_msgq_consumer_create(
    struct doca_comch_msgq* queue, struct doca_comch_consumer** consumer);

#ifdef __cplusplus
}
#endif

#endif
