// What Prometheus sees at one endpoint.
#pragma once

#include <mutex>

#include "doca/telemetry_exporter/http.hpp"
#include "doca/telemetry_exporter/series.hpp"

namespace softdpu::doca::telemetry {

class ScrapePage {
public:
    /// Schemas that name the same endpoint share its page.
    static std::shared_ptr<ScrapePage> at(const std::string& endpoint);
    explicit ScrapePage(const Url& where) : server_(where, [this] { return render(); }) {}

    /// `source` becomes a label, unless the series has one of that name.
    void publish(const void* owner, size_t index, const std::string& source, Series series);
    void withdraw(const void* owner);

private:
    std::string render();

    std::mutex mutex_;
    std::map<const void*, std::map<size_t, Series>> published_;
    PageServer server_;
};

}  // namespace softdpu::doca::telemetry
