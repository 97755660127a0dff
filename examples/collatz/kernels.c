#include <doca_dpa_dev.h>
#include <doca_dpa_dev_rdma.h>

#include "player.h"

static void expect_number(struct player* self) {
    doca_dpa_dev_rdma_post_receive(self->rdma, self->mmap, (uint64_t)&self->inbox,
                                   sizeof self->inbox);
}

static void pass_number(struct player* self, uint64_t number) {
    self->outbox = number;
    doca_dpa_dev_rdma_post_send(
        self->rdma, 0, self->mmap, (uint64_t)&self->outbox, sizeof self->outbox,
        DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH | DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS);
}

/// Gets a player ready. The initiator also sends the first number.
__dpa_rpc__ uint64_t join(struct player* self, uint64_t first_number) {
    expect_number(self);
    if (first_number != 0) pass_number(self, first_number);
    return 0;
}

/// Runs each time that a number arrives.
__dpa_global__ void play(struct player* self) {
    doca_dpa_dev_completion_element_t element = 0;
    while (doca_dpa_dev_get_completion(self->completion, &element)) {
        doca_dpa_dev_completion_ack(self->completion, 1);
        const uint64_t number = self->inbox;
        if (number > self->peak) self->peak = number;
        if (number == 1) {
            doca_dpa_dev_sync_event_update_set(self->finished, 1);
            doca_dpa_dev_thread_finish();
        }
        ++self->moves;
        expect_number(self);
        pass_number(self, number % 2 == 0 ? number / 2 : 3 * number + 1);
        if (number == 2) doca_dpa_dev_thread_finish();  // The host may be tidying up already.
    }
    doca_dpa_dev_completion_request_notification(self->completion);
    doca_dpa_dev_thread_reschedule();
}
