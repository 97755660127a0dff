// DMA with the host, and the lists of pages that commands give for it.
#include <doca_buf_inventory.h>
#include <stdlib.h>

#include "emulation.h"
#include "nvme.h"

struct host_memory {
    struct copier copier;
    struct doca_mmap* remote;
};

void open_host_memory(struct drive* drive) {
    drive->host = allocate(sizeof *drive->host);
    drive->staging = allocate(sizeof *drive->staging);
    open_copier(&drive->host->copier, drive->dev, drive->staging, sizeof *drive->staging);
}

void close_host_memory(struct drive* drive) {
    close_copier(&drive->host->copier);
    free(drive->staging);
    free(drive->host);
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
    struct doca_buf* remote = NULL;
    CHECK(doca_buf_inventory_buf_get_by_addr(host->copier.inventory, host->remote,
                                             (void*)(uintptr_t)address, length, &remote));
    const bool copied = copy(&host->copier, to_host, remote, local, length);
    CHECK(doca_buf_dec_refcount(remote, NULL));
    return copied;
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
