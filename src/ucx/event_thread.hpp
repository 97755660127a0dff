#pragma once

#include <future>

#include "base/os.hpp"

namespace softdpu::fabric {

/// UCX has one thread for its events, which runs while any event is wanted. This starts it, keeps
/// it running, and names it "softdpu-ucx", so that it is known not to be one of the program's.
class EventThread {
public:
    EventThread();
    EventThread(const EventThread&) = delete;
    EventThread& operator=(const EventThread&) = delete;
    ~EventThread();

private:
    Fd event_ = make_eventfd();
    std::promise<void> named_;
};

}  // namespace softdpu::fabric
