#include <cstring>
#include <numeric>

#include "telemetry/fixture.hpp"

namespace softdpu::test {
namespace {

class Events : public Telemetry {
protected:
    using Fields = std::vector<std::tuple<const char*, const char*, uint16_t>>;

    Events() { make_schema(); }

    doca_error_t add_type(const char* name, const Fields& fields) {
        auto* type = query(doca_telemetry_exporter_type_create);
        for (const auto& [field_name, kind, length] : fields) {
            auto* field = query(doca_telemetry_exporter_field_create);
            doca_telemetry_exporter_field_set_name(field, field_name);
            doca_telemetry_exporter_field_set_type_name(field, kind);
            doca_telemetry_exporter_field_set_array_len(field, length);
            OK(doca_telemetry_exporter_type_add_field(type, field));
        }
        const doca_error_t result =
            doca_telemetry_exporter_schema_add_type(schema, name, type, &index);
        if (result != DOCA_SUCCESS) OK(doca_telemetry_exporter_type_destroy(type));
        return result;
    }

    void start_counting(uint64_t buffered) {
        doca_telemetry_exporter_schema_set_buf_size(schema, buffered * sizeof(int));
        OK(add_type("count", {{"n", "int", 1}}));
        start();
    }

    doca_error_t report(int number) const {
        return doca_telemetry_exporter_source_report(source, index, &number, 1);
    }

    std::vector<int> numbers() const {
        std::vector<int> all;
        for (const json& line : lines()) all.push_back(line["fields"]["n"]);
        return all;
    }

