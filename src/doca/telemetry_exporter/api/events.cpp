#include "doca/common/object/entry.hpp"
#include "doca/telemetry_exporter/source.hpp"
#include "doca/telemetry_exporter/values.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::telemetry;

doca_error_t doca_telemetry_exporter_get_timestamp(doca_telemetry_exporter_timestamp_t* timestamp) {
    return entry(__func__, [&] { out(timestamp) = timestamp_now(); });
}

doca_error_t doca_telemetry_exporter_field_create(doca_telemetry_exporter_field** field) {
    return entry(__func__, [&] { create<Field>(field); });
}

doca_error_t doca_telemetry_exporter_field_destroy(doca_telemetry_exporter_field* field) {
    return entry(__func__, [&] { destroy<Field>(field); });
}

void doca_telemetry_exporter_field_set_name(doca_telemetry_exporter_field* field,
                                            const char* name) {
    entry(__func__, [&] { live<Field>(field).name = non_null(name, "the name"); });
}

void doca_telemetry_exporter_field_set_description(doca_telemetry_exporter_field* field,
                                                   const char* description) {
    IGNORE_SETTING("a field's description, which the files leave out");
    entry(__func__, [&] {
        live<Field>(field);
        non_null(description, "the description");
    });
}

void doca_telemetry_exporter_field_set_type_name(doca_telemetry_exporter_field* field,
                                                 const char* type) {
    entry(__func__, [&] { live<Field>(field).type = non_null(type, "the type"); });
}

void doca_telemetry_exporter_field_set_array_len(doca_telemetry_exporter_field* field,
                                                 uint16_t length) {
    entry(__func__, [&] { live<Field>(field).length = length; });
}

doca_error_t doca_telemetry_exporter_type_create(doca_telemetry_exporter_type** type) {
    return entry(__func__, [&] { create<Type>(type); });
}

doca_error_t doca_telemetry_exporter_type_destroy(doca_telemetry_exporter_type* type) {
    return entry(__func__, [&] { destroy<Type>(type); });
}

doca_error_t doca_telemetry_exporter_type_add_field(doca_telemetry_exporter_type* type,
                                                    doca_telemetry_exporter_field* field) {
    return entry(__func__, [&] {
        const Field& added = live<Field>(field);
        live<Type>(type).members.push_back({added.name, added.type, added.length});
        destroy<Field>(field);
    });
}

doca_error_t doca_telemetry_exporter_schema_init(const char* name,
                                                 doca_telemetry_exporter_schema** schema) {
    return entry(__func__, [&] { create<Schema>(schema, non_null(name, "the name")); });
}

doca_error_t doca_telemetry_exporter_schema_add_type(doca_telemetry_exporter_schema* schema,
                                                     const char* name,
                                                     doca_telemetry_exporter_type* type,
                                                     doca_telemetry_exporter_type_index_t* index) {
    return entry(__func__, [&] {
        uint8_t& given = out(index);
        given = live<Schema>(schema).add_type(non_null(name, "the name"), live<Type>(type));
        destroy<Type>(type);
    });
}

doca_error_t doca_telemetry_exporter_schema_start(doca_telemetry_exporter_schema* schema) {
    return entry(__func__, [&] { live<Schema>(schema).start(); });
}

doca_error_t doca_telemetry_exporter_schema_destroy(doca_telemetry_exporter_schema* schema) {
    return entry(__func__, [&] { destroy<Schema>(schema); });
}

void doca_telemetry_exporter_schema_set_buf_size(doca_telemetry_exporter_schema* schema,
                                                 uint64_t bytes) {
    entry(__func__, [&] { live<Schema>(schema).configure().buffer_bytes = bytes; });
}

doca_error_t doca_telemetry_exporter_schema_get_buf_size(doca_telemetry_exporter_schema* schema,
                                                         uint64_t* bytes) {
    return entry(__func__, [&] { out(bytes) = live<Schema>(schema).options().buffer_bytes; });
}

