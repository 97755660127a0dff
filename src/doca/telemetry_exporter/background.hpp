#pragma once

#include "base/awaited_thread.hpp"
#include "base/fork.hpp"

namespace softdpu::doca::telemetry {

/// Runs `body` on a thread that takes none of the program's signals, and waits for it at the end.
class Background {
public:
    Background(const char* name, std::function<void()> body)
        : done_(start_awaited_thread(name, std::move(body))) {}
    Background(const Background&) = delete;
    ~Background() {
        if (is_ours()) done_.wait();
    }

    /// False in a forked child, which lacks the thread.
    bool is_ours() const { return epoch_ == fork_epoch; }
    bool has_ended() const {
        return done_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }

private:
    std::future<void> done_;
    uint32_t epoch_ = fork_epoch;
};

}  // namespace softdpu::doca::telemetry
