#include "doca/common/object/entry.hpp"
#include "doca/telemetry_exporter/source.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::telemetry;

doca_error_t doca_telemetry_exporter_otlp_logs_create_context(
    doca_telemetry_exporter_source* source) {
    return entry(__func__, [&] { live<Source>(source).begin_logs(); });
}

doca_error_t doca_telemetry_exporter_otlp_logs_destroy_context(
    doca_telemetry_exporter_source* source) {
    return entry(__func__, [&] { return live<Source>(source).end_logs(); });
}

doca_error_t doca_telemetry_exporter_otlp_logs_add_resource(
    doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t* resource) {
    return entry(__func__, [&] {
        size_t& given = out(resource);
        given = live<Source>(source).logs().add_resource();
    });
}

doca_error_t doca_telemetry_exporter_otlp_logs_add_resource_attribute_string(
    doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t resource, const char* key, const char* value) {
    return entry(__func__, [&] {
        live<Source>(source).logs().describe_resource(
            resource, key, DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_STRING,
            {.string_value = value});
    });
}

doca_error_t doca_telemetry_exporter_otlp_logs_add_resource_attribute_int(
    doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t resource, const char* key, int64_t value) {
    return entry(__func__, [&] {
        live<Source>(source).logs().describe_resource(
            resource, key, DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_INT, {.int_value = value});
    });
}

doca_error_t doca_telemetry_exporter_otlp_logs_add_resource_attribute_double(
    doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t resource, const char* key, double value) {
    return entry(__func__, [&] {
        live<Source>(source).logs().describe_resource(
            resource, key, DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_DOUBLE,
            {.double_value = value});
    });
}

doca_error_t doca_telemetry_exporter_otlp_logs_add_resource_attribute_bool(
    doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t resource, const char* key, bool value) {
    return entry(__func__, [&] {
        live<Source>(source).logs().describe_resource(
            resource, key, DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_BOOL, {.bool_value = value});
    });
}

doca_error_t doca_telemetry_exporter_otlp_logs_add_scope(
    doca_telemetry_exporter_source* source, const char* name, const char* version,
    const char* event_name, const char* severity, const char** keys,
    const doca_telemetry_exporter_otlp_attribute_type_t* types, size_t count,
    doca_telemetry_exporter_otlp_logs_scope_id_t* scope) {
    return entry(__func__, [&] {
        size_t& given = out(scope);
        const auto or_empty = [](const char* text) { return text != nullptr ? text : ""; };
        OtlpLogs::Scope added{non_null(name, "the name"),
                              or_empty(version),
                              or_empty(event_name),
                              or_empty(severity),
                              {}};
        for (size_t i = 0; i < count; ++i) {
            added.attributes.emplace_back(non_null(non_null(keys, "the array of keys")[i], "a key"),
                                          non_null(types, "the array of types")[i]);
        }
        given = live<Source>(source).logs().add_scope(std::move(added));
    });
}

doca_error_t doca_telemetry_exporter_otlp_logs_write_event(
    doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t resource,
    doca_telemetry_exporter_otlp_logs_scope_id_t scope,
    const doca_telemetry_exporter_otlp_attribute_value_t* values) {
    return entry(__func__, [&] {
        return live<Source>(source).logs().write(resource, scope, values, nullptr);
    });
}

doca_error_t doca_telemetry_exporter_otlp_logs_write_event_with_severity(
    doca_telemetry_exporter_source* source,
    doca_telemetry_exporter_otlp_logs_resource_id_t resource,
    doca_telemetry_exporter_otlp_logs_scope_id_t scope,
    const doca_telemetry_exporter_otlp_attribute_value_t* values, const char* severity) {
    return entry(__func__, [&] {
        return live<Source>(source).logs().write(resource, scope, values, severity);
    });
}

doca_error_t doca_telemetry_exporter_otlp_logs_flush(doca_telemetry_exporter_source* source) {
    return entry(__func__, [&] { return written_if(live<Source>(source).logs().flush()); });
}
