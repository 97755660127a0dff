// What a schema and the NetFlow exporter can both be told.
#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.hpp"

namespace softdpu::doca::telemetry {

inline constexpr const char* default_data_root = "/opt/mellanox/doca/services/telemetry/data/";

struct Options {
    uint64_t buffer_bytes = 60'000;
    std::string data_root = default_data_root;
    bool writes_files = false;
    size_t file_bytes = MiB;
    uint64_t file_microseconds = 3'600'000'000;
    bool opaque_events = false;

    bool ipc = false;
    std::string ipc_folder = "/opt/mellanox/doca/services/telemetry/ipc_sockets";
    uint32_t ipc_reconnect_milliseconds = 100;
    uint8_t ipc_reconnect_tries = 3;
    uint32_t ipc_timeout_milliseconds = 3000;
};

/// Who reports. Each line of a file says so.
struct Origin {
    std::string schema;
    std::string id;
    std::string tag;
};

}  // namespace softdpu::doca::telemetry
