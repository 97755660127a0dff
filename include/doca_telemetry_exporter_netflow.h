/* Telemetry Exporter: NetFlow version 9 (RFC 3954). A process has one exporter. */
#ifndef SOFTDPU_DOCA_TELEMETRY_EXPORTER_NETFLOW_H
#define SOFTDPU_DOCA_TELEMETRY_EXPORTER_NETFLOW_H

#include <doca_telemetry_exporter.h>
#include <doca_telemetry_exporter_netflow_types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DOCA_NETFLOW_DEFAULT_PORT 2055
#define DOCA_NETFLOW_APP_ID                                                                       \
    {                                                                                             \
        0x99, 0x10, 0xc1, 0x28, 0x39, 0x61, 0x47, 0xe6, 0xbe, 0x6c, 0x71, 0x5a, 0x0f, 0x03, 0xad, \
            0xd6                                                                                  \
    }

struct doca_telemetry_exporter_netflow_flowset_field;
struct doca_telemetry_exporter_netflow_template;

/* ---- A template lists the fields of a packed record ---- */

DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_netflow_field_create(
    struct doca_telemetry_exporter_netflow_flowset_field** field);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_netflow_field_destroy(
    struct doca_telemetry_exporter_netflow_flowset_field* field);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_field_set_type(
    struct doca_telemetry_exporter_netflow_flowset_field* field, uint16_t type);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_field_set_len(
    struct doca_telemetry_exporter_netflow_flowset_field* field, uint16_t bytes);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_netflow_template_create(
    struct doca_telemetry_exporter_netflow_template** layout);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_netflow_template_destroy(
    struct doca_telemetry_exporter_netflow_template* layout);
/** On success the field belongs to the template. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_netflow_template_add_field(
    struct doca_telemetry_exporter_netflow_template* layout,
    struct doca_telemetry_exporter_netflow_flowset_field* field);

/* ---- The exporter. Its options are set between the init and the start ---- */

/** BAD_STATE if there is one already. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_netflow_init(uint16_t source_id);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_netflow_start(void);
/** Each record is in network order. They leave at once, at most 30 to a packet, and a missing
 * collector is no error. `sent` may be null. */
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_netflow_send(const struct doca_telemetry_exporter_netflow_template* layout,
                                     const void** records, size_t count, size_t* sent);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_netflow_flush(void);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_netflow_destroy(void);

/** Without one, no packet is sent. */
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_set_collector_addr(const char* address);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_set_collector_port(uint16_t port);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_set_max_packet_size(uint16_t bytes);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_source_set_id(const char* id);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_source_set_tag(const char* tag);

/* These are as for a schema. */
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_set_buf_size(uint64_t bytes);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_netflow_get_buf_size(uint64_t* bytes);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_set_buf_data_root(const char* path);
/** The caller frees the text. */
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_netflow_get_buf_data_root(const char** path);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_set_file_write_max_size(size_t bytes);
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_netflow_get_file_write_max_size(size_t* bytes);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_set_file_write_max_age(
    doca_telemetry_exporter_timestamp_t microseconds);
DOCA_EXPERIMENTAL doca_error_t doca_telemetry_exporter_netflow_get_file_write_max_age(
    doca_telemetry_exporter_timestamp_t* microseconds);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_set_ipc_sockets_dir(const char* path);
/** The caller frees the text. */
DOCA_EXPERIMENTAL doca_error_t
doca_telemetry_exporter_netflow_get_ipc_sockets_dir(const char** path);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_set_file_write_enabled(void);
DOCA_EXPERIMENTAL void doca_telemetry_exporter_netflow_set_ipc_enabled(void);

#ifdef __cplusplus
}
#endif

#endif
