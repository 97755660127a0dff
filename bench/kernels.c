#include <doca_dpa_dev.h>
#include <doca_dpa_dev_sync_event.h>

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
