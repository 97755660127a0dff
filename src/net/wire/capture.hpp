// Capture files, through libpcap.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "net/pipeline/frame.hpp"

struct pcap;
struct pcap_dumper;

namespace softdpu::net {

/// Nanoseconds of CLOCK_REALTIME, which is the card's clock.
inline uint64_t card_time() {
    return static_cast<uint64_t>(
        std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
}

/// These throw a `config-invalid` Failure that names the file and the cause.
class CaptureReader {
public:
    struct Record {
        Bytes bytes;  ///< Valid until the next call.
        uint64_t time;
    };

    explicit CaptureReader(std::string path);
    std::optional<Record> next();

private:
    std::string path_;
    std::shared_ptr<pcap> file_;
    uint64_t count_ = 0;
};

class CaptureWriter {
public:
    explicit CaptureWriter(std::string path);
    void write(Bytes frame, uint64_t time);
    void flush();

private:
    std::string path_;
    std::shared_ptr<pcap> format_;
    std::shared_ptr<pcap_dumper> file_;
};

}  // namespace softdpu::net
