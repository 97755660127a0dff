// The controller's registers, and the queues that feed commands to it.
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "example.h"
#include "nvme.h"

enum { ENABLE = 1, SHUTDOWN_REQUEST = 3 << 14, PAGE_SIZE_AND_COMMAND_SET = 0x7f0 };
enum { READY = 1, FATAL = 2, SHUTDOWN_COMPLETE = 2 << 2 };
enum { MORE_IN_LOG = 1 << 13, DO_NOT_RETRY = 1 << 14 };
enum { NO_SUCH_DOORBELL, BAD_DOORBELL_VALUE };

struct registers default_registers(void) {
    const uint64_t contiguous_queues = 1 << 16, ten_seconds = 20 << 24,
                   nvm_commands = UINT64_C(1) << 37;
    return (struct registers){
        .capabilities = (MAX_ENTRIES - 1) | contiguous_queues | ten_seconds | nvm_commands,
        .version = 0x10400};
}

static void set_status(struct drive* drive, uint32_t status) {
    drive->status = status;
    CHECK(doca_devemu_pci_dev_modify_bar_stateful_region_values(
        drive->function, 0, offsetof(struct registers, status), &status, sizeof status));
}

void reset_controller(struct drive* drive) {
    memset(drive->submissions, 0, sizeof drive->submissions);
    memset(drive->completions, 0, sizeof drive->completions);
    drive->status = 0;
    drive->features = default_features();
    drive->events = (struct events){0};
}

static void enable(struct drive* drive, const struct registers* registers) {
    const uint32_t submissions = (registers->admin_sizes & 0xfff) + 1;
    const uint32_t completions = (registers->admin_sizes >> 16 & 0xfff) + 1;
    if (submissions < 2 || completions < 2 ||
        (registers->configuration & PAGE_SIZE_AND_COMMAND_SET) != 0 ||
        (registers->admin_submissions | registers->admin_completions) % PAGE != 0) {
        set_status(drive, FATAL);
        return;
    }
    drive->submissions[0] =
        (struct queue){.base = registers->admin_submissions, .size = submissions};
    drive->completions[0] = (struct queue){.base = registers->admin_completions,
                                           .size = completions,
                                           .interrupts = true,
                                           .phase = true};
    set_status(drive, READY);
}

// The card stores whatever the host writes.
static void restore_read_only(struct drive* drive, const struct registers* registers) {
    struct registers fixed = default_registers();
    const size_t size = offsetof(struct registers, interrupt_masks);
    if (registers->capabilities != fixed.capabilities || registers->version != fixed.version) {
        CHECK(doca_devemu_pci_dev_modify_bar_stateful_region_values(drive->function, 0, 0, &fixed,
                                                                    size));
    }
    if (registers->status != drive->status) set_status(drive, drive->status);
}

void on_registers_written(struct drive* drive) {
    struct registers registers;
    CHECK(doca_devemu_pci_dev_query_bar_stateful_region_values(drive->function, 0, 0, &registers,
                                                               sizeof registers));
    restore_read_only(drive, &registers);
    if ((registers.configuration & ENABLE) == 0) {
        if (drive->status == 0) return;
        destroy_doorbells(drive);
        create_doorbells(drive);
        reset_controller(drive);
        set_status(drive, 0);
    } else if (drive->status == 0) {
        enable(drive, &registers);
    }
    if ((registers.configuration & SHUTDOWN_REQUEST) != 0 && drive->status == READY) {
        set_status(drive, READY | (fdatasync(drive->file) == 0 ? SHUTDOWN_COMPLETE : FATAL));
    }
}

static uint32_t room_in(const struct queue* completions) {
    return (completions->head + completions->size - completions->tail - 1) % completions->size;
}

