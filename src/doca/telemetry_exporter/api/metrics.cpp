#include "doca/common/object/entry.hpp"
#include "doca/telemetry_exporter/source.hpp"
#include "doca/telemetry_exporter/values.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::telemetry;

namespace {

template <class T>
std::span<const T> array_of(const T* first, size_t count, const char* name) {
    return {count != 0 ? non_null(first, name) : first, count};
}

}  // namespace

doca_error_t doca_telemetry_exporter_metrics_create_context(
    doca_telemetry_exporter_source* source) {
    return entry(__func__, [&] { live<Source>(source).begin_metrics(); });
}

doca_error_t doca_telemetry_exporter_metrics_destroy_context(
    doca_telemetry_exporter_source* source) {
    return entry(__func__, [&] { return live<Source>(source).end_metrics(); });
}

doca_error_t doca_telemetry_exporter_metrics_flush(doca_telemetry_exporter_source* source) {
    return entry(__func__, [&] { return written_if(live<Source>(source).metrics().flush()); });
}

doca_error_t doca_telemetry_exporter_metrics_set_flush_interval_ms(
    doca_telemetry_exporter_source* source, uint64_t milliseconds) {
    return entry(__func__,
                 [&] { live<Source>(source).metrics().set_flush_interval(milliseconds); });
}

doca_error_t doca_telemetry_exporter_metrics_set_min_sample_interval_us(
    doca_telemetry_exporter_source* source, uint64_t microseconds) {
    return entry(__func__,
                 [&] { live<Source>(source).metrics().set_least_sample_interval(microseconds); });
}

doca_error_t doca_telemetry_exporter_metrics_add_constant_label(
    doca_telemetry_exporter_source* source, const char* name, const char* value) {
    return entry(__func__, [&] {
        live<Source>(source).metrics().add_constant_label(non_null(name, "the name"),
                                                          non_null(value, "the value"));
    });
}

doca_error_t doca_telemetry_exporter_metrics_add_label_names(
    doca_telemetry_exporter_source* source, const char** names, size_t count,
    doca_telemetry_exporter_label_set_id_t* set) {
    return entry(__func__, [&] {
        size_t& given = out(set);
        given = live<Source>(source).metrics().add_label_set(
            array_of(names, count, "the array of names"));
    });
}

doca_error_t doca_telemetry_exporter_metrics_add_counter(doca_telemetry_exporter_source* source,
                                                         uint64_t timestamp, const char* name,
                                                         uint64_t value,
                                                         doca_telemetry_exporter_label_set_id_t set,
                                                         const char** labels) {
    return entry(__func__, [&] {
        return live<Source>(source).metrics().count({name, set, labels}, timestamp, value, false);
    });
}

doca_error_t doca_telemetry_exporter_metrics_add_counter_increment(
    doca_telemetry_exporter_source* source, uint64_t timestamp, const char* name, uint64_t value,
    doca_telemetry_exporter_label_set_id_t set, const char** labels) {
    return entry(__func__, [&] {
        return live<Source>(source).metrics().count({name, set, labels}, timestamp, value, true);
    });
}

doca_error_t doca_telemetry_exporter_metrics_add_gauge(doca_telemetry_exporter_source* source,
                                                       uint64_t timestamp, const char* name,
                                                       double value,
                                                       doca_telemetry_exporter_label_set_id_t set,
                                                       const char** labels) {
    return entry(__func__, [&] {
        return live<Source>(source).metrics().gauge({name, set, labels}, timestamp, value,
                                                    json_number(value));
    });
}

doca_error_t doca_telemetry_exporter_metrics_add_gauge_uint64(
    doca_telemetry_exporter_source* source, uint64_t timestamp, const char* name, uint64_t value,
    doca_telemetry_exporter_label_set_id_t set, const char** labels) {
    return entry(__func__, [&] {
        return live<Source>(source).metrics().gauge(
            {name, set, labels}, timestamp, static_cast<double>(value), std::to_string(value));
    });
}

doca_error_t doca_telemetry_exporter_metrics_add_histogram(
    doca_telemetry_exporter_source* source, uint64_t timestamp, const char* name,
    const double* bounds, size_t count, doca_telemetry_exporter_label_set_id_t set,
    const char** labels, doca_telemetry_exporter_histogram_id_t* histogram) {
    return entry(__func__, [&] {
        size_t& given = out(histogram);
        given = live<Source>(source).metrics().add_histogram(
            {name, set, labels}, timestamp, array_of(bounds, count, "the array of bounds"));
    });
}

doca_error_t doca_telemetry_exporter_metrics_add_base_histogram(
    doca_telemetry_exporter_source* source, const char* name, const double* bounds, size_t count,
    doca_telemetry_exporter_label_set_id_t set, uint64_t flush_interval_ms,
    doca_telemetry_exporter_base_histogram_id_t* base) {
    return entry(__func__, [&] {
        size_t& given = out(base);
        given = live<Source>(source).metrics().add_base_histogram(
            {name, set, nullptr}, array_of(bounds, count, "the array of bounds"),
            flush_interval_ms);
    });
}

doca_error_t doca_telemetry_exporter_metrics_base_histogram_observe(
    doca_telemetry_exporter_source* source, doca_telemetry_exporter_base_histogram_id_t base,
    const char** labels, double value, doca_telemetry_exporter_histogram_id_t* histogram) {
    return entry(__func__, [&] {
        Metrics& metrics = live<Source>(source).metrics();
        const size_t chosen = metrics.histogram_from(base, labels);
        metrics.observe(chosen, value);
        if (histogram != nullptr) *histogram = chosen;
    });
}

doca_error_t doca_telemetry_exporter_metrics_histogram_observe(
    doca_telemetry_exporter_source* source, doca_telemetry_exporter_histogram_id_t histogram,
    double value) {
    return entry(__func__, [&] { live<Source>(source).metrics().observe(histogram, value); });
}

doca_error_t doca_telemetry_exporter_metrics_histogram_flush(
    doca_telemetry_exporter_source* source, doca_telemetry_exporter_histogram_id_t histogram,
    uint64_t timestamp, bool reset) {
    return entry(__func__, [&] {
        return live<Source>(source).metrics().flush_histogram(histogram, timestamp, reset);
    });
}

doca_error_t doca_telemetry_exporter_metrics_set_histogram_flush_interval_target(
    doca_telemetry_exporter_source* source, doca_telemetry_exporter_histogram_id_t histogram,
    uint64_t milliseconds) {
    return entry(__func__, [&] {
        live<Source>(source).metrics().set_histogram_interval(histogram, milliseconds);
    });
}
