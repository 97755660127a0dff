#include "doca/telemetry_exporter/scrape_page.hpp"

#include <prometheus/text_serializer.h>

#include <limits>
#include <set>

#include "base/fork.hpp"
#include "diag/json.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca::telemetry {
namespace {

struct OpenPages {
    std::mutex mutex;
    std::map<std::pair<std::string, uint16_t>, std::weak_ptr<ScrapePage>> all;
};
PerProcess<OpenPages> open_pages;

// The format has no way to quote a name, and one bad line spoils a whole scrape.
std::string legal_name(std::string name, bool of_metric) {
    for (char& letter : name) {
        const auto byte = static_cast<unsigned char>(letter);
        if ((byte > 127 || std::isalnum(byte) == 0) && !(of_metric && letter == ':')) letter = '_';
    }
    const bool reserved = !of_metric && name.starts_with("__");
    return reserved                                     ? "label" + name
           : name.empty() || std::isdigit(name[0]) != 0 ? "_" + name
                                                        : name;
}

Labels legal_labels(const Series& series) {
    Labels labels;
    for (const auto& [name, value] : series.labels) {
        std::string legal = legal_name(name, false);
        if (legal == "le" && series.kind == Series::Kind::histogram) legal += '_';
        while (!labels.try_emplace(legal, diag::valid_utf8(value)).second) legal += '_';
    }
    return labels;
}

prometheus::MetricType type_of(Series::Kind kind) {
    using prometheus::MetricType;
    if (kind == Series::Kind::counter) return MetricType::Counter;
    return kind == Series::Kind::gauge ? MetricType::Gauge : MetricType::Histogram;
}

prometheus::ClientMetric metric_of(const Series& series) {
    prometheus::ClientMetric metric;
    for (const auto& [name, value] : series.labels) metric.label.push_back({name, value});
    metric.counter.value = static_cast<double>(series.whole);
    metric.gauge.value = series.real;
    metric.histogram = {series.whole, series.real, {}};
    for (size_t i = 0; i < series.bounds.size(); ++i)
        metric.histogram.bucket.push_back({series.counts[i], series.bounds[i]});
    return metric;
}

}  // namespace

std::shared_ptr<ScrapePage> ScrapePage::at(const std::string& endpoint) {
    const auto refuse = [&](std::string_view why) {
        return Violation(diag::config_invalid, DOCA_ERROR_INITIALIZATION,
                         fmt::format("PROMETHEUS_ENDPOINT is '{}': {}", endpoint, why), {},
                         "set it to an address of this machine and a free port");
    };
    const std::optional<Url> where = Url::parse(endpoint);
    if (!where || where->port == 0 || where->secure) throw refuse("it must be [http://]HOST:PORT");

    OpenPages& pages = open_pages.get();
    const std::lock_guard lock(pages.mutex);
    std::weak_ptr<ScrapePage>& known = pages.all[{where->host, where->port}];
    std::shared_ptr<ScrapePage> page = known.lock();
    try {
        if (!page) known = page = std::make_shared<ScrapePage>(*where);
    } catch (const std::runtime_error& error) {
        throw refuse(error.what());
    }
    return page;
}

void ScrapePage::publish(const void* owner, size_t index, const std::string& source,
                         Series series) {
    series.labels.try_emplace("source", source);
    series.labels = legal_labels(series);
    series.name = legal_name(series.name, true);
    const std::lock_guard lock(mutex_);
    published_[owner][index] = std::move(series);
}

void ScrapePage::withdraw(const void* owner) {
    const std::lock_guard lock(mutex_);
    published_.erase(owner);
}

std::string ScrapePage::render() {
    std::vector<prometheus::MetricFamily> families;
    std::map<std::string, size_t> places;
    std::set<std::pair<std::string, Labels>> shown;
    const std::lock_guard lock(mutex_);
    for (const auto& owner : published_) {
        for (const auto& [index, series] : owner.second) {
            // A name has one type, and a series one line. Whichever comes second gets another name.
            std::string name = series.name;
            const prometheus::MetricType type = type_of(series.kind);
            while ((places.contains(name) && families[places[name]].type != type) ||
                   !shown.emplace(name, series.labels).second)
                name.append("_").append(to_string(series.kind));
            if (places.try_emplace(name, families.size()).second)
                families.push_back({name, "Reported through the Telemetry Exporter.", type, {}});
            families[places[name]].metric.push_back(metric_of(series));
        }
    }
    return prometheus::TextSerializer().Serialize(families);
}

}  // namespace softdpu::doca::telemetry