void doca_telemetry_exporter_schema_set_buf_data_root(doca_telemetry_exporter_schema* schema,
                                                      const char* path) {
    entry(__func__,
          [&] { live<Schema>(schema).configure().data_root = non_null(path, "the path"); });
}

doca_error_t doca_telemetry_exporter_schema_get_buf_data_root(
    doca_telemetry_exporter_schema* schema, const char** path) {
    return entry(__func__, [&] {
        const char*& given = out(path);
        given = hand_over(live<Schema>(schema).options().data_root);
    });
}

void doca_telemetry_exporter_schema_set_file_write_max_size(doca_telemetry_exporter_schema* schema,
                                                            size_t bytes) {
    entry(__func__, [&] { live<Schema>(schema).configure().file_bytes = bytes; });
}

doca_error_t doca_telemetry_exporter_schema_get_file_write_max_size(
    doca_telemetry_exporter_schema* schema, size_t* bytes) {
    return entry(__func__, [&] { out(bytes) = live<Schema>(schema).options().file_bytes; });
}

void doca_telemetry_exporter_schema_set_file_write_max_age(
    doca_telemetry_exporter_schema* schema, doca_telemetry_exporter_timestamp_t microseconds) {
    entry(__func__, [&] { live<Schema>(schema).configure().file_microseconds = microseconds; });
}

doca_error_t doca_telemetry_exporter_schema_get_file_write_max_age(
    doca_telemetry_exporter_schema* schema, doca_telemetry_exporter_timestamp_t* microseconds) {
    return entry(__func__,
                 [&] { out(microseconds) = live<Schema>(schema).options().file_microseconds; });
}

void doca_telemetry_exporter_schema_set_ipc_sockets_dir(doca_telemetry_exporter_schema* schema,
                                                        const char* path) {
    IGNORE_SETTING("IPC, for there is no telemetry service");
    entry(__func__,
          [&] { live<Schema>(schema).configure().ipc_folder = non_null(path, "the path"); });
}

doca_error_t doca_telemetry_exporter_schema_get_ipc_sockets_dir(
    doca_telemetry_exporter_schema* schema, const char** path) {
    return entry(__func__, [&] {
        const char*& given = out(path);
        given = hand_over(live<Schema>(schema).options().ipc_folder);
    });
}

void doca_telemetry_exporter_schema_set_ipc_reconnect_time(doca_telemetry_exporter_schema* schema,
                                                           uint32_t milliseconds) {
    IGNORE_SETTING("IPC, for there is no telemetry service");
    entry(__func__,
          [&] { live<Schema>(schema).configure().ipc_reconnect_milliseconds = milliseconds; });
}

doca_error_t doca_telemetry_exporter_schema_get_ipc_reconnect_time(
    doca_telemetry_exporter_schema* schema, uint32_t* milliseconds) {
    return entry(__func__, [&] {
        out(milliseconds) = live<Schema>(schema).options().ipc_reconnect_milliseconds;
    });
}

void doca_telemetry_exporter_schema_set_ipc_reconnect_tries(doca_telemetry_exporter_schema* schema,
                                                            uint8_t tries) {
    IGNORE_SETTING("IPC, for there is no telemetry service");
    entry(__func__, [&] { live<Schema>(schema).configure().ipc_reconnect_tries = tries; });
}

doca_error_t doca_telemetry_exporter_schema_get_ipc_reconnect_tries(
    doca_telemetry_exporter_schema* schema, uint8_t* tries) {
    return entry(__func__,
                 [&] { out(tries) = live<Schema>(schema).options().ipc_reconnect_tries; });
}

void doca_telemetry_exporter_schema_set_ipc_socket_timeout(doca_telemetry_exporter_schema* schema,
                                                           uint32_t milliseconds) {
    IGNORE_SETTING("IPC, for there is no telemetry service");
    entry(__func__,
          [&] { live<Schema>(schema).configure().ipc_timeout_milliseconds = milliseconds; });
}

