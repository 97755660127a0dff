#pragma once

#include "net/wire/capture.hpp"
#include "net/wire/outlet.hpp"

namespace softdpu::net {

/// Writes what the process's ports send to a capture file.
class Recorder final : public Outlet {
public:
    explicit Recorder(const std::string& path) : file_(path) {}

    /// Needs the lock.
    void record(Bytes frame) {
        if (file_) file_->write(frame, card_time());
    }

private:
    void end_burst() override;

    std::optional<CaptureWriter> file_;
};

}  // namespace softdpu::net