    doca_telemetry_exporter_type_index_t index = 0;
};

TEST_F(Events, APackedRecordBecomesALineWithItsTextIntact) {
    struct [[gnu::packed]] {
        int8_t small = -3;
        uint64_t large = UINT64_MAX;
        double reals[2] = {0.1, NAN};
        bool truth = true;
        char text[10] = {};
        uint16_t again = 7;
    } record;
    std::memcpy(record.text, awkward, sizeof record.text);
    OK(add_type(awkward, {{"small", "int8_t", 1},
                          {"large", "uint64_t", 1},
                          {"reals", "double", 2},
                          {"truth", "bool", 1},
                          {awkward, "char", 10},
                          {"small", "unsigned short", 1}}));
    start(awkward);
    OK(doca_telemetry_exporter_source_report(source, index, &record, 1));
    source.reset();

    const json fields{{"small", -3},   {"large", UINT64_MAX}, {"reals", {0.1, "NaN"}},
                      {"truth", true}, {"small_2", 7},        {awkward_as_utf8, awkward_as_utf8}};
    EXPECT_THAT(lines(), ElementsAre(json{{"schema", "tests"},
                                          {"source", awkward_as_utf8},
                                          {"tag", awkward_as_utf8},
                                          {"type", awkward_as_utf8},
                                          {"fields", fields}}));
    EXPECT_SILENT("telemetry-folder", "telemetry-no-collector", "telemetry-lost");
}

TEST_F(Events, ReportsWaitUntilTheBufferIsFullOrFlushed) {
    start_counting(3);
    for (const int number : {1, 2}) OK(report(number));
    EXPECT_THAT(numbers(), ElementsAre());
    for (const int number : {3, 4}) OK(report(number));
    EXPECT_THAT(numbers(), ElementsAre(1, 2, 3));
    OK(doca_telemetry_exporter_source_flush(source));
    EXPECT_THAT(numbers(), ElementsAre(1, 2, 3, 4));
}

TEST_F(Events, FilesRollOverAtTheirSizeAndKeepTheOrder) {
    doca_telemetry_exporter_schema_set_file_write_max_size(schema, 500);
    start_counting(25);
    std::vector<int> reported(60);
    std::iota(reported.begin(), reported.end(), 0);
    OK(doca_telemetry_exporter_source_report(source, index, reported.data(), 60));
    source.reset();
    EXPECT_EQ(numbers(), reported);
    for (const std::string& name : files()) EXPECT_LE(read_file(folder + "/" + name).size(), 500);
}

TEST_F(Events, FilesRollOverAtTheirAge) {
    doca_telemetry_exporter_schema_set_file_write_max_age(schema, 1);
    start_counting(1);
    eventually([&] { return report(0) == DOCA_SUCCESS && files().size() > 1; });
}

TEST_F(Events, AFullDiskKeepsTheRecordsAndRefusesMore) {
    start_counting(2);
    OK(report(1));
    OK(doca_telemetry_exporter_source_flush(source));
    {
        const FullDisk full(100);
        for (const int number : {2, 3}) OK(report(number));
        EXPECT_EQ(report(4), DOCA_ERROR_NO_MEMORY);
        EXPECT_REFUSED(doca_telemetry_exporter_source_flush(source), DOCA_ERROR_IO_FAILED,
                       "system-failure");
        EXPECT_THAT(numbers(), ElementsAre(1));
    }
    OK(report(5));
    source.reset();
    EXPECT_THAT(numbers(), ElementsAre(1, 2, 3, 5));
    EXPECT_SILENT("telemetry-lost");
}

TEST_F(Events, WhatAFullDiskCostsIsCounted) {
    start_counting(10);
    for (const int number : {1, 2}) OK(report(number));
    {
        const FullDisk full(0);
        source.reset();
    }
    EXPECT_THAT(await_finding("telemetry-lost"), HasSubstr("2 records"));
    EXPECT_FINDINGS("system-failure");
}

TEST_F(Events, WithoutTheDefaultFolderTheLabsIsUsed) {
    const char* standard = "/opt/mellanox/doca/services/telemetry/data/";
    if (access(standard, W_OK) == 0) GTEST_SKIP() << "this machine has the default folder";
    doca_telemetry_exporter_schema_set_buf_data_root(schema, standard);
    start_counting(1);
    OK(report(9));
    const std::string note = await_finding("telemetry-folder");
    folder = note.substr(note.find('/'));
    EXPECT_THAT(numbers(), ElementsAre(9));
}

TEST_F(Events, AFolderThatCannotBeMadeFailsTheStart) {
    write_file(folder, "in the way");
    OK(doca_telemetry_exporter_schema_start(schema));
    source = {query(doca_telemetry_exporter_source_create, schema),
              doca_telemetry_exporter_source_destroy};
    EXPECT_REFUSED(doca_telemetry_exporter_source_start(source), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
    doca_telemetry_exporter_source_set_id(source, "named");
    EXPECT_REFUSED(doca_telemetry_exporter_source_start(source), DOCA_ERROR_OPERATING_SYSTEM,
                   "system-failure");
}

TEST_F(Events, TypesAreCheckedAndFixedAtTheStart) {
    EXPECT_REFUSED(add_type("bad", {{"n", "int128_t", 1}}), DOCA_ERROR_INVALID_VALUE,
                   "argument-invalid");
    OK(add_type("twice", {}));
    EXPECT_REFUSED(add_type("twice", {}), DOCA_ERROR_INVALID_VALUE, "argument-invalid");
    start();
    EXPECT_REFUSED(add_type("late", {}), DOCA_ERROR_BAD_STATE, "object-state");
    index = 1;
    EXPECT_REFUSED(report(1), DOCA_ERROR_INVALID_VALUE, "argument-invalid");
}

TEST_F(Events, IpcAloneIsNoErrorAndNeverConnects) {
    make_schema(false);
    doca_telemetry_exporter_schema_set_ipc_enabled(schema);
    start_counting(1);
    OK(report(1));
    EXPECT_EQ(query(doca_telemetry_exporter_check_ipc_status, source),
              DOCA_TELEMETRY_EXPORTER_IPC_STATUS_FAILED);
    EXPECT_FINDINGS("telemetry-no-collector");
}

TEST_F(Events, OpaqueEventsKeepEveryByte) {
    doca_telemetry_exporter_schema_set_opaque_events_enabled(schema);
    start();
    const doca_guid_t application{0xab};
    OK(doca_telemetry_exporter_source_opaque_report(source, application, 1, 2, "\0\xff", 2));
    const uint32_t most =
        query(doca_telemetry_exporter_source_get_opaque_report_max_data_size, source);
    EXPECT_REFUSED(
        doca_telemetry_exporter_source_opaque_report(source, application, 1, 2, "", most + 1),
        DOCA_ERROR_INVALID_VALUE, "argument-invalid");
    source.reset();
    EXPECT_EQ(lines().at(0)["data"], "00ff");
}

}  // namespace
}  // namespace softdpu::test
