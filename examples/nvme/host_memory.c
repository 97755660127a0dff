// DMA, one copy at a time. It has a progress engine of its own, so a handler can wait for it.
#include <doca_buf_inventory.h>
#include <doca_dma.h>
#include <stdlib.h>

#include "example.h"
#include "nvme.h"

struct host_memory {
    struct doca_pe* pe;
    struct doca_dma* dma;
    struct doca_buf_inventory* inventory;
    struct doca_mmap* local;
    struct doca_mmap* remote;
    doca_error_t outcome;
};

static void on_copied(struct doca_dma_task_memcpy* task, union doca_data unused,
                      union doca_data host) {
    (void)unused;
    ((struct host_memory*)host.ptr)->outcome =
        doca_task_get_status(doca_dma_task_memcpy_as_task(task));
    doca_task_free(doca_dma_task_memcpy_as_task(task));
}

void open_host_memory(struct drive* drive) {
    struct host_memory* host = drive->host = allocate(sizeof *host);
    drive->staging = allocate(sizeof *drive->staging);
    host->local = map_memory(drive->dev, drive->staging, sizeof *drive->staging,
                             DOCA_ACCESS_FLAG_LOCAL_READ_WRITE);
    CHECK(doca_buf_inventory_create(2, &host->inventory));
    CHECK(doca_buf_inventory_start(host->inventory));
    CHECK(doca_pe_create(&host->pe));
    CHECK(doca_dma_create(drive->dev, &host->dma));
    CHECK(doca_dma_task_memcpy_set_conf(host->dma, on_copied, on_copied, 1));
    start_context(host->pe, doca_dma_as_ctx(host->dma), host);
}

void close_host_memory(struct drive* drive) {
    struct host_memory* host = drive->host;
    stop_context(host->pe, doca_dma_as_ctx(host->dma));
    CHECK(doca_dma_destroy(host->dma));
    CHECK(doca_pe_destroy(host->pe));
    CHECK(doca_buf_inventory_destroy(host->inventory));
    CHECK(doca_mmap_destroy(host->local));
    free(drive->staging);
    free(host);
}

void map_host(struct drive* drive) {
    CHECK(doca_devemu_pci_mmap_create(drive->function, &drive->host->remote));
    CHECK(doca_mmap_add_dev(drive->host->remote, drive->dev));
    CHECK(doca_mmap_set_memrange(drive->host->remote, NULL, UINT64_MAX));
    CHECK(doca_mmap_start(drive->host->remote));
}

void unmap_host(struct drive* drive) {
    CHECK(doca_mmap_destroy(drive->host->remote));
}

bool copy_with_host(struct drive* drive, bool to_host, uint64_t address, void* local,
                    size_t length) {
    if (address >= UINT64_MAX - length) return false;
    struct host_memory* host = drive->host;
    void* remote = (void*)(uintptr_t)address;
    struct doca_buf* from = NULL;
    struct doca_buf* to = NULL;
    struct doca_dma_task_memcpy* task = NULL;
    CHECK(doca_buf_inventory_buf_get_by_data(host->inventory, to_host ? host->local : host->remote,
                                             to_host ? local : remote, length, &from));
    CHECK(doca_buf_inventory_buf_get_by_addr(host->inventory, to_host ? host->remote : host->local,
                                             to_host ? remote : local, length, &to));
    CHECK(doca_dma_task_memcpy_alloc_init(host->dma, from, to, (union doca_data){0}, &task));
    CHECK(doca_task_submit(doca_dma_task_memcpy_as_task(task)));
    for (host->outcome = DOCA_ERROR_IN_PROGRESS; host->outcome == DOCA_ERROR_IN_PROGRESS;)
        doca_pe_progress(host->pe);
    CHECK(doca_buf_dec_refcount(from, NULL));
    CHECK(doca_buf_dec_refcount(to, NULL));
    if (host->outcome == DOCA_SUCCESS) return true;

    // A failed task stops its context.
    stop_context(host->pe, doca_dma_as_ctx(host->dma));
    CHECK(doca_ctx_start(doca_dma_as_ctx(host->dma)));
    return false;
}

/// Reads `count` entries from the chain of PRP lists at `list`.
static enum status read_prp_list(struct drive* drive, uint64_t list, uint64_t* pages,
                                 size_t count) {
    if (list % 8 != 0) return INVALID_PRP_OFFSET;
    while (count != 0) {
        const size_t room = (PAGE - list % PAGE) / 8;
        const bool chained = count > room;  // Then the last entry leads to the next list.
        const size_t here = chained ? room - 1 : count;
        if (!copy_with_host(drive, false, list, drive->staging->prp_list, 8 * (here + chained)))
            return TRANSFER_ERROR;
        for (size_t i = 0; i < here; ++i) *pages++ = drive->staging->prp_list[i];
        count -= here;
        list = chained ? drive->staging->prp_list[here] : 0;
        if (list % PAGE != 0) return INVALID_PRP_OFFSET;
    }
    return SUCCESS;
}

enum status transfer_data(struct drive* drive, bool to_host, const struct command* command,
                          size_t length) {
    uint64_t pages[MAX_TRANSFER / PAGE + 1] = {command->prp[0], command->prp[1]};
    const size_t count = (pages[0] % PAGE + length + PAGE - 1) / PAGE;
    if (pages[0] % 4 != 0) return INVALID_PRP_OFFSET;
    if (count > 2) {
        const enum status status = read_prp_list(drive, command->prp[1], pages + 1, count - 1);
        if (status != SUCCESS) return status;
    }
    for (size_t i = 1; i < count; ++i) {
        if (pages[i] % PAGE != 0) return INVALID_PRP_OFFSET;
    }

    // Pages that follow each other go in one copy.
    for (size_t i = 0, done = 0, run = 0; done < length; done += run) {
        const uint64_t start = pages[i];
        for (run = PAGE - start % PAGE; ++i < count && pages[i] == start + run;) run += PAGE;
        if (run > length - done) run = length - done;
        if (!copy_with_host(drive, to_host, start, drive->staging->data + done, run))
            return TRANSFER_ERROR;
    }
    return SUCCESS;
}
