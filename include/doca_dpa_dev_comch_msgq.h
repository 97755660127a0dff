/* For kernels: Comch producers and consumers. */
#ifndef SOFTDPU_DOCA_DPA_DEV_COMCH_MSGQ_H
#define SOFTDPU_DOCA_DPA_DEV_COMCH_MSGQ_H

#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t doca_dpa_dev_comch_consumer_completion_element_t;

/* ---- Producers. Immediate data is at most 32 bytes, and is copied during the call ---- */

DOCA_DPA_DEV_API void doca_dpa_dev_comch_producer_post_send_imm_only(
    doca_dpa_dev_comch_producer_t producer, uint32_t consumer, const uint8_t* data, uint32_t length,
    uint32_t flags);

/** Copies, and then sends the immediate data. */
DOCA_DPA_DEV_API void doca_dpa_dev_comch_producer_dma_copy(
    doca_dpa_dev_comch_producer_t producer, uint32_t consumer, doca_dpa_dev_mmap_t to_mmap,
    uint64_t to, doca_dpa_dev_mmap_t from_mmap, uint64_t from, size_t length, const uint8_t* data,
    uint32_t data_length, uint32_t flags);

/** 1 if the consumer has no receive posted. */
DOCA_DPA_DEV_API int doca_dpa_dev_comch_producer_is_consumer_empty(
    doca_dpa_dev_comch_producer_t producer, uint32_t consumer);

/* ---- Consumers ---- */

/** Posts `count` receives. */
DOCA_DPA_DEV_API void doca_dpa_dev_comch_consumer_ack(doca_dpa_dev_comch_consumer_t consumer,
                                                      uint32_t count);

/** Returns 1 and the next element, or 0. */
DOCA_DPA_DEV_API int doca_dpa_dev_comch_consumer_get_completion(
    doca_dpa_dev_comch_consumer_completion_t completion,
    doca_dpa_dev_comch_consumer_completion_element_t* element);

/** The bytes last until the element is acknowledged. */
DOCA_DPA_DEV_API const uint8_t* doca_dpa_dev_comch_consumer_get_completion_imm(
    doca_dpa_dev_comch_consumer_completion_element_t element, uint32_t* length);
DOCA_DPA_DEV_API uint32_t doca_dpa_dev_comch_consumer_get_completion_producer_id(
    doca_dpa_dev_comch_consumer_completion_element_t element);
DOCA_DPA_DEV_API void doca_dpa_dev_comch_consumer_completion_ack(
    doca_dpa_dev_comch_consumer_completion_t completion, uint64_t count);
DOCA_DPA_DEV_API void doca_dpa_dev_comch_consumer_completion_request_notification(
    doca_dpa_dev_comch_consumer_completion_t completion);

#ifdef __cplusplus
}
#endif

#endif
