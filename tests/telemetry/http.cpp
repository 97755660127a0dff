// Metrics and OTLP logs, as the other end of HTTP sees them.
#include <httplib.h>

#include "telemetry/fixture.hpp"

namespace softdpu::test {
namespace {

class Metrics : public Telemetry {
protected:
    Metrics() {
        setenv("PROMETHEUS_ENDPOINT", ("http://127.0.0.1:" + std::to_string(port)).c_str(), 1);
        make_schema();
        start();
        OK(doca_telemetry_exporter_metrics_create_context(source));
        const char* name = "port";
        set = query(doca_telemetry_exporter_metrics_add_label_names, source, &name, 1);
    }

    std::vector<std::string> scrape() const {
        const httplib::Result page = httplib::Client("127.0.0.1", port).Get("/metrics");
        if (!page) return {"no answer"};
        std::vector<std::string> samples = split(page->body, "\n");
        std::erase_if(samples, [](const std::string& line) { return line.starts_with('#'); });
        return samples;
    }

    void increment(const char* name, uint64_t value, const char* label = "p") const {
        OK(doca_telemetry_exporter_metrics_add_counter_increment(source, 1, name, value, set,
                                                                 &label));
    }

    const uint16_t port = Loopback(SOCK_STREAM).port;
    size_t set = 0;
    const char* p = "p";
};

TEST_F(Metrics, IncrementsAccumulateAndShowOnlyAfterAFlush) {
    increment("sum_total", 2);
    increment("sum_total", 3);
    for (const uint64_t value : {5, 9})
        OK(doca_telemetry_exporter_metrics_add_counter(source, 1, "last_total", value, set, &p));
    OK(doca_telemetry_exporter_metrics_add_gauge(source, 1, "level", -1.5, set, &p));
    EXPECT_THAT(scrape(), ElementsAre());
    OK(doca_telemetry_exporter_metrics_flush(source));
    EXPECT_THAT(scrape(), ElementsAre(R"(sum_total{port="p",source="one"} 5)",
                                      R"(last_total{port="p",source="one"} 9)",
                                      R"(level{port="p",source="one"} -1.5)"));
    ASSERT_EQ(lines().size(), 5);
    EXPECT_EQ(lines()[1]["value"], 5);
}

TEST_F(Metrics, AnIntervalFlushesWithNoFurtherCall) {
    OK(doca_telemetry_exporter_metrics_set_flush_interval_ms(source, 1));
    increment("ticks_total", 1);
    eventually([&] { return !scrape().empty(); });
}

TEST_F(Metrics, TheLeastIntervalThinsTheFileButNotTheTotal) {
    OK(doca_telemetry_exporter_metrics_set_min_sample_interval_us(source, 10));
    for (const uint64_t time : {100, 105, 110})
        OK(doca_telemetry_exporter_metrics_add_counter_increment(source, time, "n", 1, set, &p));
    OK(doca_telemetry_exporter_metrics_flush(source));
    ASSERT_EQ(lines().size(), 2);
    EXPECT_EQ(lines()[1]["value"], 3);
}

TEST_F(Metrics, NoNameOrLabelCanSpoilThePage) {
    OK(doca_telemetry_exporter_metrics_add_constant_label(source, "1 a", "x"));
    increment("a.b\n", 1, awkward);
    OK(doca_telemetry_exporter_metrics_add_gauge_uint64(source, 1, "a_b_", 2, set, &p));
    OK(doca_telemetry_exporter_metrics_flush(source));
    EXPECT_THAT(
        scrape(),
        ElementsAre("a_b_{_1_a=\"x\",port=\"a\\\"b\\n../c\\\\\xef\xbf\xbd\",source=\"one\"} 1",
                    R"(a_b__gauge{_1_a="x",port="p",source="one"} 2)"));
    EXPECT_EQ(lines().at(0)["metric"], "a.b\n");
}

TEST_F(Metrics, HistogramsAreCumulativeAndFoundByTheirLabels) {
    const std::array bounds{1.0, 10.0};
    const size_t base = query(doca_telemetry_exporter_metrics_add_base_histogram, source, "wait",
                              bounds.data(), bounds.size(), set, 0);
    std::set<size_t> ids;
    for (const double value : {1, 5, 50})
        ids.insert(
            query(doca_telemetry_exporter_metrics_base_histogram_observe, source, base, &p, value));
    ASSERT_EQ(ids.size(), 1);
    const auto flush = [&](bool reset) {
        OK(doca_telemetry_exporter_metrics_histogram_flush(
            source, *ids.begin(), DOCA_TELEMETRY_EXPORTER_HISTOGRAM_TIMESTAMP_UPDATE, reset));
        return scrape();
    };
    EXPECT_THAT(flush(true),
                testing::UnorderedElementsAre(R"(wait_count{port="p",source="one"} 3)",
                                              R"(wait_sum{port="p",source="one"} 56)",
                                              R"(wait_bucket{port="p",source="one",le="1"} 1)",
                                              R"(wait_bucket{port="p",source="one",le="10"} 2)",
                                              R"(wait_bucket{port="p",source="one",le="+Inf"} 3)"));
    EXPECT_THAT(flush(false), testing::Each(testing::EndsWith("} 0")));

    const std::array falling{2.0, 1.0};
    size_t unused = 0;
    EXPECT_REFUSED(doca_telemetry_exporter_metrics_add_histogram(source, 1, "h", falling.data(), 2,
                                                                 set, &p, &unused),
                   DOCA_ERROR_INVALID_VALUE, "argument-invalid");
}

TEST_F(Metrics, ItListensOnlyWhereItIsToldAndOnlyWhileASchemaLives) {
    EXPECT_FALSE(httplib::Client("127.0.0.2", port).Get("/metrics"));
    source.reset();
    schema.reset();
    EXPECT_THAT(scrape(), ElementsAre("no answer"));
}

TEST_F(Metrics, AnEndpointThatCannotBeServedFailsTheStart) {
    const Loopback taken(SOCK_STREAM);
    listen(taken.socket.get(), 1);
    for (const std::string& endpoint : std::vector<std::string>{
             ":9090", "127.0.0.1", "127.0.0.1:70000", "127.0.0.1:" + std::to_string(taken.port)}) {
        setenv("PROMETHEUS_ENDPOINT", endpoint.c_str(), 1);
        make_schema();
        EXPECT_REFUSED(doca_telemetry_exporter_schema_start(schema), DOCA_ERROR_INITIALIZATION,
                       "config-invalid");
    }
}

TEST_F(Metrics, ServingLeavesSigpipeAsTheProgramHadIt) {
    const auto before = signal(SIGPIPE, SIG_DFL);
    setenv("PROMETHEUS_ENDPOINT", ("127.0.0.2:" + std::to_string(port)).c_str(), 1);
    make_schema();
    OK(doca_telemetry_exporter_schema_start(schema));
    EXPECT_EQ(signal(SIGPIPE, before), SIG_DFL);
}

class Logs : public Telemetry {
protected:
    Logs() {
        collector.new_task_queue = [] { return new httplib::ThreadPool(1); };
        collector.Post("/v1/logs",
                       [this](const httplib::Request& request, httplib::Response& reply) {
                           const std::lock_guard lock(mutex);
                           reply.status = status;
                           if (status == 200)
                               received = json::parse(request.body)["resourceLogs"].at(0);
                       });
        const std::string url =
            "127.0.0.1:" + std::to_string(collector.bind_to_any_port("127.0.0.1"));
        serving = std::thread([this] { collector.listen_after_bind(); });
        eventually([this] { return collector.is_running(); });
        setenv("CLX_OPEN_TELEMETRY_RECEIVER", url.c_str(), 1);

        make_schema(false);
        doca_telemetry_exporter_schema_set_opaque_events_enabled(schema);
        start();
        OK(doca_telemetry_exporter_otlp_logs_create_context(source));
        resource = query(doca_telemetry_exporter_otlp_logs_add_resource, source);
        std::array keys{"text", "code"};
        const std::array types{DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_STRING,
                               DOCA_TELEMETRY_EXPORTER_OTLP_ATTRIBUTE_TYPE_INT};
        scope = query(doca_telemetry_exporter_otlp_logs_add_scope, source, "scope", "1", "event",
                      "INFO", keys.data(), types.data(), 2);
    }
    ~Logs() override { stop_collector(); }

