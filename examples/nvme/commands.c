// The admin and NVM command sets.
#include <string.h>
#include <unistd.h>

#include "nvme.h"

enum { FORCE_UNIT_ACCESS = 1 << 30 };

static enum status create_queue(struct drive* drive, const struct command* command) {
    const bool submissions = command->opcode == CREATE_SUBMISSIONS;
    struct queue* queues = submissions ? drive->submissions : drive->completions;
    const uint32_t id = command->dword10 & 0xffff;
    const struct queue queue = {.base = command->prp[0],
                                .size = (command->dword10 >> 16) + 1,
                                .target = (uint16_t)(command->dword11 >> 16),
                                .interrupts = (command->dword11 & 2) != 0,
                                .phase = true};
    if (id == 0 || id >= QUEUES || queues[id].size != 0) return INVALID_QUEUE_ID;
    if (queue.size < 2 || queue.size > MAX_ENTRIES) return INVALID_QUEUE_SIZE;
    if ((command->dword11 & 1) == 0) return INVALID_FIELD;  // Not contiguous.
    if (queue.base % PAGE != 0) return INVALID_PRP_OFFSET;
    if (queue.target >= QUEUES) return submissions ? INVALID_COMPLETION_QUEUE : INVALID_VECTOR;
    if (submissions && (queue.target == 0 || drive->completions[queue.target].size == 0))
        return INVALID_COMPLETION_QUEUE;
    queues[id] = queue;
    return SUCCESS;
}

static enum status delete_queue(struct drive* drive, const struct command* command) {
    const bool submissions = command->opcode == DELETE_SUBMISSIONS;
    struct queue* queues = submissions ? drive->submissions : drive->completions;
    const uint32_t id = command->dword10 & 0xffff;
    if (id == 0 || id >= QUEUES || queues[id].size == 0) return INVALID_QUEUE_ID;
    for (unsigned i = 1; !submissions && i < QUEUES; ++i) {
        if (drive->submissions[i].size != 0 && drive->submissions[i].target == id)
            return INVALID_QUEUE_DELETION;
    }
    queues[id] = (struct queue){0};
    return SUCCESS;
}

enum status run_admin_command(struct drive* drive, const struct command* command,
                              uint64_t* result) {
    switch (command->opcode) {
        case IDENTIFY: return identify(drive, command);
        case GET_LOG_PAGE: return get_log_page(drive, command);
        case CREATE_SUBMISSIONS:
        case CREATE_COMPLETIONS: return create_queue(drive, command);
        case DELETE_SUBMISSIONS:
        case DELETE_COMPLETIONS: return delete_queue(drive, command);
        case SET_FEATURES:
        case GET_FEATURES: return access_feature(drive, command, result);
        case AWAIT_EVENT: return await_event(drive, command);
        case ABORT:
            *result = 1;  // Not aborted: commands end as they start.
            return SUCCESS;
        default: return INVALID_OPCODE;
    }
}

static bool access_file(const struct drive* drive, bool writing, size_t length, uint64_t offset) {
    for (size_t done = 0; done < length;) {
        uint8_t* bytes = drive->staging->data + done;
        const off_t at = (off_t)(offset + done);
        const ssize_t moved = writing ? pwrite(drive->file, bytes, length - done, at)
                                      : pread(drive->file, bytes, length - done, at);
        if (moved <= 0) return false;
        done += (size_t)moved;
    }
    return true;
}

static enum status write_zeroes(const struct drive* drive, size_t length, uint64_t offset) {
    memset(drive->staging->data, 0, length < MAX_TRANSFER ? length : MAX_TRANSFER);
    for (size_t done = 0; done < length; done += MAX_TRANSFER) {
        if (!access_file(drive, true, length - done < MAX_TRANSFER ? length - done : MAX_TRANSFER,
                         offset + done))
            return WRITE_FAULT;
    }
    return SUCCESS;
}

static enum status flush(const struct drive* drive) {
    return fdatasync(drive->file) == 0 ? SUCCESS : WRITE_FAULT;
}

enum status run_io_command(struct drive* drive, const struct command* command) {
    const uint8_t opcode = command->opcode;
    if (opcode != FLUSH && opcode != READ && opcode != WRITE && opcode != WRITE_ZEROES)
        return INVALID_OPCODE;
    if (command->namespace_id != 1 && (opcode != FLUSH || command->namespace_id != UINT32_MAX))
        return INVALID_NAMESPACE;
    if (opcode == FLUSH) return flush(drive);

    const uint64_t first = (uint64_t)command->dword11 << 32 | command->dword10;
    const size_t count = (command->dword12 & 0xffff) + 1;
    const size_t length = count * BLOCK;
    if (opcode != WRITE_ZEROES && length > MAX_TRANSFER) return INVALID_FIELD;
    if (first >= drive->blocks || count > drive->blocks - first) return LBA_OUT_OF_RANGE;
    if (opcode != WRITE_ZEROES) {
        *(opcode == READ ? &drive->history.reads : &drive->history.writes) += 1;
        *(opcode == READ ? &drive->history.blocks_read : &drive->history.blocks_written) += count;
    }
    if (opcode == READ)
        return access_file(drive, false, length, first * BLOCK)
                   ? transfer_data(drive, true, command, length)
                   : READ_ERROR;

    enum status status = opcode == WRITE ? transfer_data(drive, false, command, length)
                                         : write_zeroes(drive, length, first * BLOCK);
    if (status == SUCCESS && opcode == WRITE && !access_file(drive, true, length, first * BLOCK))
        status = WRITE_FAULT;
    return status == SUCCESS &&
                   (!drive->features.write_cache || (command->dword12 & FORCE_UNIT_ACCESS) != 0)
               ? flush(drive)
               : status;
}
