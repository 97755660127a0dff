#include "doca/telemetry_exporter/source.hpp"

#include "base/os.hpp"
#include "diag/rules/telemetry.hpp"
#include "doca/common/object/violation.hpp"
#include "doca/telemetry_exporter/values.hpp"

namespace softdpu::doca::telemetry {
namespace {

/// An opaque event's application id, two words and size.
constexpr uint64_t opaque_header_bytes = 40;

}  // namespace

void report_missing_service(diag::Subject subject) {
    diag::report({diag::telemetry_no_collector,
                  "IPC is the only export that is enabled, and SoftDPU has no telemetry service",
                  diag::current_call.site, subject});
}

Schema::Schema(const char* name)
    : definition_(std::make_shared<Definition>(Definition{name})),
      endpoint_(environment("PROMETHEUS_ENDPOINT")) {}

Options& Schema::configure() {
    if (started_) refuse_state(handle.subject(), "the schema has started");
    return definition_->options;
}

uint8_t Schema::add_type(const char* name, const Type& type) {
    configure();
    std::vector<EventType>& types = definition_->types;
    if (std::ranges::find(types, name, &EventType::name) != types.end())
        refuse_argument(fmt::format("the schema already has a type named '{}'", name));
    if (types.size() > UINT8_MAX)
        refuse_limit(handle.subject(), "a schema holds 256 types", DOCA_ERROR_NO_MEMORY);
    types.emplace_back(name, type);
    return static_cast<uint8_t>(types.size() - 1);
}

void Schema::start() {
    configure();
    if (!endpoint_.empty()) definition_->page = ScrapePage::at(endpoint_);
    started_ = true;
}

std::shared_ptr<const Schema::Definition> Schema::definition() const {
    if (!started_) refuse_state(handle.subject(), "the schema has not started");
    return definition_;
}

Source::Source(const Schema& schema)
    : schema_(schema.definition()), origin_{schema_->name, {}, {}} {}

Origin& Source::configure() {
    if (started_) refuse_state(handle.subject(), "the source has started");
    return origin_;
}

void Source::start() {
    if (configure().id.empty())
        refuse_argument("the source has no id; call doca_telemetry_exporter_source_set_id first");
    file_ = RecordFile::open(options(), origin_, handle.subject());
    if (options().ipc && !file_ && !schema_->page) report_missing_service(handle.subject());
    started_ = true;
}

void Source::require_started() const {
    if (!started_) refuse_state(handle.subject(), "the source has not started");
}

void Source::require_opaque_events() const {
    require_started();
    if (options().opaque_events) return;
    throw Violation(diag::object_state, DOCA_ERROR_BAD_STATE, "opaque events are disabled",
                    handle.subject(),
                    "call doca_telemetry_exporter_schema_set_opaque_events_enabled before starting "
                    "the schema");
}

doca_error_t Source::report(uint8_t index, const std::byte* records, size_t count) {
    require_started();
    if (index >= schema_->types.size())
        refuse_argument(fmt::format("the schema has no type with the index {}", index));
    if (!file_) return DOCA_SUCCESS;
    const EventType& type = schema_->types[index];
    std::string lines;
    for (size_t i = 0; i < count; ++i)
        file_->format(lines, type.describe(records + i * type.size()));
    return file_->add(lines, count * std::max<size_t>(type.size(), 1)) ? DOCA_SUCCESS
                                                                       : DOCA_ERROR_NO_MEMORY;
}

uint32_t Source::largest_opaque_report() const {
    return static_cast<uint32_t>(
        std::clamp<uint64_t>(options().buffer_bytes, opaque_header_bytes, UINT32_MAX) -
        opaque_header_bytes);
}

doca_error_t Source::report_opaque(std::span<const std::byte> app_id, uint64_t first,
                                   uint64_t second, std::span<const std::byte> data) {
    require_opaque_events();
    check_range(data.size(), 0, largest_opaque_report(), "the size");
    if (!file_) return DOCA_SUCCESS;
    std::string line;
    file_->format(line,
                  fmt::format(R"("app_id":{},"user_defined1":{},"user_defined2":{},"data":{})",
                              json_hex(app_id), first, second, json_hex(data)));
    return file_->add(line, opaque_header_bytes + data.size()) ? DOCA_SUCCESS
                                                               : DOCA_ERROR_NO_MEMORY;
}

doca_error_t Source::flush() {
    require_started();
    if (logs_) logs_->flush();
    return written_if(metrics_ ? metrics_->flush() : !file_ || file_->flush());
}

doca_error_t Source::finish() {
    if (metrics_) end_metrics();
    if (logs_) end_logs();
    return written_if(!file_ || file_->flush());
}

void Source::begin_metrics() {
    require_started();
    if (metrics_) refuse_state(handle.subject(), "the source already has a metrics context");
    metrics_.emplace(origin_.id, file_, schema_->page);
}

Metrics& Source::metrics() {
    if (!metrics_) refuse_state(handle.subject(), "the source has no metrics context");
    return *metrics_;
}

doca_error_t Source::end_metrics() {
    const bool written = metrics().flush();
    metrics_.reset();
    return written_if(written);
}

void Source::begin_logs() {
    require_opaque_events();
    if (logs_) refuse_state(handle.subject(), "the source already has an OTLP logs context");
    logs_.emplace(options().buffer_bytes, file_, handle.subject());
}

OtlpLogs& Source::logs() {
    if (!logs_) refuse_state(handle.subject(), "the source has no OTLP logs context");
    return *logs_;
}

doca_error_t Source::end_logs() {
    const bool written = logs().finish();
    logs_.reset();
    return written_if(written);
}

}  // namespace softdpu::doca::telemetry
