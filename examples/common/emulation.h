// What the examples of emulated functions share.
#ifndef EMULATION_H
#define EMULATION_H

#include <doca_buf.h>
#include <doca_devemu_pci.h>
#include <stdbool.h>

#include "example.h"

/// Were a standard stream closed, the next file would take its place and get our messages.
void occupy_standard_streams(void);

/// Holds back SIGINT and SIGTERM, and returns a descriptor that is readable once one has come.
int catch_stop_signals(void);

/// A function outlasts its controller, so one that was killed leaves a dead function behind.
void remove_abandoned_functions(struct doca_devemu_pci_type* type, struct doca_pe* pe);

/// These make progress until it has happened.
void plug_in(struct doca_devemu_pci_dev* function, struct doca_pe* pe);
void unplug(struct doca_devemu_pci_dev* function, struct doca_pe* pe);

/// Makes progress until `signals` is readable. It polls while the host is busy, and else sleeps.
void serve(struct doca_pe* pe, int signals);

/// DMA, one copy at a time. It has a progress engine of its own, so a handler can wait for it.
struct copier {
    struct doca_pe* pe;
    struct doca_dma* dma;
    struct doca_buf_inventory* inventory;  // It has a buffer to spare.
    struct doca_mmap* local;
    doca_error_t outcome;
};

/// All copies are to or from `memory`.
void open_copier(struct copier* copier, struct doca_dev* dev, void* memory, size_t size);
void close_copier(struct copier* copier);

/// Copies to or from the start of `host`'s data, and changes its data length.
bool copy(struct copier* copier, bool to_host, struct doca_buf* host, void* local, size_t length);

#endif
