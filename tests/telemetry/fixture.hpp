#pragma once

#include <arpa/inet.h>
#include <doca_telemetry_exporter.h>
#include <sys/resource.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "support/test.hpp"

namespace softdpu::test {

using nlohmann::json;

/// Quotation marks, a line break, a backslash and a byte that is not UTF-8; and how that arrives.
inline constexpr const char* awkward = "a\"b\n../c\\\xff";
inline constexpr const char* awkward_as_utf8 = "a\"b\n../c\\\xef\xbf\xbd";

/// A socket on a free port of 127.0.0.1.
struct Loopback {
    explicit Loopback(int type) : socket(::socket(AF_INET, type, 0)) {
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t length = sizeof address;
        checked(bind(socket.get(), reinterpret_cast<sockaddr*>(&address), length), "bind");
        getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &length);
        port = ntohs(address.sin_port);
    }

    Fd socket;
    uint16_t port = 0;
};

/// No file can grow beyond `bytes` while this lives, as on a full disk.
class FullDisk {
public:
    explicit FullDisk(rlim_t bytes) {
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit limit{bytes, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    ~FullDisk() { setrlimit(RLIMIT_FSIZE, &before_); }

private:
    rlimit before_{};
};

class Telemetry : public testing::Test {
protected:
    Telemetry() {
        unsetenv("PROMETHEUS_ENDPOINT");
        unsetenv("CLX_OPEN_TELEMETRY_RECEIVER");
    }

    void make_schema(bool writes_files = true) {
        schema = {query(doca_telemetry_exporter_schema_init, "tests"),
                  doca_telemetry_exporter_schema_destroy};
        doca_telemetry_exporter_schema_set_buf_data_root(schema, folder.c_str());
        if (writes_files) doca_telemetry_exporter_schema_set_file_write_enabled(schema);
    }

    Own<doca_telemetry_exporter_source> started_source(const char* id) const {
        Own made(query(doca_telemetry_exporter_source_create, schema),
                 doca_telemetry_exporter_source_destroy);
        doca_telemetry_exporter_source_set_id(made, id);
        doca_telemetry_exporter_source_set_tag(made, id);
        OK(doca_telemetry_exporter_source_start(made));
        return made;
    }

    void start(const char* id = "one") {
        OK(doca_telemetry_exporter_schema_start(schema));
        source = started_source(id);
    }

    std::vector<std::string> files() const {
        std::vector<std::string> names = list_directory(folder);
        std::ranges::sort(names);
        return names;
    }

    std::vector<json> lines() const {
        std::vector<json> all;
        for (const std::string& name : files()) {
            for (const std::string& line : split(read_file(folder + "/" + name), "\n"))
                all.push_back(json::parse(line));
        }
        return all;
    }

    std::string folder = scratch_directory() + "/data";
    Own<doca_telemetry_exporter_schema> schema;
    Own<doca_telemetry_exporter_source> source;
};

}  // namespace softdpu::test
