// A source's metrics. Every sample goes to its file, and each flush shows the latest to Prometheus.
#pragma once

#include <doca_error.h>

#include <condition_variable>
#include <set>
#include <span>

#include "doca/telemetry_exporter/background.hpp"
#include "doca/telemetry_exporter/record_file.hpp"
#include "doca/telemetry_exporter/scrape_page.hpp"

namespace softdpu::doca::telemetry {

class Metrics {
public:
    /// Names a series: `values` has one for each name of the label set.
    struct Key {
        const char* name;
        size_t label_set;
        const char* const* values;
    };

    /// `file` and `page` may be null.
    Metrics(std::string source, std::shared_ptr<RecordFile> file, std::shared_ptr<ScrapePage> page);
    ~Metrics();

    void add_constant_label(const char* name, const char* value);
    size_t add_label_set(std::span<const char* const> names);
    void set_flush_interval(uint64_t milliseconds);
    void set_least_sample_interval(uint64_t microseconds);

    // These give NO_MEMORY, and change nothing, if the file's buffer is full and cannot be written.
    doca_error_t count(const Key& key, uint64_t timestamp, uint64_t value, bool adds);
    doca_error_t gauge(const Key& key, uint64_t timestamp, double value, std::string_view json);
    doca_error_t flush_histogram(size_t histogram, uint64_t timestamp, bool reset);

    size_t add_histogram(const Key& key, uint64_t timestamp, std::span<const double> bounds);
    size_t add_base_histogram(const Key& key, std::span<const double> bounds, uint64_t interval);
    size_t histogram_from(size_t base, const char* const* values);
    void observe(size_t histogram, double value);
    void set_histogram_interval(size_t histogram, uint64_t milliseconds);

    bool flush();

private:
    struct BaseHistogram {
        std::string name;
        size_t label_set;
        std::vector<double> bounds;
    };
    struct Tracked : Series {
        std::optional<uint64_t> last_written{};
    };

    size_t series_for(Series::Kind kind, const Key& key, std::span<const double> bounds = {});
    Tracked& histogram_at(size_t index);
    bool write_sample(Tracked& series, uint64_t timestamp, std::string_view members);
    bool write_histogram(Tracked& series, uint64_t timestamp);
    void publish(size_t index);
    bool flush_changed();
    void restart_timer();
    void keep_flushing();

    const std::string source_;
    const std::shared_ptr<RecordFile> file_;
    const std::shared_ptr<ScrapePage> page_;

    std::mutex mutex_;
    Labels constant_labels_;
    std::vector<std::vector<std::string>> label_sets_;
    std::vector<BaseHistogram> bases_;
    std::vector<Tracked> series_;
    std::map<std::tuple<Series::Kind, std::string, Labels>, size_t> indexes_;
    std::set<size_t> changed_;
    uint64_t least_sample_interval_ = 0;

    // One timer serves both intervals, at the shorter. Each is in milliseconds, and 0 for none.
    uint64_t flush_interval_ = 0;
    uint64_t histogram_interval_ = 0;
    Time next_flush_ = never;
    bool ending_ = false;
    std::condition_variable timer_changed_;
    std::optional<Background> timer_;
};

}  // namespace softdpu::doca::telemetry
