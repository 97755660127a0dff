#include "doca/telemetry_exporter/otlp_logs.hpp"

#include <fmt/ranges.h>
#include <strings.h>

#include "base/os.hpp"
#include "diag/json.hpp"
#include "diag/rules/telemetry.hpp"
#include "doca/common/object/violation.hpp"
#include "doca/telemetry_exporter/values.hpp"

namespace softdpu::doca::telemetry {
namespace {

using diag::json_quoted;

/// While the collector is away. Beyond this the oldest are dropped.
constexpr size_t most_unsent = 10'000;

std::string attribute(std::string_view key, OtlpLogs::ValueType type,
                      const OtlpLogs::Value& value) {
    const auto with = [&](const char* kind, std::string_view json) {
        return fmt::format(R"({{"key":{},"value":{{"{}Value":{}}}}})", json_quoted(key), kind,
                           json);
    };
    switch (type) {
        case DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_STRING:
            return with("string", json_quoted(non_null(value.string_value, "a string value")));
        case DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_INT:
            return with("int", fmt::format("\"{}\"", value.int_value));
        case DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_DOUBLE:
            return with("double", json_number(value.double_value));
        default: return with("bool", value.bool_value ? "true" : "false");
    }
}

// Each level has four numbers, and its plain name is the first. 0 is "unspecified".
int severity_number(const std::string& text) {
    int number = 1;
    for (const std::string_view level : {"TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"}) {
        if (strncasecmp(text.c_str(), level.data(), level.size()) == 0) return number;
        number += 4;
    }
    return 0;
}

template <class T>
T& element(std::vector<T>& all, size_t id, const char* what) {
    if (id >= all.size()) refuse_argument(fmt::format("there is no {} with the id {}", what, id));
    return all[id];
}

}  // namespace

OtlpLogs::OtlpLogs(uint64_t buffer_bytes, std::shared_ptr<RecordFile> file, diag::Subject subject)
    : buffer_bytes_(buffer_bytes),
      file_(std::move(file)),
      subject_(subject),
      receiver_(environment("CLX_OPEN_TELEMETRY_RECEIVER")),
      url_(Url::parse(receiver_)) {
    if (url_ && url_->path.empty()) url_->path = "/v1/logs";
    if (!url_ && !receiver_.empty()) {
        throw Violation(diag::config_invalid, DOCA_ERROR_INITIALIZATION,
                        fmt::format("CLX_OPEN_TELEMETRY_RECEIVER is '{}'", receiver_), subject,
                        "set it to a URL, such as http://127.0.0.1:4318/v1/logs");
    }
    if (!url_ && !file_) {
        diag::report(
            {diag::telemetry_no_collector,
             "CLX_OPEN_TELEMETRY_RECEIVER is not set and files are off, so logs go nowhere",
             diag::current_call.site, subject});
    }
}

size_t OtlpLogs::add_resource() {
    resources_.emplace_back();
    return resources_.size() - 1;
}

void OtlpLogs::describe_resource(size_t resource, const char* key, ValueType type, Value value) {
    std::string json = attribute(non_null(key, "the key"), type, value);
    element(resources_, resource, "resource")[key] = std::move(json);
}

size_t OtlpLogs::add_scope(Scope scope) {
    for (const auto& declared : scope.attributes) {
        check_range(declared.second, DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_STRING,
                    DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_BOOL, "an attribute's type");
    }
    scopes_.push_back(std::move(scope));
    return scopes_.size() - 1;
}

doca_error_t OtlpLogs::write(size_t resource, size_t scope, const Value* values,
                             const char* severity) {
    element(resources_, resource, "resource");
    const Scope& kind = element(scopes_, scope, "scope");
    std::vector<std::string> attributes;
    for (const auto& [key, type] : kind.attributes)
        attributes.push_back(attribute(key, type, non_null(values, "values")[attributes.size()]));
    const std::string level = severity != nullptr ? severity : kind.severity;
    Record record{resource, scope,
                  fmt::format(R"({{"timeUnixNano":"{}","severityNumber":{},"severityText":{},)"
                              R"("eventName":{},"attributes":[{}]}})",
                              timestamp_now() * 1000, severity_number(level), json_quoted(level),
                              json_quoted(kind.event_name), fmt::join(attributes, ","))};

    const Record* only = &record;
    if (file_ && !file_->add_record(request_for({&only, 1}))) return DOCA_ERROR_NO_MEMORY;
    if (!url_) return DOCA_SUCCESS;
    bytes_since_post_ += record.json.size();
    unsent_.push_back(std::move(record));
    if (bytes_since_post_ >= buffer_bytes_) post();
    return DOCA_SUCCESS;
}

// The one member of a request. Neighbours with the same resource and scope share them.
std::string OtlpLogs::request_for(std::span<const Record* const> records) const {
    std::vector<std::string> groups;
    for (auto next = records.begin(); next != records.end();) {
        const Record& first = **next;
        std::vector<std::string_view> lines;
        for (; next != records.end() && (*next)->resource == first.resource &&
               (*next)->scope == first.scope;
             ++next)
            lines.emplace_back((*next)->json);
        std::vector<std::string_view> attributes;
        for (const auto& entry : resources_[first.resource]) attributes.emplace_back(entry.second);
        const Scope& scope = scopes_[first.scope];
        groups.push_back(fmt::format(
            R"({{"resource":{{"attributes":[{}]}},)"
            R"("scopeLogs":[{{"scope":{{"name":{},"version":{}}},"logRecords":[{}]}}]}})",
            fmt::join(attributes, ","), json_quoted(scope.name), json_quoted(scope.version),
            fmt::join(lines, ",")));
    }
    return fmt::format(R"("resourceLogs":[{}])", fmt::join(groups, ","));
}

void OtlpLogs::post() {
    if (unsent_.empty()) return;
    bytes_since_post_ = 0;
    std::vector<const Record*> records;
    for (const Record& record : unsent_) records.push_back(&record);
    const bool failed_before = obstacle_.has_value();
    obstacle_ = post_json(*url_, "{" + request_for(records) + "}");
    if (!obstacle_) return unsent_.clear();
    if (!failed_before) {
        diag::report({diag::telemetry_no_collector,
                      fmt::format("cannot post logs to {}: {}; the newest {} are kept", receiver_,
                                  *obstacle_, most_unsent),
                      diag::current_call.site, subject_});
    }
    for (; unsent_.size() > most_unsent; ++dropped_) unsent_.pop_front();
}

bool OtlpLogs::flush() {
    post();
    return !file_ || file_->flush();
}

bool OtlpLogs::finish() {
    const bool written = flush();
    if (const uint64_t lost = dropped_ + unsent_.size(); lost != 0) {
        diag::report({diag::telemetry_lost,
                      fmt::format("{} log records never reached {}", lost, receiver_),
                      diag::current_call.site, subject_});
    }
    return written;
}

}  // namespace softdpu::doca::telemetry
