// The smallest program that launches a DPA kernel and waits for it.
#include <doca_dev.h>
#include <doca_dpa.h>
#include <doca_sync_event.h>
#include <stdlib.h>

extern struct doca_dpa_app* bench_kernels;
doca_dpa_func_t do_nothing;

static void must(doca_error_t result) {
    if (result != DOCA_SUCCESS) abort();
}

int main(void) {
    struct doca_devinfo** list = NULL;
    uint32_t count = 0;
    struct doca_dev* dev = NULL;
    must(doca_devinfo_create_list(&list, &count));
    must(doca_dev_open(list[0], &dev));
    must(doca_devinfo_destroy_list(list));

    struct doca_dpa* dpa = NULL;
    must(doca_dpa_create(dev, &dpa));
    must(doca_dpa_set_app(dpa, bench_kernels));
    must(doca_dpa_start(dpa));

    struct doca_sync_event* done = NULL;
    must(doca_sync_event_create(&done));
    must(doca_sync_event_add_publisher_location_dpa(done, dpa));
    must(doca_sync_event_add_subscriber_location_cpu(done, dev));
    must(doca_sync_event_start(done));

    must(doca_dpa_kernel_launch_update_set(dpa, NULL, 0, done, 1, 1, do_nothing));
    must(doca_sync_event_wait_gt(done, 0, UINT64_MAX));

    must(doca_sync_event_destroy(done));
    must(doca_dpa_destroy(dpa));
    must(doca_dev_close(dev));
    return 0;
}
