#include <doca_dpa_dev.h>

__dpa_rpc__ uint64_t add_one(uint64_t address) {
    return *(uint64_t*)address + 1;
}

__dpa_global__ void do_nothing(uint64_t argument) {
    (void)argument;
}

__dpa_rpc__ uint64_t wake(doca_dpa_dev_notification_completion_t notifier) {
    doca_dpa_dev_thread_notify(notifier);
    return 0;
}
