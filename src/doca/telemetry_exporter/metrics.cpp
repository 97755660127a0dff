#include "doca/telemetry_exporter/metrics.hpp"

#include <doca_telemetry_exporter.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "diag/json.hpp"
#include "doca/common/object/violation.hpp"
#include "doca/telemetry_exporter/values.hpp"

namespace softdpu::doca::telemetry {
namespace {

uint64_t shorter(uint64_t first, uint64_t second) {
    return first == 0 || second == 0 ? first + second : std::min(first, second);
}

void check_known(size_t id, size_t count, const char* what) {
    if (id >= count) refuse_argument(fmt::format("this source has no {} with the id {}", what, id));
}

void check_bounds(std::span<const double> bounds) {
    for (size_t i = 0; i < bounds.size(); ++i) {
        if (std::isnan(bounds[i]) || (i != 0 && bounds[i] <= bounds[i - 1]))
            refuse_argument(fmt::format("bound {} is {}, but the bounds must rise", i, bounds[i]));
    }
}

}  // namespace

Metrics::Metrics(std::string source, std::shared_ptr<RecordFile> file,
                 std::shared_ptr<ScrapePage> page)
    : source_(std::move(source)), file_(std::move(file)), page_(std::move(page)) {}

Metrics::~Metrics() {
    {
        const std::lock_guard lock(mutex_);
        ending_ = true;
    }
    timer_changed_.notify_all();
    timer_.reset();
    if (page_) page_->withdraw(this);
}

void Metrics::add_constant_label(const char* name, const char* value) {
    const std::lock_guard lock(mutex_);
    constant_labels_[name] = value;
}

size_t Metrics::add_label_set(std::span<const char* const> names) {
    std::vector<std::string> set;
    for (const char* name : names) {
        if (std::ranges::find(set, non_null(name, "a label's name")) != set.end())
            refuse_argument(fmt::format("the label '{}' is named twice", name));
        set.emplace_back(name);
    }
    const std::lock_guard lock(mutex_);
    label_sets_.push_back(std::move(set));
    return label_sets_.size() - 1;
}

void Metrics::set_flush_interval(uint64_t milliseconds) {
    const std::lock_guard lock(mutex_);
    flush_interval_ = milliseconds;
    restart_timer();
}

void Metrics::set_least_sample_interval(uint64_t microseconds) {
    const std::lock_guard lock(mutex_);
    least_sample_interval_ = microseconds;
}

size_t Metrics::series_for(Series::Kind kind, const Key& key, std::span<const double> bounds) {
    check_known(key.label_set, label_sets_.size(), "label set");
    const std::vector<std::string>& names = label_sets_[key.label_set];
    Labels labels = constant_labels_;
    for (size_t i = 0; i < names.size(); ++i)
        labels[names[i]] = non_null(non_null(key.values, "the array of labels")[i], "a label");

    auto identity = std::tuple(kind, std::string(non_null(key.name, "the name")), labels);
    if (const auto known = indexes_.find(identity); known != indexes_.end()) {
        if (!std::ranges::equal(series_[known->second].bounds, bounds))
            refuse_argument(fmt::format("the histogram '{}' has other bounds", key.name));
        return known->second;
    }
    series_.push_back({{.kind = kind,
                        .name = key.name,
                        .labels = std::move(labels),
                        .bounds = {bounds.begin(), bounds.end()},
                        .counts = std::vector<uint64_t>(bounds.size())}});
    return indexes_[std::move(identity)] = series_.size() - 1;
}

bool Metrics::write_sample(Tracked& series, uint64_t timestamp, std::string_view members) {
    const bool too_soon = series.last_written && series.kind != Series::Kind::histogram &&
                          timestamp - *series.last_written < least_sample_interval_;
    if (file_ && !too_soon) {
        std::vector<std::string> labels;
        for (const auto& [name, value] : series.labels)
            labels.push_back(diag::json_quoted(name) + ":" + diag::json_quoted(value));
        if (!file_->add_record(
                fmt::format(R"("metric":{},"kind":"{}","timestamp":{},"labels":{{{}}},{})",
                            diag::json_quoted(series.name), to_string(series.kind), timestamp,
                            fmt::join(labels, ","), members)))
            return false;
        series.last_written = timestamp;
    }
    series.timestamp = timestamp;
    return true;
}

doca_error_t Metrics::count(const Key& key, uint64_t timestamp, uint64_t value, bool adds) {
    const std::lock_guard lock(mutex_);
    const size_t index = series_for(Series::Kind::counter, key);
    Tracked& series = series_[index];
    const uint64_t total = adds ? series.whole + value : value;
    if (!write_sample(series, timestamp, fmt::format(R"("value":{})", total)))
        return DOCA_ERROR_NO_MEMORY;
    series.whole = total;
    changed_.insert(index);
    return DOCA_SUCCESS;
}

doca_error_t Metrics::gauge(const Key& key, uint64_t timestamp, double value,
                            std::string_view json) {
    const std::lock_guard lock(mutex_);
    const size_t index = series_for(Series::Kind::gauge, key);
    if (!write_sample(series_[index], timestamp, fmt::format(R"("value":{})", json)))
        return DOCA_ERROR_NO_MEMORY;
    series_[index].real = value;
    changed_.insert(index);
    return DOCA_SUCCESS;
}

size_t Metrics::add_histogram(const Key& key, uint64_t timestamp, std::span<const double> bounds) {
    check_bounds(bounds);
    const std::lock_guard lock(mutex_);
    const size_t index = series_for(Series::Kind::histogram, key, bounds);
    series_[index].timestamp = timestamp;
    changed_.insert(index);
    return index;
}

size_t Metrics::add_base_histogram(const Key& key, std::span<const double> bounds,
                                   uint64_t interval) {
    check_bounds(bounds);
    const std::lock_guard lock(mutex_);
    check_known(key.label_set, label_sets_.size(), "label set");
    bases_.push_back(
        {non_null(key.name, "the name"), key.label_set, {bounds.begin(), bounds.end()}});
    histogram_interval_ = shorter(histogram_interval_, interval);
    restart_timer();
    return bases_.size() - 1;
}

size_t Metrics::histogram_from(size_t base, const char* const* values) {
    const std::lock_guard lock(mutex_);
    check_known(base, bases_.size(), "base histogram");
    const BaseHistogram& pattern = bases_[base];
    return series_for(Series::Kind::histogram, {pattern.name.c_str(), pattern.label_set, values},
                      pattern.bounds);
}

Metrics::Tracked& Metrics::histogram_at(size_t index) {
    const bool is_one = index < series_.size() && series_[index].kind == Series::Kind::histogram;
    check_known(index, is_one ? series_.size() : 0, "histogram");
    return series_[index];
}

void Metrics::observe(size_t histogram, double value) {
    const std::lock_guard lock(mutex_);
    Series& series = histogram_at(histogram);
    changed_.insert(histogram);
    for (size_t i = 0; i < series.bounds.size(); ++i)
        series.counts[i] += value <= series.bounds[i] ? 1 : 0;
    ++series.whole;
    series.real += value;
}

void Metrics::set_histogram_interval(size_t histogram, uint64_t milliseconds) {
    const std::lock_guard lock(mutex_);
    histogram_at(histogram);
    histogram_interval_ = shorter(histogram_interval_, milliseconds);
    restart_timer();
}

bool Metrics::write_histogram(Tracked& series, uint64_t timestamp) {
    std::vector<std::string> bounds;
    for (const double bound : series.bounds) bounds.push_back(json_number(bound));
    return write_sample(
        series, timestamp,
        fmt::format(R"("bounds":[{}],"counts":[{}],"count":{},"sum":{})", fmt::join(bounds, ","),
                    fmt::join(series.counts, ","), series.whole, json_number(series.real)));
}

doca_error_t Metrics::flush_histogram(size_t histogram, uint64_t timestamp, bool reset) {
    const std::lock_guard lock(mutex_);
    Tracked& series = histogram_at(histogram);
    if (timestamp == DOCA_TELEMETRY_EXPORTER_HISTOGRAM_TIMESTAMP_NO_CHANGE)
        timestamp = series.timestamp;
    if (timestamp == DOCA_TELEMETRY_EXPORTER_HISTOGRAM_TIMESTAMP_UPDATE || timestamp == 0)
        timestamp = timestamp_now();
    if (!write_histogram(series, timestamp)) return DOCA_ERROR_NO_MEMORY;
    publish(histogram);
    changed_.erase(histogram);
    if (reset) {
        std::ranges::fill(series.counts, 0);
        series.whole = 0;
        series.real = 0;
    }
    return DOCA_SUCCESS;
}

void Metrics::publish(size_t index) {
    if (page_) page_->publish(this, index, source_, series_[index]);
}

bool Metrics::flush() {
    const std::lock_guard lock(mutex_);
    return flush_changed();
}

// Prometheus sees the values even if the disk is full.
bool Metrics::flush_changed() {
    std::erase_if(changed_, [this](size_t index) {
        publish(index);
        Tracked& series = series_[index];
        return series.kind != Series::Kind::histogram || write_histogram(series, timestamp_now());
    });
    return (!file_ || file_->flush()) && changed_.empty();
}

void Metrics::restart_timer() {
    constexpr uint64_t year = 365ULL * 24 * 3600 * 1000;  // More could overflow the clock.
    const uint64_t interval = std::min(shorter(flush_interval_, histogram_interval_), year);
    next_flush_ = interval != 0 ? Clock::now() + std::chrono::milliseconds(interval) : never;
    if (interval != 0 && !timer_) timer_.emplace("softdpu-flush", [this] { keep_flushing(); });
    timer_changed_.notify_all();
}

void Metrics::keep_flushing() {
    for (std::unique_lock lock(mutex_); !ending_;) {
        if (next_flush_ == never) {
            timer_changed_.wait(lock);
        } else if (Clock::now() < next_flush_) {
            timer_changed_.wait_until(lock, Time(next_flush_));
        } else {
            flush_changed();
            restart_timer();
        }
    }
}

}  // namespace softdpu::doca::telemetry
