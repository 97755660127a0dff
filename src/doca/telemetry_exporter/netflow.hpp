// NetFlow version 9, as RFC 3954 describes it. Every packet carries its template.
#pragma once

#include <doca_telemetry_exporter_netflow.h>

#include <map>
#include <span>

#include "doca/common/object/handle.hpp"
#include "doca/telemetry_exporter/record_file.hpp"

namespace softdpu::doca::telemetry {

/// Each field's type and length.
using FlowLayout = std::vector<std::pair<uint16_t, uint16_t>>;

struct FlowField {
    using CType = doca_telemetry_exporter_netflow_flowset_field;

    uint16_t type = 0;
    uint16_t length = 0;
    Handle<CType> handle{this};
};

struct FlowTemplate {
    using CType = doca_telemetry_exporter_netflow_template;

    FlowLayout layout;
    Handle<CType> handle{this};
};

class Netflow {
public:
    static constexpr uint16_t largest_datagram = 65507;

    struct Settings : Options {
        Origin origin{"netflow", {}, {}};
        std::string collector;
        uint16_t port = DOCA_NETFLOW_DEFAULT_PORT;
        uint16_t packet_bytes = largest_datagram;
    };

    explicit Netflow(uint16_t source_id) : source_id_(source_id) {}

    /// Refuses an exporter that has started.
    Settings& configure();
    const Settings& settings() const { return settings_; }
    void start();
    doca_error_t send(const FlowLayout& layout, std::span<const void* const> records);
    bool flush();
    bool started() const { return started_; }

private:
    void require_started() const;
    void connect_to_collector();
    bool write(const FlowLayout& layout, std::span<const void* const> records, size_t record_bytes);
    std::string packet(const FlowLayout& layout, std::span<const void* const> records,
                       size_t record_bytes);
    void transmit(const std::string& packet);
    void report_undelivered(int error);

    const uint16_t source_id_;
    Settings settings_;
    bool started_ = false;
    std::shared_ptr<RecordFile> file_;
    Fd socket_;
    std::map<FlowLayout, uint16_t> template_ids_;
    uint32_t packets_ = 0;
    bool reported_ = false;
};

}  // namespace softdpu::doca::telemetry
