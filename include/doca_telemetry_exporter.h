/* Telemetry Exporter: typed events, and from release 3.3 on, metrics and OTLP logs. It needs no
 * device. Files are JSON Lines. */
#ifndef SOFTDPU_DOCA_TELEMETRY_EXPORTER_H
#define SOFTDPU_DOCA_TELEMETRY_EXPORTER_H

#include <doca_compat.h>
#include <doca_error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_BOOL "bool"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_CHAR "char"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_SHORT "short"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_INT "int"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_LONG "long"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_LONGLONG "long long"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_UCHAR "unsigned char"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_USHORT "unsigned short"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_UINT "unsigned int"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_ULONG "unsigned long"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_ULONGLONG "unsigned long long"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_FLOAT "float"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_DOUBLE "double"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_INT8 "int8_t"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_INT16 "int16_t"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_INT32 "int32_t"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_INT64 "int64_t"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_UINT8 "uint8_t"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_UINT16 "uint16_t"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_UINT32 "uint32_t"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_UINT64 "uint64_t"
#define DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_TIMESTAMP DOCA_TELEMETRY_EXPORTER_FIELD_TYPE_UINT64

#define DOCA_GUID_SIZE 16
typedef uint8_t doca_guid_t[DOCA_GUID_SIZE];
typedef uint8_t doca_telemetry_exporter_type_index_t;
/** Microseconds since 1970. */
typedef uint64_t doca_telemetry_exporter_timestamp_t;

typedef enum doca_telemetry_exporter_ipc_status {
    DOCA_TELEMETRY_EXPORTER_IPC_STATUS_FAILED = -1,
    DOCA_TELEMETRY_EXPORTER_IPC_STATUS_CONNECTED,
    DOCA_TELEMETRY_EXPORTER_IPC_STATUS_DISABLED
} doca_telemetry_exporter_ipc_status_t;

struct doca_telemetry_exporter_field;
struct doca_telemetry_exporter_type;
struct doca_telemetry_exporter_schema;
struct doca_telemetry_exporter_source;

DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_get_timestamp(doca_telemetry_exporter_timestamp_t* timestamp);

/* ---- A type lists the fields of a packed record ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_field_create(struct doca_telemetry_exporter_field** field);
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_field_destroy(struct doca_telemetry_exporter_field* field);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_field_set_name(
    struct doca_telemetry_exporter_field* field, const char* name);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_field_set_description(
    struct doca_telemetry_exporter_field* field, const char* description);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_field_set_type_name(
    struct doca_telemetry_exporter_field* field, const char* type);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_field_set_array_len(
    struct doca_telemetry_exporter_field* field, uint16_t length);
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_type_create(struct doca_telemetry_exporter_type** type);
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_type_destroy(struct doca_telemetry_exporter_type* type);
/** On success the field belongs to the type. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_type_add_field(
    struct doca_telemetry_exporter_type* type, struct doca_telemetry_exporter_field* field);

/* ---- A schema holds types and options, which are fixed once it starts ---- */

/** It reads PROMETHEUS_ENDPOINT, which its start then listens on. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_schema_init(
    const char* name, struct doca_telemetry_exporter_schema** schema);
/** On success the type belongs to the schema. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_schema_add_type(
    struct doca_telemetry_exporter_schema* schema, const char* name,
    struct doca_telemetry_exporter_type* type, doca_telemetry_exporter_type_index_t* index);
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_schema_start(struct doca_telemetry_exporter_schema* schema);
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_schema_destroy(struct doca_telemetry_exporter_schema* schema);

/** 60,000 at first. */
DOCA_EXPERIMENTAL void doca_telemetry_exporter_schema_set_buf_size(
    struct doca_telemetry_exporter_schema* schema, uint64_t bytes);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_schema_get_buf_size(
    struct doca_telemetry_exporter_schema* schema, uint64_t* bytes);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_schema_set_buf_data_root(
    struct doca_telemetry_exporter_schema* schema, const char* path);
/** The caller frees the text. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_schema_get_buf_data_root(
    struct doca_telemetry_exporter_schema* schema, const char** path);
/** 1 MiB at first. */
DOCA_EXPERIMENTAL void doca_telemetry_exporter_schema_set_file_write_max_size(
    struct doca_telemetry_exporter_schema* schema, size_t bytes);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_schema_get_file_write_max_size(
    struct doca_telemetry_exporter_schema* schema, size_t* bytes);
