#include "kernels.h"

#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_comch_msgq.h>
#include <doca_dpa_dev_rdma.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>
#include <string.h>

__dpa_global__ void serve(const struct server* server) {
    doca_dpa_dev_completion_element_t element = 0;
    if (server->arming == ARM_FIRST)
        doca_dpa_dev_completion_request_notification(server->completion);
    while (doca_dpa_dev_get_completion(server->completion, &element)) {
        doca_dpa_dev_completion_ack(server->completion, 1);
        doca_dpa_dev_sync_event_update_add(server->handled, 1);
    }
    if (server->arming == ARM_LAST)
        doca_dpa_dev_completion_request_notification(server->completion);
    doca_dpa_dev_sync_event_update_add(server->asleep, 1);
    doca_dpa_dev_thread_reschedule();
}

__dpa_global__ void consume(const struct server* server) {
    doca_dpa_dev_comch_consumer_completion_element_t element = 0;
    while (doca_dpa_dev_comch_consumer_get_completion(server->completion, &element)) {
        doca_dpa_dev_comch_consumer_completion_ack(server->completion, 1);
        doca_dpa_dev_sync_event_update_add(server->handled, 1);
    }
    if (server->arming == ARM_LAST)
        doca_dpa_dev_comch_consumer_completion_request_notification(server->completion);
    doca_dpa_dev_sync_event_update_add(server->asleep, 1);
    doca_dpa_dev_thread_reschedule();
}

__dpa_rpc__ uint64_t open_consumer(uint64_t consumer) {
    doca_dpa_dev_comch_consumer_ack(consumer, 4);
    return 0;
}

__dpa_rpc__ uint64_t notify(uint64_t notifier) {
    doca_dpa_dev_thread_notify(notifier);
    return 0;
}

/// Copies 16 bytes forwards.
__dpa_rpc__ uint64_t copy(uint64_t operations, uint32_t mmap, uint64_t address, uint32_t flags) {
    doca_dpa_dev_post_memcpy(operations, mmap, address + 16, mmap, address, 16, flags);
    return 0;
}

__dpa_rpc__ uint64_t copy_often(uint64_t operations, uint32_t mmap, uint64_t address,
                                uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
        doca_dpa_dev_post_memcpy(
            operations, mmap, address + 16, mmap, address + i % 2, 1,
            DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH | DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS);
    }
    return 0;
}

__dpa_rpc__ uint64_t send_bytes(uint64_t rdma, uint32_t mmap, uint64_t address) {
    doca_dpa_dev_rdma_post_send(rdma, 0, mmap, address, 8, DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
    return 0;
}

__dpa_rpc__ uint64_t next_completion_type(uint64_t completion) {
    doca_dpa_dev_completion_element_t element = 0;
    while (!doca_dpa_dev_get_completion(completion, &element)) continue;
    return doca_dpa_dev_get_completion_type(element);
}

__dpa_rpc__ uint64_t load(const volatile uint8_t* byte) {
    return *byte;
}

__dpa_rpc__ uint64_t fill(void* bytes, uint64_t length) {
    memset(bytes, 1, length);
    return 0;
}

__dpa_rpc__ uint64_t use_own_memory(uint64_t index) {
    static volatile uint8_t lasting[64];
    volatile uint8_t passing[64];
    passing[index] = lasting[index] = (uint8_t) "text"[index];
    return load(&passing[index]);
}

__dpa_rpc__ uint64_t peek(uint32_t mmap, uint64_t address, uint64_t offset, uint64_t invalidate) {
    const volatile uint8_t* window = (uint8_t*)doca_dpa_dev_mmap_get_external_ptr(mmap, address);
    if (invalidate) __dpa_thread_window_read_inv();
    return window[offset];
}

__dpa_rpc__ uint64_t poke(uint32_t mmap, uint64_t address, uint64_t write_back, uint64_t afterwards,
                          uint64_t event) {
    *(volatile uint8_t*)doca_dpa_dev_mmap_get_external_ptr(mmap, address) = '!';
    if (write_back) __dpa_thread_window_writeback();
    if (afterwards == THEN_RETURN) return 0;
    if (afterwards == THEN_SIGNAL) doca_dpa_dev_sync_event_update_add(event, 1);
    if (afterwards == THEN_WAIT) doca_dpa_dev_sync_event_wait_gt(event, 0, UINT64_MAX);
    __dpa_thread_window_writeback();
    return 0;
}

__dpa_rpc__ uint64_t use_stack(uint64_t bytes) {
    uint8_t scratch[bytes];
    memset(scratch, 1, bytes);
    return load(&scratch[bytes - 1]);
}

__dpa_global__ void spin_until(uint64_t event) {
    for (uint64_t value = 0; value == 0;) doca_dpa_dev_sync_event_get(event, &value);
}

__dpa_global__ void sleep_until(uint64_t event) {
    doca_dpa_dev_sync_event_wait_gt(event, 0, UINT64_MAX);
}
