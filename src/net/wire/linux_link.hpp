#pragma once

#include <vector>

#include "base/os.hpp"
#include "net/pipeline/frame.hpp"

namespace softdpu::net {

/// A cable to a Linux interface: the far side of a TAP device, or a packet socket on anything else.
class LinuxLink {
public:
    explicit LinuxLink(const std::string& interface);

    int descriptor() const { return file_.get(); }
    bool send(Bytes frame) const;

    /// False if nothing waits. A frame that is too long arrives empty.
    bool receive(Frame& frame);

private:
    Fd file_;
    bool tap_ = false;
    std::vector<uint8_t> scratch_ = std::vector<uint8_t>(max_frame + 1);
};

}  // namespace softdpu::net
