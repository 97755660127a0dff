// A schema, and the sources that report by it.
#pragma once

#include "doca/telemetry_exporter/event_type.hpp"
#include "doca/telemetry_exporter/metrics.hpp"
#include "doca/telemetry_exporter/otlp_logs.hpp"

namespace softdpu::doca::telemetry {

class Schema {
public:
    using CType = doca_telemetry_exporter_schema;

    /// All that its sources need, so that they may outlive it.
    struct Definition {
        std::string name;
        Options options{};
        std::vector<EventType> types{};
        std::shared_ptr<ScrapePage> page{};
    };

    explicit Schema(const char* name);

    /// Refuses a schema that has started.
    Options& configure();
    const Options& options() const { return definition_->options; }
    uint8_t add_type(const char* name, const Type& type);
    void start();
    /// Refuses one that has not.
    std::shared_ptr<const Definition> definition() const;

    Handle<CType> handle{this};

private:
    std::shared_ptr<Definition> definition_;
    std::string endpoint_;
    bool started_ = false;
};

class Source {
public:
    using CType = doca_telemetry_exporter_source;

    explicit Source(const Schema& schema);

    /// Refuses a source that has started.
    Origin& configure();
    const Options& options() const { return schema_->options; }
    void start();

    doca_error_t report(uint8_t index, const std::byte* records, size_t count);
    doca_error_t report_opaque(std::span<const std::byte> app_id, uint64_t first, uint64_t second,
                               std::span<const std::byte> data);
    uint32_t largest_opaque_report() const;
    doca_error_t flush();
    /// Ends both contexts, and writes what is left.
    doca_error_t finish();

    void begin_metrics();
    Metrics& metrics();
    doca_error_t end_metrics();
    void begin_logs();
    OtlpLogs& logs();
    doca_error_t end_logs();

    Handle<CType> handle{this};

private:
    void require_started() const;
    void require_opaque_events() const;

    std::shared_ptr<const Schema::Definition> schema_;
    Origin origin_;
    bool started_ = false;
    std::shared_ptr<RecordFile> file_;
    std::optional<Metrics> metrics_;
    std::optional<OtlpLogs> logs_;
};

constexpr doca_error_t written_if(bool written) {
    return written ? DOCA_SUCCESS : DOCA_ERROR_IO_FAILED;
}

/// For an exporter whose only way out is the telemetry service.
void report_missing_service(diag::Subject subject);

}  // namespace softdpu::doca::telemetry
