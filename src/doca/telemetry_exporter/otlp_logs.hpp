// A source's log records, in the JSON form of the OpenTelemetry protocol.
#pragma once

#include <doca_telemetry_exporter.h>

#include <deque>
#include <map>
#include <span>

#include "doca/telemetry_exporter/http.hpp"
#include "doca/telemetry_exporter/record_file.hpp"

namespace softdpu::doca::telemetry {

class OtlpLogs {
public:
    using ValueType = doca_telemetry_exporter_otlp_attribute_type_t;
    using Value = doca_telemetry_exporter_otlp_attribute_value_t;

    struct Scope {
        std::string name;
        std::string version;
        std::string event_name;
        std::string severity;
        std::vector<std::pair<std::string, ValueType>> attributes;
    };

    /// `file` may be null.
    OtlpLogs(uint64_t buffer_bytes, std::shared_ptr<RecordFile> file, diag::Subject subject);

    size_t add_resource();
    void describe_resource(size_t resource, const char* key, ValueType type, Value value);
    size_t add_scope(Scope scope);
    /// A null `severity` stands for the scope's.
    doca_error_t write(size_t resource, size_t scope, const Value* values, const char* severity);
    /// False if the file could not be written.
    bool flush();
    /// The last flush. It reports what never reached the collector.
    bool finish();

private:
    struct Record {
        size_t resource;
        size_t scope;
        std::string json;
    };

    std::string request_for(std::span<const Record* const> records) const;
    void post();

    const uint64_t buffer_bytes_;
    const std::shared_ptr<RecordFile> file_;
    const diag::Subject subject_;
    const std::string receiver_;
    std::optional<Url> url_;

    std::vector<std::map<std::string, std::string>> resources_;
    std::vector<Scope> scopes_;
    std::deque<Record> unsent_;
    uint64_t bytes_since_post_ = 0;
    uint64_t dropped_ = 0;
    std::optional<std::string> obstacle_;
};

}  // namespace softdpu::doca::telemetry
