#pragma once

#include <functional>

#include "device/transport/requester.hpp"
#include "fabric/device_thread.hpp"

namespace softdpu::device {

/// Tells, once and from the device thread, that the far end of a connection has closed or died.
class DestinationWatch {
public:
    DestinationWatch(Destination destination, std::function<void()> ended);
    DestinationWatch(const DestinationWatch&) = delete;
    DestinationWatch& operator=(const DestinationWatch&) = delete;
    /// Waits for a call that is under way.
    ~DestinationWatch();

private:
    class Watcher;
    std::shared_ptr<Watcher> watcher_;
};

/// Whether the far end went because its process was killed, rather than closing or exiting.
bool was_killed(const Destination& destination);

}  // namespace softdpu::device
