#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_rdma.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>

#include "relay.h"

__dpa_rpc__ uint64_t successor(uint64_t number) {
    return number + 1;
}

__dpa_rpc__ uint64_t start_relay(struct relay* relay, uint64_t laps) {
    relay->laps = laps;
    doca_dpa_dev_thread_notify(relay->first);
    return 0;
}

__dpa_global__ void first_runner(struct relay* relay) {
    if (relay->laps-- == 0) {
        doca_dpa_dev_sync_event_update_add(relay->finished, 1);
    } else {
        doca_dpa_dev_thread_notify(relay->second);
    }
    doca_dpa_dev_thread_reschedule();
}

__dpa_global__ void second_runner(struct relay* relay) {
    doca_dpa_dev_thread_notify(relay->first);
    doca_dpa_dev_thread_reschedule();
}

__dpa_global__ void do_nothing(void) {}

__dpa_rpc__ uint64_t wake(uint64_t notifier) {
    doca_dpa_dev_thread_notify(notifier);
    return 0;
}

__dpa_global__ void count_wake_up(uint64_t event) {
    doca_dpa_dev_sync_event_update_add(event, 1);
    doca_dpa_dev_thread_reschedule();
}

__dpa_rpc__ uint64_t expect_ball(struct paddle* self) {
    doca_dpa_dev_rdma_post_receive(self->rdma, self->mmap, (uint64_t)&self->inbox, 8);
    return 0;
}

static void hit(struct paddle* self, uint64_t number) {
    self->outbox = number;
    doca_dpa_dev_rdma_post_send(
        self->rdma, 0, self->mmap, (uint64_t)&self->outbox, 8,
        DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH | DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS);
}

__dpa_rpc__ uint64_t serve_ball(struct paddle* self) {
    hit(self, 1);
    return 0;
}

/// Woken by the first ball, it polls for the others, as the peer's benchmark does.
__dpa_global__ void return_balls(struct paddle* self) {
    for (uint64_t number = 0; number + 1 < self->stop_at;) {
        doca_dpa_dev_completion_element_t element = 0;
        while (!doca_dpa_dev_get_completion(self->completion, &element)) continue;
        if (number != 0 && self->inbox != number + 2) __builtin_trap();
        number = self->inbox;
        if (number < self->stop_at) hit(self, number + 1);
        doca_dpa_dev_completion_ack(self->completion, 1);
        expect_ball(self);
    }
    doca_dpa_dev_sync_event_update_add(self->finished, 1);
    doca_dpa_dev_thread_finish();
}

/// Nothing but loads and stores, which is the worst case for the checks.
__dpa_rpc__ uint64_t add_up(uint64_t* words, uint64_t count) {
    for (uint64_t i = 1; i < count; ++i) words[i] += words[i - 1];
    return words[count - 1];
}

__dpa_rpc__ uint64_t add_up_window(uint32_t mmap, uint64_t address, uint64_t count) {
    __dpa_thread_window_read_inv();
    const uint64_t sum =
        add_up((uint64_t*)doca_dpa_dev_mmap_get_external_ptr(mmap, address), count);
    __dpa_thread_window_writeback();
    return sum;
}
