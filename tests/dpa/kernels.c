#include "kernels.h"

#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_comch_msgq.h>
#include <doca_dpa_dev_rdma.h>
#include <dpaintrin.h>
#include <string.h>

static const uint32_t flush = DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH;

__dpa_rpc__ uint64_t mix(uint32_t a, struct wide first, int8_t b, struct wide second, uint64_t c) {
    return a + first.words[9] * 10 + (uint64_t)(b * 100) + second.words[0] * 1000 + c;
}

__dpa_rpc__ uint64_t count_calls(void) {
    static uint64_t calls;
    return ++calls;
}

__dpa_rpc__ uint64_t load(const volatile uint64_t* word) {
    return *word;
}

__dpa_rpc__ uint64_t greet(uint64_t number) {
    DOCA_DPA_DEV_LOG_DBG("hidden\n");
    DOCA_DPA_DEV_LOG_INFO("%s %lu\n", "number", number);
    return 0;
}

__dpa_rpc__ uint64_t swap_in_table(uint64_t table, uint32_t key, uint64_t value) {
    uint64_t old = 0;
    if (doca_dpa_dev_hash_table_find(table, key, &old)) doca_dpa_dev_hash_table_remove(table, key);
    if (value != 0) doca_dpa_dev_hash_table_add(table, key, value);
    return old;
}

__dpa_global__ void meet_and_sign(uint64_t barrier, uint64_t* ranks) {
    doca_dpa_dev_sync_event_update_add(barrier, 1);
    doca_dpa_dev_sync_event_wait_gt(barrier, doca_dpa_dev_num_threads() - 1, UINT64_MAX);
    ranks[doca_dpa_dev_thread_rank()] = doca_dpa_dev_thread_rank() + 1;
}

__dpa_global__ void store(uint64_t* word, uint64_t value) {
    *word = value;
}

__dpa_global__ void spin(uint64_t started) {
    doca_dpa_dev_sync_event_update_add(started, 1);
    for (;;) __asm__ volatile("");
}

__dpa_rpc__ uint64_t notify(uint64_t notifier) {
    doca_dpa_dev_thread_notify(notifier);
    return 0;
}

__dpa_global__ void count_activations(uint64_t event) {
    doca_dpa_dev_sync_event_update_add(event, 1);
    doca_dpa_dev_thread_reschedule();
    doca_dpa_dev_sync_event_update_add(event, 1000);
}

__dpa_global__ void sign_in_storage(uint64_t event) {
    *(uint64_t*)doca_dpa_dev_thread_get_local_storage() =
        10UL * doca_dpa_dev_num_threads() + doca_dpa_dev_thread_rank();
    doca_dpa_dev_sync_event_update_add(event, 1);
    doca_dpa_dev_thread_finish();
}

__dpa_rpc__ uint64_t poll_completion(uint64_t completion) {
    doca_dpa_dev_completion_element_t element = 0;
    if (!doca_dpa_dev_get_completion(completion, &element)) return NO_ELEMENT;
    const uint64_t type = doca_dpa_dev_get_completion_type(element);
    doca_dpa_dev_completion_ack(completion, 1);
    return type;
}

/// Sends what is at `address`, and changes it at once.
__dpa_rpc__ uint64_t send_word(uint64_t rdma, uint32_t mmap, uint64_t* address, uint32_t flags) {
    doca_dpa_dev_rdma_post_send(rdma, 0, mmap, (uint64_t)address, sizeof *address, flags);
    ++*address;
    return 0;
}

__dpa_rpc__ uint64_t write_and_signal(uint64_t rdma, uint64_t to, uint64_t from, uint64_t event) {
    doca_dpa_dev_rdma_post_buf_write(rdma, 0, doca_dpa_dev_buf_array_get_buf(to, 0),
                                     doca_dpa_dev_buf_array_get_buf(from, 1), flush);
    doca_dpa_dev_rdma_signal_add(rdma, 0, event, 1);
    return 0;
}

__dpa_rpc__ uint64_t post_receive(const struct service* service) {
    doca_dpa_dev_rdma_post_receive(service->queue, service->mmap, service->address, 8);
    return 0;
}

/// Answers each number with its double.
__dpa_global__ void double_messages(struct service* service) {
    doca_dpa_dev_completion_element_t element = 0;
    while (doca_dpa_dev_get_completion(service->completion, &element)) {
        doca_dpa_dev_completion_ack(service->completion, 1);
        *(uint64_t*)service->address *= 2;
        doca_dpa_dev_rdma_post_send(service->queue, 0, service->mmap, service->address, 8,
                                    flush | DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS);
        doca_dpa_dev_rdma_post_receive(service->queue, service->mmap, service->address, 8);
    }
    doca_dpa_dev_completion_request_notification(service->completion);
    doca_dpa_dev_thread_reschedule();
}

/// On the first activation, copies 4 bytes forwards and waits for the event to pass 9.
__dpa_global__ void copy_then_wait(struct service* service) {
    doca_dpa_dev_completion_element_t element = 0;
    if (!doca_dpa_dev_get_completion(service->completion, &element)) {
        doca_dpa_dev_post_memcpy(service->queue, service->mmap, service->address + 4, service->mmap,
                                 service->address, 4, flush);
        doca_dpa_dev_sync_event_post_wait_gt(service->queue, service->event, 9);
        doca_dpa_dev_thread_reschedule();
    }
    service->last_user_data = doca_dpa_dev_get_completion_user_data(element);
    doca_dpa_dev_completion_ack(service->completion, 1);
    doca_dpa_dev_sync_event_update_add(service->event, 1);
    doca_dpa_dev_completion_request_notification(service->completion);
    doca_dpa_dev_thread_reschedule();
}

__dpa_rpc__ uint64_t open_consumer(const struct service* service) {
    doca_dpa_dev_comch_consumer_ack(service->queue, 4);
    return 0;
}

/// Copies 4 bytes forwards for each message, and sends the message back.
__dpa_global__ void copy_and_echo(const struct service* service) {
    doca_dpa_dev_comch_consumer_completion_element_t element = 0;
    while (doca_dpa_dev_comch_consumer_get_completion(service->completion, &element)) {
        uint32_t length = 0;
        const uint8_t* message = doca_dpa_dev_comch_consumer_get_completion_imm(element, &length);
        doca_dpa_dev_comch_producer_dma_copy(service->producer, 1, service->mmap,
                                             service->address + 4, service->mmap, service->address,
                                             4, message, length,
                                             flush | DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS);
        doca_dpa_dev_comch_consumer_completion_ack(service->completion, 1);
        doca_dpa_dev_comch_consumer_ack(service->queue, 1);
    }
    doca_dpa_dev_comch_consumer_completion_request_notification(service->completion);
    doca_dpa_dev_thread_reschedule();
}

/// Polls byte 0 through a window, and then copies bytes 1 to 3 to bytes 5 to 7.
__dpa_global__ void poll_window(uint32_t mmap, uint64_t address) {
    volatile char* window = (volatile char*)doca_dpa_dev_mmap_get_external_ptr(mmap, address);
    do {
        __dpa_thread_window_read_inv();
    } while (window[0] != '!');
    memcpy((char*)window + 5, (char*)window + 1, 3);
    __dpa_thread_window_writeback();
}
