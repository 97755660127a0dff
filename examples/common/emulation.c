#include "emulation.h"

#include <doca_buf_inventory.h>
#include <doca_dma.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

void occupy_standard_streams(void) {
    int fd = 0;
    do {
        fd = open("/dev/null", O_RDWR);
    } while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

int catch_stop_signals(void) {
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    sigprocmask(SIG_BLOCK, &stopping, NULL);
    return signalfd(-1, &stopping, SFD_CLOEXEC);
}

static void await_hotplug(struct doca_devemu_pci_dev* function, struct doca_pe* pe,
                          enum doca_devemu_pci_hotplug_state wanted) {
    for (enum doca_devemu_pci_hotplug_state state;; doca_pe_progress(pe)) {
        CHECK(doca_devemu_pci_dev_get_hotplug_state(function, &state));
        if (state == wanted) return;
    }
}

void plug_in(struct doca_devemu_pci_dev* function, struct doca_pe* pe) {
    CHECK(doca_devemu_pci_dev_hotplug(function));
    await_hotplug(function, pe, DOCA_DEVEMU_PCI_HP_STATE_POWER_ON);
}

void unplug(struct doca_devemu_pci_dev* function, struct doca_pe* pe) {
    CHECK(doca_devemu_pci_dev_hotunplug(function));
    await_hotplug(function, pe, DOCA_DEVEMU_PCI_HP_STATE_POWER_OFF);
}

void remove_abandoned_functions(struct doca_devemu_pci_type* type, struct doca_pe* pe) {
    struct doca_devinfo_rep** list = NULL;
    uint32_t count = 0;
    CHECK(doca_devemu_pci_type_create_rep_list(type, &list, &count));
    for (uint32_t i = 0; i < count; ++i) {
        struct doca_dev_rep* representor = NULL;
        struct doca_devemu_pci_dev* function = NULL;
        enum doca_devemu_pci_hotplug_state state;
        uint8_t removable = 0;
        CHECK(doca_devinfo_rep_get_is_hotplug(list[i], &removable));
        CHECK(doca_dev_rep_open(list[i], &representor));
        CHECK(doca_devemu_pci_rep_get_hotplug_state(representor, &state));
        CHECK(doca_devemu_pci_dev_create(type, representor, pe, &function));
        struct doca_ctx* ctx = doca_devemu_pci_dev_as_ctx(function);
        const bool abandoned = removable && state == DOCA_DEVEMU_PCI_HP_STATE_POWER_ON &&
                               doca_ctx_start(ctx) == DOCA_SUCCESS;
        if (abandoned) {
            unplug(function, pe);
            CHECK(doca_ctx_stop(ctx));
        }
        CHECK(doca_devemu_pci_dev_destroy(function));
        CHECK(abandoned ? doca_devemu_pci_dev_destroy_rep(representor)
                        : doca_dev_rep_close(representor));
    }
    CHECK(doca_devinfo_rep_destroy_list(list));
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void serve(struct doca_pe* pe, int signals) {
    doca_notification_handle_t work;
    CHECK(doca_pe_get_notification_handle(pe, &work));
    struct pollfd waits[] = {{.fd = signals, .events = POLLIN}, {.fd = work, .events = POLLIN}};
    while (waits[0].revents == 0) {
        const double start = seconds();
        double last_work = start, now = start;
        for (; now < last_work + 200e-6 && now < start + 0.05; now = seconds()) {
            if (doca_pe_progress(pe)) last_work = seconds();
        }
        CHECK(doca_pe_request_notification(pe));
        poll(waits, 2, -1);
        CHECK(doca_pe_clear_notification(pe, work));
    }
}

static void on_copied(struct doca_dma_task_memcpy* task, union doca_data unused,
                      union doca_data copier) {
    (void)unused;
    ((struct copier*)copier.ptr)->outcome =
        doca_task_get_status(doca_dma_task_memcpy_as_task(task));
    doca_task_free(doca_dma_task_memcpy_as_task(task));
}

void open_copier(struct copier* copier, struct doca_dev* dev, void* memory, size_t size) {
    copier->local = map_memory(dev, memory, size, DOCA_ACCESS_FLAG_LOCAL_READ_WRITE);
    CHECK(doca_buf_inventory_create(2, &copier->inventory));
    CHECK(doca_buf_inventory_start(copier->inventory));
    CHECK(doca_pe_create(&copier->pe));
    CHECK(doca_dma_create(dev, &copier->dma));
    CHECK(doca_dma_task_memcpy_set_conf(copier->dma, on_copied, on_copied, 1));
    start_context(copier->pe, doca_dma_as_ctx(copier->dma), copier);
}

void close_copier(struct copier* copier) {
    stop_context(copier->pe, doca_dma_as_ctx(copier->dma));
    CHECK(doca_dma_destroy(copier->dma));
    CHECK(doca_pe_destroy(copier->pe));
    CHECK(doca_buf_inventory_destroy(copier->inventory));
    CHECK(doca_mmap_destroy(copier->local));
}

bool copy(struct copier* copier, bool to_host, struct doca_buf* host, void* local, size_t length) {
    struct doca_buf* own = NULL;
    struct doca_dma_task_memcpy* task = NULL;
    CHECK(
        doca_buf_inventory_buf_get_by_addr(copier->inventory, copier->local, local, length, &own));
    struct doca_buf* from = to_host ? own : host;
    struct doca_buf* to = to_host ? host : own;
    CHECK(doca_buf_set_data_len(from, length));
    CHECK(doca_buf_reset_data_len(to));
    CHECK(doca_dma_task_memcpy_alloc_init(copier->dma, from, to, (union doca_data){0}, &task));
    CHECK(doca_task_submit(doca_dma_task_memcpy_as_task(task)));
    for (copier->outcome = DOCA_ERROR_IN_PROGRESS; copier->outcome == DOCA_ERROR_IN_PROGRESS;)
        doca_pe_progress(copier->pe);
    CHECK(doca_buf_dec_refcount(own, NULL));
    if (copier->outcome == DOCA_SUCCESS) return true;

    // A failed task stops its context.
    stop_context(copier->pe, doca_dma_as_ctx(copier->dma));
    CHECK(doca_ctx_start(doca_dma_as_ctx(copier->dma)));
    return false;
}