doca_error_t doca_telemetry_exporter_schema_get_ipc_socket_timeout(
    doca_telemetry_exporter_schema* schema, uint32_t* milliseconds) {
    return entry(__func__, [&] {
        out(milliseconds) = live<Schema>(schema).options().ipc_timeout_milliseconds;
    });
}

void doca_telemetry_exporter_schema_set_file_write_enabled(doca_telemetry_exporter_schema* schema) {
    entry(__func__, [&] { live<Schema>(schema).configure().writes_files = true; });
}

void doca_telemetry_exporter_schema_set_ipc_enabled(doca_telemetry_exporter_schema* schema) {
    IGNORE_SETTING("IPC, for there is no telemetry service");
    entry(__func__, [&] { live<Schema>(schema).configure().ipc = true; });
}

void doca_telemetry_exporter_schema_set_opaque_events_enabled(
    doca_telemetry_exporter_schema* schema) {
    entry(__func__, [&] { live<Schema>(schema).configure().opaque_events = true; });
}

doca_error_t doca_telemetry_exporter_source_create(doca_telemetry_exporter_schema* schema,
                                                   doca_telemetry_exporter_source** source) {
    return entry(__func__, [&] { create<Source>(source, live<Schema>(schema)); });
}

void doca_telemetry_exporter_source_set_id(doca_telemetry_exporter_source* source, const char* id) {
    entry(__func__, [&] { live<Source>(source).configure().id = non_null(id, "the id"); });
}

void doca_telemetry_exporter_source_set_tag(doca_telemetry_exporter_source* source,
                                            const char* tag) {
    entry(__func__, [&] { live<Source>(source).configure().tag = non_null(tag, "the tag"); });
}

doca_error_t doca_telemetry_exporter_source_start(doca_telemetry_exporter_source* source) {
    return entry(__func__, [&] { live<Source>(source).start(); });
}

doca_error_t doca_telemetry_exporter_source_report(doca_telemetry_exporter_source* source,
                                                   doca_telemetry_exporter_type_index_t index,
                                                   void* records, int count) {
    return entry(__func__, [&] {
        if (count < 0) refuse_argument("the count is negative");
        return live<Source>(source).report(
            index, static_cast<const std::byte*>(non_null(records, "the data")), count);
    });
}

doca_error_t doca_telemetry_exporter_source_opaque_report(doca_telemetry_exporter_source* source,
                                                          const doca_guid_t app_id,
                                                          uint64_t user_defined1,
                                                          uint64_t user_defined2, const void* data,
                                                          uint32_t size) {
    return entry(__func__, [&] {
        if (size != 0) non_null(data, "the data");
        return live<Source>(source).report_opaque(
            std::as_bytes(std::span(non_null(app_id, "the application id"), DOCA_GUID_SIZE)),
            user_defined1, user_defined2, {static_cast<const std::byte*>(data), size});
    });
}

doca_error_t doca_telemetry_exporter_source_get_opaque_report_max_data_size(
    doca_telemetry_exporter_source* source, uint32_t* size) {
    return entry(__func__, [&] { out(size) = live<Source>(source).largest_opaque_report(); });
}

doca_error_t doca_telemetry_exporter_source_flush(doca_telemetry_exporter_source* source) {
    return entry(__func__, [&] { return live<Source>(source).flush(); });
}

doca_error_t doca_telemetry_exporter_source_destroy(doca_telemetry_exporter_source* source) {
    return entry(__func__, [&] {
        const doca_error_t result = live<Source>(source).finish();
        destroy<Source>(source);
        return result;
    });
}

doca_error_t doca_telemetry_exporter_check_ipc_status(
    doca_telemetry_exporter_source* source, doca_telemetry_exporter_ipc_status_t* status) {
    return entry(__func__, [&] {
        out(status) = live<Source>(source).options().ipc
                          ? DOCA_TELEMETRY_EXPORTER_IPC_STATUS_FAILED
                          : DOCA_TELEMETRY_EXPORTER_IPC_STATUS_DISABLED;
    });
}
