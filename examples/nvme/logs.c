// The logs, and the events that tell the host to read one.
#include <string.h>

#include "nvme.h"

enum { ERROR_LOG = 1, HEALTH_LOG, FIRMWARE_LOG, COMMANDS_LOG = 5 };
enum { RETAIN_EVENT = 1 << 15 };

static void write_health(uint8_t* page, const struct drive* drive) {
    const struct history* history = &drive->history;
    page[0] = temperature_is_critical(drive) ? 2 : 0;
    put_number(page + 1, 2, TEMPERATURE);
    page[3] = 100;  // The percentage of spare room, and the threshold for a warning about it.
    page[4] = 10;
    put_number(page + 32, 8, (history->blocks_read + 999) / 1000);
    put_number(page + 48, 8, (history->blocks_written + 999) / 1000);
    put_number(page + 64, 8, history->reads);
    put_number(page + 80, 8, history->writes);
    put_number(page + 112, 8, 1);  // Power cycles.
    put_number(page + 160, 8, history->media_errors);
    put_number(page + 176, 8, history->errors[0].number);
}

static void write_commands(uint8_t* page) {
    enum { SUPPORTED = 1, CHANGES_BLOCKS = 2 };
    const size_t admin[] = {
        DELETE_SUBMISSIONS, CREATE_SUBMISSIONS, GET_LOG_PAGE, DELETE_COMPLETIONS,
        CREATE_COMPLETIONS, IDENTIFY,           ABORT,        SET_FEATURES,
        GET_FEATURES,       AWAIT_EVENT};
    for (size_t i = 0; i < sizeof admin / sizeof *admin; ++i) page[4 * admin[i]] = SUPPORTED;
    const size_t io[] = {FLUSH, READ, WRITE, WRITE_ZEROES};
    for (size_t i = 0; i < sizeof io / sizeof *io; ++i)
        page[1024 + 4 * io[i]] = SUPPORTED | (io[i] == FLUSH || io[i] == READ ? 0 : CHANGES_BLOCKS);
}

/// Returns the log's size, or 0 if there is no such log.
static size_t write_log(uint8_t* page, const struct drive* drive, uint32_t log) {
    switch (log) {
        case ERROR_LOG:
            memcpy(page, drive->history.errors, sizeof drive->history.errors);
            return sizeof drive->history.errors;
        case HEALTH_LOG: write_health(page, drive); return 512;
        case FIRMWARE_LOG:
            page[0] = 1;  // The active slot.
            put_text(page + 8, 8, FIRMWARE);
            return 512;
        case COMMANDS_LOG: write_commands(page); return PAGE;
        default: return 0;
    }
}

enum status get_log_page(struct drive* drive, const struct command* command) {
    const uint32_t log = command->dword10 & 0xff;
    const uint64_t length = 4 * ((uint64_t)(command->dword11 << 16 | command->dword10 >> 16) + 1);
    const uint64_t offset = (uint64_t)command->dword13 << 32 | command->dword12;
    uint8_t page[PAGE] = {0};
    const size_t size = write_log(page, drive, log);
    if (size == 0) return INVALID_LOG_PAGE;
    if (length > MAX_TRANSFER || offset > size || offset % 4 != 0) return INVALID_FIELD;
    memset(drive->staging->data, 0, length);
    memcpy(drive->staging->data, page + offset, size - offset);
    if (log <= HEALTH_LOG && (command->dword10 & RETAIN_EVENT) == 0)
        drive->events.masked[log == ERROR_LOG ? ERROR_EVENT : HEALTH_EVENT] = false;
    return transfer_data(drive, true, command, length);
}

void log_error(struct drive* drive, struct error_entry entry) {
    struct error_entry* errors = drive->history.errors;
    entry.number = errors[0].number + 1;
    entry.location = UINT16_MAX;  // No field of the command is to blame.
    memmove(errors + 1, errors, (ERROR_ENTRIES - 1) * sizeof *errors);
    errors[0] = entry;
}

void raise_event(struct drive* drive, enum event_type type, uint8_t information) {
    const uint32_t log = type == ERROR_EVENT ? ERROR_LOG : HEALTH_LOG;
    if (!drive->events.masked[type])
        drive->events.untold[type] = log << 16 | (uint32_t)information << 8 | type;
}

enum status await_event(struct drive* drive, const struct command* command) {
    struct events* events = &drive->events;
    if (events->request_count == EVENT_REQUESTS) return TOO_MANY_EVENT_REQUESTS;
    events->requests[events->request_count++] = command->id;
    return NO_ANSWER;
}

bool take_event(struct drive* drive, struct completion* completion) {
    struct events* events = &drive->events;
    for (unsigned type = 0; type < EVENT_TYPES && events->request_count != 0; ++type) {
        if (events->untold[type] == 0) continue;
        completion->id = events->requests[--events->request_count];
        completion->result = events->untold[type];
        events->untold[type] = 0;
        events->masked[type] = true;
        return true;
    }
    return false;
}