/** An hour at first. */
DOCA_EXPERIMENTAL void doca_telemetry_exporter_schema_set_file_write_max_age(
    struct doca_telemetry_exporter_schema* schema,
    doca_telemetry_exporter_timestamp_t microseconds);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_schema_get_file_write_max_age(
    struct doca_telemetry_exporter_schema* schema,
    doca_telemetry_exporter_timestamp_t* microseconds);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_schema_set_file_write_enabled(
    struct doca_telemetry_exporter_schema* schema);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_schema_set_opaque_events_enabled(
    struct doca_telemetry_exporter_schema* schema);

/* There is no telemetry service to reach, so these are only read back. */
DOCA_EXPERIMENTAL void doca_telemetry_exporter_schema_set_ipc_enabled(
    struct doca_telemetry_exporter_schema* schema);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_schema_set_ipc_sockets_dir(
    struct doca_telemetry_exporter_schema* schema, const char* path);
/** The caller frees the text. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_schema_get_ipc_sockets_dir(
    struct doca_telemetry_exporter_schema* schema, const char** path);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_schema_set_ipc_reconnect_time(
    struct doca_telemetry_exporter_schema* schema, uint32_t milliseconds);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_schema_get_ipc_reconnect_time(
    struct doca_telemetry_exporter_schema* schema, uint32_t* milliseconds);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_schema_set_ipc_reconnect_tries(
    struct doca_telemetry_exporter_schema* schema, uint8_t tries);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_schema_get_ipc_reconnect_tries(
    struct doca_telemetry_exporter_schema* schema, uint8_t* tries);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_schema_set_ipc_socket_timeout(
    struct doca_telemetry_exporter_schema* schema, uint32_t milliseconds);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_schema_get_ipc_socket_timeout(
    struct doca_telemetry_exporter_schema* schema, uint32_t* milliseconds);

/* ---- A source buffers reports and writes them out ---- */

DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_source_create(
    struct doca_telemetry_exporter_schema* schema, struct doca_telemetry_exporter_source** source);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_source_set_id(
    struct doca_telemetry_exporter_source* source, const char* id);
/** It begins the names of the source's files. */
DOCA_EXPERIMENTAL void doca_telemetry_exporter_source_set_tag(
    struct doca_telemetry_exporter_source* source, const char* tag);
/** INVALID_VALUE if it has no id. */
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_source_start(struct doca_telemetry_exporter_source* source);
/** NO_MEMORY, with none of the records taken, if the buffer is full and cannot be written. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_source_report(
    struct doca_telemetry_exporter_source* source, doca_telemetry_exporter_type_index_t index,
    void* records, int count);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_source_opaque_report(
    struct doca_telemetry_exporter_source* source, const doca_guid_t app_id, uint64_t user_defined1,
    uint64_t user_defined2, const void* data, uint32_t size);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_source_get_opaque_report_max_data_size(
    struct doca_telemetry_exporter_source* source, uint32_t* size);
/** IO_FAILED if the file cannot be written. The records then stay in the buffer. */
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_source_flush(struct doca_telemetry_exporter_source* source);
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_source_destroy(struct doca_telemetry_exporter_source* source);
/** Never CONNECTED. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_check_ipc_status(
    struct doca_telemetry_exporter_source* source, doca_telemetry_exporter_ipc_status_t* status);

#if SOFTDPU_DECLARE_SINCE(303)

/* ---- Metrics, on a started source. A flush shows their values to Prometheus ---- */

typedef size_t doca_telemetry_exporter_label_set_id_t;
typedef size_t doca_telemetry_exporter_histogram_id_t;
typedef size_t doca_telemetry_exporter_base_histogram_id_t;

#define DOCA_TELEMETRY_EXPORTER_HISTOGRAM_TIMESTAMP_NO_CHANGE ((uint64_t)0)
#define DOCA_TELEMETRY_EXPORTER_HISTOGRAM_TIMESTAMP_UPDATE UINT64_MAX

DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_metrics_create_context(struct doca_telemetry_exporter_source* source);
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_metrics_destroy_context(struct doca_telemetry_exporter_source* source);
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_metrics_flush(struct doca_telemetry_exporter_source* source);
/** 0, as at first, leaves flushing to the program. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_set_flush_interval_ms(
    struct doca_telemetry_exporter_source* source, uint64_t milliseconds);
/** A series' samples go to the file no more often than this. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_set_min_sample_interval_us(
    struct doca_telemetry_exporter_source* source, uint64_t microseconds);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_add_constant_label(
    struct doca_telemetry_exporter_source* source, const char* name, const char* value);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_add_label_names(
    struct doca_telemetry_exporter_source* source, const char** names, size_t count,
    doca_telemetry_exporter_label_set_id_t* set);

/* `labels` has a value for each name of the set. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_add_counter(
    struct doca_telemetry_exporter_source* source, uint64_t timestamp, const char* name,
    uint64_t value, doca_telemetry_exporter_label_set_id_t set, const char** labels);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_add_counter_increment(
    struct doca_telemetry_exporter_source* source, uint64_t timestamp, const char* name,
    uint64_t value, doca_telemetry_exporter_label_set_id_t set, const char** labels);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_add_gauge(
    struct doca_telemetry_exporter_source* source, uint64_t timestamp, const char* name,
    double value, doca_telemetry_exporter_label_set_id_t set, const char** labels);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_add_gauge_uint64(
    struct doca_telemetry_exporter_source* source, uint64_t timestamp, const char* name,
    uint64_t value, doca_telemetry_exporter_label_set_id_t set, const char** labels);

/** `bounds` are the buckets' upper ends, in rising order. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_add_histogram(
    struct doca_telemetry_exporter_source* source, uint64_t timestamp, const char* name,
    const double* bounds, size_t count, doca_telemetry_exporter_label_set_id_t set,
    const char** labels, doca_telemetry_exporter_histogram_id_t* histogram);
/** A pattern for histograms that differ only in their labels. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_add_base_histogram(
    struct doca_telemetry_exporter_source* source, const char* name, const double* bounds,
    size_t count, doca_telemetry_exporter_label_set_id_t set, uint64_t flush_interval_ms,
    doca_telemetry_exporter_base_histogram_id_t* base);
/** Equal labels give the same histogram. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_base_histogram_observe(
    struct doca_telemetry_exporter_source* source, doca_telemetry_exporter_base_histogram_id_t base,
    const char** labels, double value, doca_telemetry_exporter_histogram_id_t* histogram);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_histogram_observe(
    struct doca_telemetry_exporter_source* source, doca_telemetry_exporter_histogram_id_t histogram,
    double value);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_histogram_flush(
    struct doca_telemetry_exporter_source* source, doca_telemetry_exporter_histogram_id_t histogram,
    uint64_t timestamp, bool reset);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_metrics_set_histogram_flush_interval_target(
    struct doca_telemetry_exporter_source* source, doca_telemetry_exporter_histogram_id_t histogram,
    uint64_t milliseconds);

/* ---- OTLP logs, posted to the URL in CLX_OPEN_TELEMETRY_RECEIVER ---- */

typedef size_t doca_telemetry_exporter_otlp_logs_resource_id_t;
typedef size_t doca_telemetry_exporter_otlp_logs_scope_id_t;

typedef enum {
    DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_UNDEFINED,
    DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_STRING,
    DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_INT,
    DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_DOUBLE,
    DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_BOOL
} doca_telemetry_exporter_otlp_attribute_type_t;

typedef union {
    const char* string_value;
    int64_t int_value;
    double double_value;
    bool bool_value;
} doca_telemetry_exporter_otlp_attribute_value_t;

/** The source must be started, and its schema must have opaque events enabled. */
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_otlp_logs_create_context(struct doca_telemetry_exporter_source* source);
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_otlp_logs_destroy_context(struct doca_telemetry_exporter_source* source);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_otlp_logs_add_resource(
    struct doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t* resource);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_otlp_logs_add_resource_attribute_string(
    struct doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t resource, const char* key, const char* value);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_otlp_logs_add_resource_attribute_int(
    struct doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t resource, const char* key, int64_t value);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_otlp_logs_add_resource_attribute_double(
    struct doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t resource, const char* key, double value);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_otlp_logs_add_resource_attribute_bool(
    struct doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t resource, const char* key, bool value);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_otlp_logs_add_scope(
    struct doca_telemetry_exporter_source* source, const char* name, const char* version,
    const char* event_name, const char* severity, const char** keys,
    const doca_telemetry_exporter_otlp_attribute_type_t* types, size_t count,
    doca_telemetry_exporter_otlp_logs_scope_id_t* scope);
/** `values` has one for each key of the scope. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_otlp_logs_write_event(
    struct doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t resource,
    doca_telemetry_exporter_otlp_logs_scope_id_t scope,
    const doca_telemetry_exporter_otlp_attribute_value_t* values);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_otlp_logs_write_event_with_severity(
    struct doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t resource,
    doca_telemetry_exporter_otlp_logs_scope_id_t scope,
    const doca_telemetry_exporter_otlp_attribute_value_t* values, const char* severity);
/** It succeeds without a collector too, and keeps the records for the next try. */
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_otlp_logs_flush(struct doca_telemetry_exporter_source* source);

#endif

#ifdef __cplusplus
}
#endif

#endif
