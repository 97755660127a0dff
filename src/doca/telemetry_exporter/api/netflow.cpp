#include "doca/telemetry_exporter/netflow.hpp"

#include "base/fork.hpp"
#include "doca/common/object/entry.hpp"
#include "doca/telemetry_exporter/source.hpp"
#include "doca/telemetry_exporter/values.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::telemetry;

namespace {

PerProcess<std::optional<Netflow>> the_exporter;

Netflow& exporter() {
    std::optional<Netflow>& netflow = the_exporter.get();
    if (!netflow) refuse_state({}, "doca_telemetry_exporter_netflow_init has not been called");
    return *netflow;
}

}  // namespace

doca_error_t doca_telemetry_exporter_netflow_field_create(
    doca_telemetry_exporter_netflow_flowset_field** field) {
    return entry(__func__, [&] { create<FlowField>(field); });
}

doca_error_t doca_telemetry_exporter_netflow_field_destroy(
    doca_telemetry_exporter_netflow_flowset_field* field) {
    return entry(__func__, [&] { destroy<FlowField>(field); });
}

void doca_telemetry_exporter_netflow_field_set_type(
    doca_telemetry_exporter_netflow_flowset_field* field, uint16_t type) {
    entry(__func__, [&] { live<FlowField>(field).type = type; });
}

void doca_telemetry_exporter_netflow_field_set_len(
    doca_telemetry_exporter_netflow_flowset_field* field, uint16_t bytes) {
    entry(__func__, [&] { live<FlowField>(field).length = bytes; });
}

doca_error_t doca_telemetry_exporter_netflow_template_create(
    doca_telemetry_exporter_netflow_template** layout) {
    return entry(__func__, [&] { create<FlowTemplate>(layout); });
}

doca_error_t doca_telemetry_exporter_netflow_template_destroy(
    doca_telemetry_exporter_netflow_template* layout) {
    return entry(__func__, [&] { destroy<FlowTemplate>(layout); });
}

doca_error_t doca_telemetry_exporter_netflow_template_add_field(
    doca_telemetry_exporter_netflow_template* layout,
    doca_telemetry_exporter_netflow_flowset_field* field) {
    return entry(__func__, [&] {
        const FlowField& added = live<FlowField>(field);
        if (added.length == 0) refuse_argument("the field has no length");
        live<FlowTemplate>(layout).layout.emplace_back(added.type, added.length);
        destroy<FlowField>(field);
    });
}

doca_error_t doca_telemetry_exporter_netflow_init(uint16_t source_id) {
    return entry(__func__, [&] {
        if (the_exporter.get()) refuse_state({}, "the process already has a NetFlow exporter");
        the_exporter.get().emplace(source_id);
    });
}

doca_error_t doca_telemetry_exporter_netflow_start() {
    return entry(__func__, [&] { exporter().start(); });
}

doca_error_t doca_telemetry_exporter_netflow_send(
    const doca_telemetry_exporter_netflow_template* layout, const void** records, size_t count,
    size_t* sent) {
    return entry(__func__, [&] {
        const auto& flow_template = live<FlowTemplate>(layout);
        if (count != 0) non_null(records, "the array of records");
        const doca_error_t result = exporter().send(flow_template.layout, {records, count});
        if (sent != nullptr) *sent = result == DOCA_SUCCESS ? count : 0;
        return result;
    });
}

doca_error_t doca_telemetry_exporter_netflow_flush() {
    return entry(__func__, [&] { return written_if(exporter().flush()); });
}

// Programs call it twice on their way out of an error.
doca_error_t doca_telemetry_exporter_netflow_destroy() {
    return entry(__func__, [&] {
        std::optional<Netflow>& netflow = the_exporter.get();
        const bool written = !netflow || !netflow->started() || netflow->flush();
        netflow.reset();
        return written_if(written);
    });
}

void doca_telemetry_exporter_netflow_set_collector_addr(const char* address) {
    entry(__func__, [&] { exporter().configure().collector = non_null(address, "the address"); });
}

void doca_telemetry_exporter_netflow_set_collector_port(uint16_t port) {
    entry(__func__, [&] { exporter().configure().port = port; });
}

void doca_telemetry_exporter_netflow_set_max_packet_size(uint16_t bytes) {
    entry(__func__, [&] { exporter().configure().packet_bytes = bytes; });
}

void doca_telemetry_exporter_netflow_source_set_id(const char* id) {
    entry(__func__, [&] { exporter().configure().origin.id = non_null(id, "the id"); });
}

void doca_telemetry_exporter_netflow_source_set_tag(const char* tag) {
    entry(__func__, [&] { exporter().configure().origin.tag = non_null(tag, "the tag"); });
}

void doca_telemetry_exporter_netflow_set_buf_size(uint64_t bytes) {
    entry(__func__, [&] { exporter().configure().buffer_bytes = bytes; });
}

doca_error_t doca_telemetry_exporter_netflow_get_buf_size(uint64_t* bytes) {
    return entry(__func__, [&] { out(bytes) = exporter().settings().buffer_bytes; });
}

void doca_telemetry_exporter_netflow_set_buf_data_root(const char* path) {
    entry(__func__, [&] { exporter().configure().data_root = non_null(path, "the path"); });
}

doca_error_t doca_telemetry_exporter_netflow_get_buf_data_root(const char** path) {
    return entry(__func__, [&] {
        const char*& given = out(path);
        given = hand_over(exporter().settings().data_root);
    });
}

void doca_telemetry_exporter_netflow_set_file_write_max_size(size_t bytes) {
    entry(__func__, [&] { exporter().configure().file_bytes = bytes; });
}

doca_error_t doca_telemetry_exporter_netflow_get_file_write_max_size(size_t* bytes) {
    return entry(__func__, [&] { out(bytes) = exporter().settings().file_bytes; });
}

void doca_telemetry_exporter_netflow_set_file_write_max_age(
    doca_telemetry_exporter_timestamp_t microseconds) {
    entry(__func__, [&] { exporter().configure().file_microseconds = microseconds; });
}

doca_error_t doca_telemetry_exporter_netflow_get_file_write_max_age(
    doca_telemetry_exporter_timestamp_t* microseconds) {
    return entry(__func__, [&] { out(microseconds) = exporter().settings().file_microseconds; });
}

void doca_telemetry_exporter_netflow_set_ipc_sockets_dir(const char* path) {
    IGNORE_SETTING("IPC, for there is no telemetry service");
    entry(__func__, [&] { exporter().configure().ipc_folder = non_null(path, "the path"); });
}

doca_error_t doca_telemetry_exporter_netflow_get_ipc_sockets_dir(const char** path) {
    return entry(__func__, [&] {
        const char*& given = out(path);
        given = hand_over(exporter().settings().ipc_folder);
    });
}

void doca_telemetry_exporter_netflow_set_file_write_enabled() {
    entry(__func__, [&] { exporter().configure().writes_files = true; });
}

void doca_telemetry_exporter_netflow_set_ipc_enabled() {
    IGNORE_SETTING("IPC, for there is no telemetry service");
    entry(__func__, [&] { exporter().configure().ipc = true; });
}
