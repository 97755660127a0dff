#include <doca_telemetry_exporter_netflow.h>

#include "telemetry/fixture.hpp"

namespace softdpu::test {
namespace {

class Netflow : public Telemetry {
protected:
    Netflow() {
        OK(doca_telemetry_exporter_netflow_init(0x0102));
        doca_telemetry_exporter_netflow_set_collector_addr("127.0.0.1");
        doca_telemetry_exporter_netflow_set_collector_port(collector.port);
    }
    ~Netflow() override { doca_telemetry_exporter_netflow_destroy(); }

    /// Sends records of one field of type 96, each filled with a letter of its own.
    static doca_error_t send(size_t count, uint16_t length) {
        const Own layout(query(doca_telemetry_exporter_netflow_template_create),
                         doca_telemetry_exporter_netflow_template_destroy);
        auto* field = query(doca_telemetry_exporter_netflow_field_create);
        doca_telemetry_exporter_netflow_field_set_type(field, 96);
        doca_telemetry_exporter_netflow_field_set_len(field, length);
        OK(doca_telemetry_exporter_netflow_template_add_field(layout, field));
        std::deque<std::string> records;
        std::vector<const void*> pointers(count);
        for (size_t i = 0; i < count; ++i)
            pointers[i] = records.emplace_back(length, 'A' + i).data();
        size_t sent = 0;
        const doca_error_t result =
            doca_telemetry_exporter_netflow_send(layout, pointers.data(), count, &sent);
        EXPECT_EQ(sent, result == DOCA_SUCCESS ? count : 0);
        return result;
    }

    /// Without the two clocks of its header.
    std::string next_packet() const {
        std::string packet(65536, '\0');
        packet.resize(
            checked(recv(collector.socket.get(), packet.data(), packet.size(), 0), "recv"));
        return packet.erase(4, 8);
    }

    static std::string words(std::initializer_list<uint16_t> values) {
        std::string bytes;
        for (const uint16_t value : values)
            bytes += {static_cast<char>(value >> 8), static_cast<char>(value)};
        return bytes;
    }

    Loopback collector{SOCK_DGRAM};
};

TEST_F(Netflow, EachPacketHasItsNumberItsTemplateAndAtMostThirtyRecords) {
    OK(doca_telemetry_exporter_netflow_start());
    OK(send(31, 5));
    OK(send(1, 1));
    EXPECT_THAT(next_packet(), testing::StartsWith(words({9, 31, 0, 0, 0, 0x0102})));
    EXPECT_EQ(next_packet(), words({9, 2, 0, 1, 0, 0x0102, 0, 12, 256, 1, 96, 5, 256, 12}) +
                                 std::string(5, 'A' + 30) + std::string(3, '\0'));
    // Padding would read as three more of these.
    EXPECT_EQ(next_packet(), words({9, 2, 0, 2, 0, 0x0102, 0, 12, 257, 1, 96, 1, 257, 5}) + "A");
    EXPECT_SILENT("telemetry-no-collector");
}

TEST_F(Netflow, PacketsStayWithinTheChosenSize) {
    doca_telemetry_exporter_netflow_set_max_packet_size(100);
    OK(doca_telemetry_exporter_netflow_start());
    OK(send(3, 30));
    EXPECT_EQ(next_packet().size() + 8, 96);
    EXPECT_THAT(next_packet(), HasSubstr(std::string(30, 'C')));
    EXPECT_REFUSED(send(1, 65), DOCA_ERROR_INVALID_VALUE, "argument-invalid");
}

TEST_F(Netflow, AMissingCollectorIsNotedAndTheFileHasEveryRecord) {
    collector.socket.reset();
    doca_telemetry_exporter_netflow_set_buf_data_root(folder.c_str());
    doca_telemetry_exporter_netflow_set_file_write_enabled();
    OK(doca_telemetry_exporter_netflow_start());
    OK(send(40, 2));
    OK(send(40, 2));
    OK(doca_telemetry_exporter_netflow_flush());
    EXPECT_FINDINGS("telemetry-no-collector");
    ASSERT_EQ(lines().size(), 80);
    EXPECT_EQ(lines()[1]["flow"], json::parse(R"([[96, "4242"]])"));
}

TEST_F(Netflow, ThereIsOneExporterAndItStartsOnce) {
    EXPECT_REFUSED(doca_telemetry_exporter_netflow_init(1), DOCA_ERROR_BAD_STATE, "object-state");
    EXPECT_REFUSED(send(1, 4), DOCA_ERROR_BAD_STATE, "object-state");
    OK(doca_telemetry_exporter_netflow_start());
    EXPECT_REFUSED(doca_telemetry_exporter_netflow_start(), DOCA_ERROR_BAD_STATE, "object-state");
    OK(doca_telemetry_exporter_netflow_destroy());
    OK(doca_telemetry_exporter_netflow_init(1));
}

}  // namespace
}  // namespace softdpu::test
