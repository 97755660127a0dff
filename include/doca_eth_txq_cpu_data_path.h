/* Tasks that send Ethernet frames. */
#ifndef SOFTDPU_DOCA_ETH_TXQ_CPU_DATA_PATH_H
#define SOFTDPU_DOCA_ETH_TXQ_CPU_DATA_PATH_H

#include <stdint.h>

#include <doca_buf.h>
#include <doca_eth_txq.h>
#include <doca_pe.h>

#ifdef __cplusplus
extern "C" {
#endif

#define doca_eth_txq_task_batch_metadata_array_get_metadata(array, words, packet, word) \
    (array)[(packet) * (words) + (word)]

struct doca_eth_txq_task_send;
struct doca_eth_txq_task_lso_send;

enum doca_eth_txq_ol_flags { DOCA_ETH_TXQ_OL_FLAGS_L3_CSUM = 1, DOCA_ETH_TXQ_OL_FLAGS_L4_CSUM = 2 };

/* ---- Plain sends ---- */

typedef void (*doca_eth_txq_task_send_completion_cb_t)(struct doca_eth_txq_task_send* task,
                                                       union doca_data task_data,
                                                       union doca_data context_data);
typedef void (*doca_eth_txq_task_batch_send_completion_cb_t)(
    struct doca_task_batch* batch, uint16_t count, union doca_data context_data,
    union doca_data batch_data, union doca_data* task_data, struct doca_buf** packets,
    doca_error_t* statuses);

DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_send_set_conf(
    struct doca_eth_txq* queue, doca_eth_txq_task_send_completion_cb_t succeeded,
    doca_eth_txq_task_send_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_send_num_expand(struct doca_eth_txq* queue,
                                                                 uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_send_allocate_init(
    struct doca_eth_txq* queue, struct doca_buf* packet, union doca_data user_data,
    struct doca_eth_txq_task_send** task);
DOCA_EXPERIMENTAL struct doca_task* doca_eth_txq_task_send_as_doca_task(
    struct doca_eth_txq_task_send* task);
DOCA_EXPERIMENTAL void doca_eth_txq_task_send_set_pkt(struct doca_eth_txq_task_send* task,
                                                      struct doca_buf* packet);
DOCA_EXPERIMENTAL doca_error_t
doca_eth_txq_task_send_get_pkt(const struct doca_eth_txq_task_send* task, struct doca_buf** packet);
DOCA_EXPERIMENTAL void doca_eth_txq_task_send_set_ol_flags(struct doca_eth_txq_task_send* task,
                                                           uint16_t flags);
DOCA_EXPERIMENTAL doca_error_t
doca_eth_txq_task_send_get_metadata_array(struct doca_eth_txq_task_send* task, uint32_t** words);
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_batch_send_set_conf(
    struct doca_eth_txq* queue, enum doca_task_batch_max_tasks_number size, uint16_t count,
    doca_eth_txq_task_batch_send_completion_cb_t succeeded,
    doca_eth_txq_task_batch_send_completion_cb_t failed);
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_batch_send_num_expand(struct doca_eth_txq* queue,
                                                                       uint16_t count);
/** The program fills the arrays in, and then submits the batch. */
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_batch_send_allocate(
    struct doca_eth_txq* queue, uint16_t count, union doca_data batch_data,
    struct doca_buf*** packets, union doca_data** task_data, struct doca_task_batch** batch);
DOCA_EXPERIMENTAL doca_error_t
doca_eth_txq_task_batch_send_get_metadata_array(struct doca_task_batch* batch, uint32_t** words);
DOCA_EXPERIMENTAL doca_error_t
doca_eth_txq_task_batch_send_get_ol_flags_array(struct doca_task_batch* batch, uint16_t** flags);

/* ---- Large sends: the headers are repeated before each `mss` bytes of the payload ---- */

typedef void (*doca_eth_txq_task_lso_send_completion_cb_t)(struct doca_eth_txq_task_lso_send* task,
                                                           union doca_data task_data,
                                                           union doca_data context_data);
typedef void (*doca_eth_txq_task_batch_lso_send_completion_cb_t)(
    struct doca_task_batch* batch, uint16_t count, union doca_data context_data,
    union doca_data batch_data, union doca_data* task_data, struct doca_buf** packets,
    struct doca_gather_list** headers, doca_error_t* statuses);

DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_lso_send_set_conf(
    struct doca_eth_txq* queue, doca_eth_txq_task_lso_send_completion_cb_t succeeded,
    doca_eth_txq_task_lso_send_completion_cb_t failed, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_lso_send_num_expand(struct doca_eth_txq* queue,
                                                                     uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_lso_send_allocate_init(
    struct doca_eth_txq* queue, struct doca_buf* packet, struct doca_gather_list* headers,
    union doca_data user_data, struct doca_eth_txq_task_lso_send** task);
DOCA_EXPERIMENTAL struct doca_task* doca_eth_txq_task_lso_send_as_doca_task(
    struct doca_eth_txq_task_lso_send* task);
DOCA_EXPERIMENTAL void doca_eth_txq_task_lso_send_set_pkt_payload(
    struct doca_eth_txq_task_lso_send* task, struct doca_buf* packet);
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_lso_send_get_pkt_payload(
    const struct doca_eth_txq_task_lso_send* task, struct doca_buf** packet);
DOCA_EXPERIMENTAL void doca_eth_txq_task_lso_send_set_ol_flags(
    struct doca_eth_txq_task_lso_send* task, uint16_t flags);
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_lso_send_get_metadata_array(
    struct doca_eth_txq_task_lso_send* task, uint32_t** words);
DOCA_EXPERIMENTAL void doca_eth_txq_task_lso_send_set_headers(
    struct doca_eth_txq_task_lso_send* task, struct doca_gather_list* headers);
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_lso_send_get_headers(
    const struct doca_eth_txq_task_lso_send* task, struct doca_gather_list** headers);
DOCA_EXPERIMENTAL void doca_eth_txq_task_lso_send_set_mss(struct doca_eth_txq_task_lso_send* task,
                                                          uint16_t mss);
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_batch_lso_send_set_conf(
    struct doca_eth_txq* queue, enum doca_task_batch_max_tasks_number size, uint16_t count,
    doca_eth_txq_task_batch_lso_send_completion_cb_t succeeded,
    doca_eth_txq_task_batch_lso_send_completion_cb_t failed);
DOCA_EXPERIMENTAL doca_error_t
doca_eth_txq_task_batch_lso_send_num_expand(struct doca_eth_txq* queue, uint16_t count);
/** The program fills the arrays in, and then submits the batch. */
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_batch_lso_send_allocate(
    struct doca_eth_txq* queue, uint16_t count, union doca_data batch_data,
    struct doca_buf*** packets, struct doca_gather_list*** headers, union doca_data** task_data,
    struct doca_task_batch** batch);
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_batch_lso_send_get_metadata_array(
    struct doca_task_batch* batch, uint32_t** words);
DOCA_EXPERIMENTAL doca_error_t doca_eth_txq_task_batch_lso_send_get_ol_flags_array(
    struct doca_task_batch* batch, uint16_t** flags);
DOCA_EXPERIMENTAL doca_error_t
doca_eth_txq_task_batch_lso_send_get_mss_array(struct doca_task_batch* batch, uint16_t** sizes);

#ifdef __cplusplus
}
#endif

#endif
