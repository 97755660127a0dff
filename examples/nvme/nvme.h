// An NVMe 1.4 controller with one namespace, which is a file.
#ifndef NVME_H
#define NVME_H

#include <doca_devemu_pci.h>
#include <stdbool.h>

#include "link.h"

#define FIRMWARE "1"

enum {
    PAGE = 4096,
    BLOCK = 512,
    LOG_TRANSFER_PAGES = 8,
    MAX_TRANSFER = PAGE << LOG_TRANSFER_PAGES,
    MAX_ENTRIES = 4096,
    BATCH = 32,
    VENDOR = 0x1234,  // Used by emulators, and by no maker.
    EVENT_REQUESTS = 4,
    ERROR_ENTRIES = 16,

    // In kelvin. The drive is always at the first.
    TEMPERATURE = 300,
    WARNING_TEMPERATURE = 343,
    CRITICAL_TEMPERATURE = 358,

    // BAR 0.
    DOORBELL_REGION = 0x1000,
    MSIX_TABLE = 0x2000,
    MSIX_PENDING = 0x3000,
};

struct registers {
    uint64_t capabilities;
    uint32_t version;
    uint32_t interrupt_masks[2];
    uint32_t configuration;
    uint32_t reserved;
    uint32_t status;
    uint32_t subsystem_reset;
    uint32_t admin_sizes;
    uint64_t admin_submissions;
    uint64_t admin_completions;
    uint64_t unused;
};

struct command {
    uint8_t opcode;
    uint8_t flags;
    uint16_t id;
    uint32_t namespace_id;
    uint64_t reserved[2];
    uint64_t prp[2];
    uint32_t dword10, dword11, dword12, dword13, dword14, dword15;
};

enum admin_opcode {
    DELETE_SUBMISSIONS,
    CREATE_SUBMISSIONS,
    GET_LOG_PAGE,
    DELETE_COMPLETIONS = 4,
    CREATE_COMPLETIONS,
    IDENTIFY,
    ABORT = 8,
    SET_FEATURES,
    GET_FEATURES,
    AWAIT_EVENT = 12
};
enum io_opcode { FLUSH, WRITE, READ, WRITE_ZEROES = 8 };

struct completion {
    uint64_t result;
    uint16_t head;
    uint16_t queue;
    uint16_t id;
    uint16_t status;  // Bit 0 is the phase.
};

enum status {
    SUCCESS = 0x00,
    INVALID_OPCODE = 0x01,
    INVALID_FIELD = 0x02,
    TRANSFER_ERROR = 0x04,
    INVALID_NAMESPACE = 0x0b,
    SEQUENCE_ERROR = 0x0c,
    INVALID_PRP_OFFSET = 0x13,
    LBA_OUT_OF_RANGE = 0x80,
    INVALID_COMPLETION_QUEUE = 0x100,
    INVALID_QUEUE_ID = 0x101,
    INVALID_QUEUE_SIZE = 0x102,
    TOO_MANY_EVENT_REQUESTS = 0x105,
    INVALID_VECTOR = 0x108,
    INVALID_LOG_PAGE = 0x109,
    INVALID_QUEUE_DELETION = 0x10c,
    NOT_SAVEABLE = 0x10d,
    WRITE_FAULT = 0x280,
    READ_ERROR = 0x281,
    NO_ANSWER = 0xffff,  // The command stays outstanding.
};

struct queue {
    uint64_t base;
    uint32_t size;  // 0 if there is no such queue.
    uint32_t head;
    uint32_t tail;
    uint16_t target;  // A submission queue's completion queue, or a completion queue's vector.
    bool interrupts;
    bool phase;
};

/// All that DMA reads or writes on our side.
struct staging {
    uint8_t data[MAX_TRANSFER];
    uint64_t prp_list[PAGE / 8];
    struct command commands[BATCH];
    struct completion completion;
};

/// What Set Features changes, each as the host wrote it. A reset brings back the defaults.
struct features {
    uint32_t arbitration;
    uint32_t power;
    uint32_t temperatures[2];  // The upper threshold, and the lower.
    uint32_t error_recovery;
    uint32_t write_cache;
    uint32_t coalescing;
    uint32_t vectors[QUEUES];
    uint32_t atomicity;
    uint32_t events;
};

enum event_type { ERROR_EVENT, HEALTH_EVENT, EVENT_TYPES };

/// Once an event of a type is told, no other is until the host has read that type's log.
struct events {
    uint16_t requests[EVENT_REQUESTS];
    unsigned request_count;
    uint32_t untold[EVENT_TYPES];  // The completion's result, or 0.
    bool masked[EVENT_TYPES];
};

struct error_entry {
    uint64_t number;
    uint16_t queue;
    uint16_t id;
    uint16_t status;
    uint16_t location;
    uint64_t block;
    uint32_t namespace_id;
    uint8_t unused[36];
};

/// What the logs tell, since the program's start.
struct history {
    uint64_t blocks_read, blocks_written, reads, writes, media_errors;
    struct error_entry errors[ERROR_ENTRIES];  // Newest first.
};

struct drive {
    int file;
    uint64_t blocks;
    uint64_t identity[2];  // The file's device and inode.
    struct features features;
    struct events events;
    struct history history;
    uint32_t status;
    struct queue submissions[QUEUES];
    struct queue completions[QUEUES];
    struct staging* staging;

    struct doca_dev* dev;
    struct doca_pe* pe;
    struct doca_devemu_pci_dev* function;
    struct host_memory* host;
    struct dpa_link* link;
};

// host_memory.c: DMA.
void open_host_memory(struct drive* drive);
void close_host_memory(struct drive* drive);

/// An mmap of the host lasts until the next reset.
void map_host(struct drive* drive);
void unmap_host(struct drive* drive);
bool copy_with_host(struct drive* drive, bool to_host, uint64_t address, void* local,
                    size_t length);

/// Moves the start of `staging->data` to or from the pages that the command names.
enum status transfer_data(struct drive* drive, bool to_host, const struct command* command,
                          size_t length);

// dpa_link.c: doorbells and interrupts.
void open_dpa_link(struct drive* drive);
void close_dpa_link(struct drive* drive);
void create_doorbells(struct drive* drive);
void destroy_doorbells(struct drive* drive);

void raise_interrupt(struct drive* drive, unsigned vector);

// controller.c: registers and queues.
struct registers default_registers(void);
void reset_controller(struct drive* drive);
void on_registers_written(struct drive* drive);
void on_doorbell(struct drive* drive, unsigned doorbell, uint32_t value);

// identify.c
void put_number(uint8_t* field, size_t size, uint64_t value);
void put_text(uint8_t* field, size_t size, const char* text);
enum status identify(struct drive* drive, const struct command* command);

// features.c
struct features default_features(void);
bool temperature_is_critical(const struct drive* drive);
enum status access_feature(struct drive* drive, const struct command* command, uint64_t* result);

// logs.c: logs, and the events that tell the host to read one.
enum status get_log_page(struct drive* drive, const struct command* command);
void log_error(struct drive* drive, struct error_entry entry);
void raise_event(struct drive* drive, enum event_type type, uint8_t information);
enum status await_event(struct drive* drive, const struct command* command);

/// False unless there is both an event and a request that waits for one.
bool take_event(struct drive* drive, struct completion* completion);

// commands.c
enum status run_admin_command(struct drive* drive, const struct command* command, uint64_t* result);
enum status run_io_command(struct drive* drive, const struct command* command);

#endif
