// How `softdpu status` reaches a lab's processes, including those that share nothing.
#pragma once

#include "lab/directory.hpp"

namespace softdpu::lab {

/// A socket in the lab's directory, named after this process. A caller sends one byte, and then
/// reads the answer to its end.
class StatusListener {
public:
    explicit StatusListener(const std::string& lab);
    StatusListener(const StatusListener&) = delete;
    StatusListener& operator=(const StatusListener&) = delete;
    ~StatusListener();

    int descriptor() const { return socket_.get(); }

private:
    Directory directory_;
    std::string path_;
    Fd socket_;
};

struct StatusAnswer {
    pid_t pid = 0;
    std::optional<std::string> text;  ///< Nothing if the process did not answer in time.
};

/// In order of pid.
std::vector<StatusAnswer> ask_for_status(const Directory& directory);

}  // namespace softdpu::lab
