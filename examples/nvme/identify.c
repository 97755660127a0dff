// What the drive says about itself. The offsets are those of NVMe 1.4, section 5.15.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "nvme.h"

void put_number(uint8_t* field, size_t size, uint64_t value) {
    for (size_t i = 0; i < size; ++i) field[i] = (uint8_t)(value >> 8 * i);
}

void put_text(uint8_t* field, size_t size, const char* text) {
    for (size_t i = 0; i < size; ++i) field[i] = i < strlen(text) ? (uint8_t)text[i] : ' ';
}

/// A UUID of version 8, whose bits are its maker's business. It lasts as long as the file does,
/// and differs between files: Linux takes two drives of one name for two paths to one drive.
static void put_uuid(uint8_t* field, const struct drive* drive) {
    put_number(field, 6, drive->identity[0]);
    field[6] = 0x80;
    field[7] = (uint8_t)(drive->identity[1] >> 56);
    field[8] = 0x80;
    put_number(field + 9, 7, drive->identity[1]);
}

static void put_subsystem_name(uint8_t* field, const struct drive* drive) {
    uint8_t uuid[16];
    put_uuid(uuid, drive);
    char* end = stpcpy((char*)field, "nqn.2014-08.org.nvmexpress:uuid:");
    for (size_t i = 0; i < sizeof uuid; ++i)
        end += snprintf(end, 4, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", uuid[i]);
}

static void describe_controller(uint8_t* page, const struct drive* drive) {
    char serial[21];
    snprintf(serial, sizeof serial, "%08" PRIX32 "%012" PRIX64, (uint32_t)drive->identity[0],
             drive->identity[1] & 0xffffffffffff);
    put_number(page, 2, VENDOR);
    put_number(page + 2, 2, VENDOR);
    put_text(page + 4, 20, serial);
    put_text(page + 24, 40, "SoftDPU example drive");
    put_text(page + 64, 8, FIRMWARE);
    page[77] = LOG_TRANSFER_PAGES;
    put_number(page + 80, 4, default_registers().version);
    page[111] = 1;  // An I/O controller.
    page[259] = EVENT_REQUESTS - 1;
    page[260] = 1 << 1 | 1;       // One firmware slot, which is read-only.
    page[261] = 1 << 2 | 1 << 1;  // Logs can be read from an offset, and one lists the commands.
    page[262] = ERROR_ENTRIES - 1;
    put_number(page + 266, 2, WARNING_TEMPERATURE);
    put_number(page + 268, 2, CRITICAL_TEMPERATURE);
    page[512] = 0x66;  // The sizes of queue entries.
    page[513] = 0x44;
    put_number(page + 516, 4, 1);                // Namespaces.
    put_number(page + 520, 2, 1 << 4 | 1 << 3);  // Features' defaults can be read; Write Zeroes.
    page[525] = 3 << 1 | 1;  // A volatile write cache, which can be flushed for all namespaces.
    put_subsystem_name(page + 768, drive);
    put_number(page + 2048, 2, 100);  // The one power state draws a watt.
}

enum status identify(struct drive* drive, const struct command* command) {
    enum { NAMESPACE, CONTROLLER, ACTIVE_NAMESPACES, NAMESPACE_DESCRIPTORS };
    uint8_t* page = memset(drive->staging->data, 0, PAGE);
    switch (command->dword10 & 0xff) {
        case NAMESPACE:
            if (command->namespace_id != 1) return INVALID_NAMESPACE;
            for (size_t field = 0; field < 3; ++field)
                put_number(page + 8 * field, 8, drive->blocks);
            page[130] = 9;  // The one format has blocks of 2^9 bytes.
            break;
        case CONTROLLER: describe_controller(page, drive); break;
        case ACTIVE_NAMESPACES:
            if (command->namespace_id >= UINT32_MAX - 1) return INVALID_NAMESPACE;
            put_number(page, 4, command->namespace_id == 0);
            break;
        case NAMESPACE_DESCRIPTORS:
            if (command->namespace_id != 1) return INVALID_NAMESPACE;
            page[0] = 3;  // A UUID, and its length.
            page[1] = 16;
            put_uuid(page + 4, drive);
            break;
        default: return INVALID_FIELD;
    }
    return transfer_data(drive, true, command, PAGE);
}
