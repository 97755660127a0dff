#pragma once

#include <future>

#include "base/threads.hpp"

namespace softdpu {

/// `start_thread`, with a way to wait until `body` has ended.
inline std::future<void> start_awaited_thread(const char* name, std::function<void()> body) {
    const auto task = std::make_shared<std::packaged_task<void()>>(std::move(body));
    std::future<void> ended = task->get_future();
    start_thread(name, [task] { (*task)(); });
    return ended;
}

}  // namespace softdpu