static bool complete(struct drive* drive, struct queue* queue, struct completion completion) {
    if (completion.status != SUCCESS && (completion.status & ~MORE_IN_LOG) != TRANSFER_ERROR)
        completion.status |= DO_NOT_RETRY;
    completion.status = (uint16_t)(completion.status << 1 | queue->phase);
    drive->staging->completion = completion;
    const uint64_t address = queue->base + queue->tail * sizeof completion;
    queue->tail = (queue->tail + 1) % queue->size;
    if (queue->tail == 0) queue->phase = !queue->phase;
    return copy_with_host(drive, true, address, &drive->staging->completion, sizeof completion);
}

/// Logs what went wrong with a command that was itself in order. Returns the flag for its status.
static uint16_t log_failure(struct drive* drive, const struct command* command,
                            struct completion completion) {
    const bool media = completion.status == WRITE_FAULT || completion.status == READ_ERROR;
    if (!media && completion.status != TRANSFER_ERROR) return 0;
    drive->history.media_errors += media;
    log_error(drive, (struct error_entry){
                         .queue = completion.queue,
                         .id = completion.id,
                         .status = (uint16_t)(completion.status << 1),
                         .block = media ? (uint64_t)command->dword11 << 32 | command->dword10 : 0,
                         .namespace_id = command->namespace_id});
    return MORE_IN_LOG;
}

static bool tell_event(struct drive* drive) {
    struct queue* answers = &drive->completions[0];
    struct completion completion = {.head = (uint16_t)drive->submissions[0].head};
    if (drive->status != READY || room_in(answers) == 0 || !take_event(drive, &completion))
        return false;
    if (complete(drive, answers, completion)) {
        raise_interrupt(drive, 0);
    } else {
        set_status(drive, READY | FATAL);
    }
    return true;
}

/// Runs the commands that lie together and whose completions have room. False if there are none.
static bool run_batch(struct drive* drive, uint16_t id) {
    struct queue* queue = &drive->submissions[id];
    struct queue* answers = &drive->completions[queue->target];
    if (queue->size == 0 || drive->status != READY) return false;
    uint32_t count = (queue->tail >= queue->head ? queue->tail : queue->size) - queue->head;
    if (count > room_in(answers)) count = room_in(answers);
    if (count > BATCH) count = BATCH;
    if (count == 0) return false;

    struct command* commands = drive->staging->commands;
    bool reachable = copy_with_host(drive, false, queue->base + queue->head * sizeof *commands,
                                    commands, count * sizeof *commands);
    for (uint32_t i = 0; reachable && i < count; ++i) {
        queue->head = (queue->head + 1) % queue->size;
        struct completion completion = {
            .head = (uint16_t)queue->head, .queue = id, .id = commands[i].id};
        if (commands[i].flags != 0) {
            completion.status = INVALID_FIELD;  // Fused commands, or SGLs.
        } else {
            completion.status = id == 0 ? run_admin_command(drive, &commands[i], &completion.result)
                                        : run_io_command(drive, &commands[i]);
        }
        completion.status |= log_failure(drive, &commands[i], completion);
        reachable = completion.status == NO_ANSWER || complete(drive, answers, completion);
    }
    if (!reachable) set_status(drive, READY | FATAL);
    if (reachable && answers->interrupts) raise_interrupt(drive, answers->target);
    return reachable;
}

void on_doorbell(struct drive* drive, unsigned doorbell, uint32_t value) {
    const bool submission = doorbell % 2 == 0;
    struct queue* queue =
        submission ? &drive->submissions[doorbell / 2] : &drive->completions[doorbell / 2];
    if (value < queue->size) {
        *(submission ? &queue->tail : &queue->head) = value;
    } else if (drive->status == READY && (queue->size != 0 || submission)) {
        // A completion queue's last ring may arrive here after the command that deleted it.
        log_error(drive, (struct error_entry){.queue = UINT16_MAX, .id = UINT16_MAX});
        raise_event(drive, ERROR_EVENT, queue->size == 0 ? NO_SUCH_DOORBELL : BAD_DOORBELL_VALUE);
    }

    // In turns, so that a busy queue starves no other.
    for (bool busy = true; busy;) {
        busy = tell_event(drive);
        for (unsigned id = 0; id < QUEUES; ++id) busy |= run_batch(drive, (uint16_t)id);
    }
}