    void stop_collector() {
        collector.stop();
        if (serving.joinable()) serving.join();
    }

    void write(const char* severity = nullptr) const {
        const std::array<doca_telemetry_exporter_otlp_attribute_value_t, 2> values{
            {{.string_value = awkward}, {.int_value = INT64_MIN}}};
        OK(doca_telemetry_exporter_otlp_logs_write_event_with_severity(source, resource, scope,
                                                                       values.data(), severity));
    }

    json flush() {
        OK(doca_telemetry_exporter_otlp_logs_flush(source));
        const std::lock_guard lock(mutex);
        return received;
    }

    std::mutex mutex;
    std::atomic<int> status = 200;
    json received;
    httplib::Server collector;
    std::thread serving;
    size_t resource = 0;
    size_t scope = 0;
};

TEST_F(Logs, TheCollectorGetsEachRecordUnderItsResourceAndScope) {
    OK(doca_telemetry_exporter_otlp_logs_add_resource_attribute_bool(source, resource, "up", true));
    write();
    write("warning");
    const json logs = flush();
    EXPECT_EQ(logs["resource"],
              json::parse(R"({"attributes":[{"key":"up","value":{"boolValue":true}}]})"));
    const json records = logs["scopeLogs"][0]["logRecords"];
    ASSERT_EQ(records.size(), 2);
    EXPECT_EQ(records[0]["attributes"][0]["value"]["stringValue"], awkward_as_utf8);
    EXPECT_EQ(records[0]["attributes"][1]["value"]["intValue"], "-9223372036854775808");
    EXPECT_EQ(records[0]["severityNumber"], 9);
    EXPECT_EQ(records[1]["severityNumber"], 13);
    source.reset();
    EXPECT_SILENT("telemetry-no-collector", "telemetry-lost");
}

TEST_F(Logs, RecordsWaitForACollectorThatComesBack) {
    status = 503;
    write();
    EXPECT_EQ(flush(), nullptr);
    EXPECT_FINDINGS("telemetry-no-collector");
    status = 200;
    write();
    EXPECT_EQ(flush()["scopeLogs"][0]["logRecords"].size(), 2);
}

TEST_F(Logs, RecordsThatNeverArriveAreCounted) {
    stop_collector();
    write();
    OK(doca_telemetry_exporter_otlp_logs_destroy_context(source));
    EXPECT_THAT(await_finding("telemetry-lost"), HasSubstr("1 log records"));
}

}  // namespace
}  // namespace softdpu::test
