// What `softdpu status` shows. Any object can take part, by holding a StatusEntry.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "base/wait.hpp"
#include "diag/finding.hpp"
#include "diag/switches.hpp"

namespace softdpu::diag {

/// One object's part of the answer. An object that adds nothing is left out.
class StatusReport {
public:
    void count(std::string_view name, uint64_t value);
    void text(std::string_view name, std::string_view value);
    /// A line of free text under the object.
    void line(std::string_view text);
    /// What the object waits for, completing "waits for ...", and the call that began the wait.
    void waits_for(std::string_view what, Site since = 0);

private:
    friend std::string status_as_json();

    std::vector<std::string> values_;
    std::vector<std::string> lines_;
    std::vector<std::pair<std::string, Site>> waits_;
};

/// Lists an object for as long as it lives, at no cost until somebody asks. Declare it after the
/// members that `describe` reads: its destructor waits for a call that is under way.
class StatusEntry {
public:
    /// Runs on the device thread while the program runs, so it reads only atomics
    /// (base/relaxed.hpp) and what it can `try_lock`. It must not make or destroy an entry.
    using Describe = std::function<void(StatusReport&)>;

    StatusEntry(Subject subject, Describe describe);
    StatusEntry(const StatusEntry&) = delete;
    StatusEntry& operator=(const StatusEntry&) = delete;
    ~StatusEntry();

private:
    friend std::string status_as_json();

    Subject subject_;
    Describe describe_;
    uint64_t number_ = 0;
    uint32_t epoch_;
};

/// For `describe`: tries for a moment, and may come back without the lock.
template <class Mutex>
std::unique_lock<Mutex> lock_for_status(Mutex& mutex) {
    std::unique_lock lock(mutex, std::try_to_lock);
    for (Backoff backoff; !lock && backoff.stay_awake();) lock = {mutex, std::try_to_lock};
    return lock;
}

/// An array with an object for each subject, oldest first.
std::string status_as_json();

/// Called at a process's first entry, to start answering. Set while the library loads.
extern void (*on_first_status_entry)();

}  // namespace softdpu::diag
