// Get Features and Set Features: those that NVMe 1.4 demands, and the write cache.
#include <stddef.h>

#include "nvme.h"

enum {
    ARBITRATION = 1,
    POWER,
    TEMPERATURE_THRESHOLD = 4,
    ERROR_RECOVERY,
    WRITE_CACHE,
    NUMBER_OF_QUEUES,
    COALESCING,
    VECTOR,
    ATOMICITY,
    EVENTS
};
enum { CURRENT, DEFAULT, SAVED, CAPABILITIES };

/// Where a feature's value is kept, which of its bits can be set, and which must not be.
struct setting {
    uint32_t* value;
    uint32_t kept;
    uint32_t refused;
};

struct features default_features(void) {
    struct features features = {
        .arbitration = 7, .temperatures = {WARNING_TEMPERATURE, 1 << 20}, .write_cache = 1};
    for (uint32_t i = 0; i < QUEUES; ++i) features.vectors[i] = i;
    return features;
}

bool temperature_is_critical(const struct drive* drive) {
    return TEMPERATURE >= (drive->features.temperatures[0] & 0xffff) ||
           TEMPERATURE <= (drive->features.temperatures[1] & 0xffff);
}

/// No value if the drive lacks the feature, or the part of it that the command selects.
static struct setting find_setting(struct features* features, const struct command* command) {
    const uint32_t sensor = command->dword11 >> 16 & 0xf, threshold = command->dword11 >> 20 & 3;
    const uint32_t vector = command->dword11 & 0xffff;
    switch (command->dword10 & 0xff) {
        case ARBITRATION: return (struct setting){&features->arbitration, 0xffffff07, 0};
        case POWER: return (struct setting){&features->power, 0xe0, 0x1f};
        case TEMPERATURE_THRESHOLD:
            // The only sensor is number 0. Number 15 sets all.
            if (threshold > 1 || (sensor != 0 && (sensor != 15 || command->opcode != SET_FEATURES)))
                break;
            return (struct setting){&features->temperatures[threshold], 0x10ffff, 0};
        case ERROR_RECOVERY: return (struct setting){&features->error_recovery, 0xffff, 1 << 16};
        case WRITE_CACHE: return (struct setting){&features->write_cache, 1, 0};
        case COALESCING: return (struct setting){&features->coalescing, 0xffff, 0};
        case VECTOR:
            if (vector >= QUEUES) break;
            return (struct setting){&features->vectors[vector], 0x1ffff, 0};
        case ATOMICITY: return (struct setting){&features->atomicity, 1, 0};
        case EVENTS: return (struct setting){&features->events, 0xff, 0};
        default: break;
    }
    return (struct setting){NULL, 0, 0};
}

/// The host gets all the queues, however many it asks for.
static enum status ask_for_queues(const struct drive* drive, uint32_t counts) {
    if ((counts & 0xffff) == 0xffff || counts >> 16 == 0xffff) return INVALID_FIELD;
    for (unsigned i = 1; i < QUEUES; ++i) {
        if (drive->completions[i].size != 0) return SEQUENCE_ERROR;
    }
    return SUCCESS;
}

static bool warns_of_temperature(const struct drive* drive) {
    return (drive->features.events & 2) != 0 && temperature_is_critical(drive);
}

enum status access_feature(struct drive* drive, const struct command* command, uint64_t* result) {
    const bool setting_it = command->opcode == SET_FEATURES;
    const uint32_t feature = command->dword10 & 0xff;
    const uint32_t select = setting_it ? CURRENT : command->dword10 >> 8 & 7;
    struct features defaults = default_features();  // Nothing is saved, so these stand for that.
    const struct setting setting =
        find_setting(select == CURRENT ? &drive->features : &defaults, command);
    if ((setting.value == NULL && feature != NUMBER_OF_QUEUES) || select > CAPABILITIES)
        return INVALID_FIELD;
    if (command->namespace_id > 1 && command->namespace_id != UINT32_MAX) return INVALID_NAMESPACE;
    if (setting_it && command->dword10 >> 31 != 0) return NOT_SAVEABLE;

    if (select == CAPABILITIES) {
        const uint32_t changeable = 4, of_namespace = 2;
        *result = changeable | (feature == ERROR_RECOVERY ? of_namespace : 0);
    } else if (setting.value == NULL) {
        *result = (QUEUES - 2) << 16 | (QUEUES - 2);
        if (setting_it) return ask_for_queues(drive, command->dword11);
    } else if (!setting_it) {
        *result = *setting.value;
    } else {
        if ((command->dword11 & setting.refused) != 0) return INVALID_FIELD;
        const bool warned = warns_of_temperature(drive);
        *setting.value = command->dword11 & setting.kept;
        if (!warned && warns_of_temperature(drive)) raise_event(drive, HEALTH_EVENT, 1);
    }
    return SUCCESS;
}
