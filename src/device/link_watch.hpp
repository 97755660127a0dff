#pragma once

#include <functional>

#include "device/transfer.hpp"
#include "fabric/device_thread.hpp"

namespace softdpu::device {

/// Tells, once and from the device thread, that the far end of a link has closed or died.
class LinkWatch {
public:
    LinkWatch(Link link, std::function<void()> ended);
    LinkWatch(const LinkWatch&) = delete;
    LinkWatch& operator=(const LinkWatch&) = delete;
    /// Waits for a call that is under way.
    ~LinkWatch();

private:
    class Watcher;
    std::shared_ptr<Watcher> watcher_;
};

/// Whether the far end went because its process was killed, rather than closing or exiting.
bool was_killed(const Link& link);

}  // namespace softdpu::device
