#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "base/os.hpp"

namespace softdpu::doca {

/// Where a context's device log or trace goes: standard output, or a file.
class DeviceOutput {
public:
    void open(const std::string& path) {
        FILE* file = std::fopen(path.c_str(), "we");
        if (file == nullptr) throw_errno("open " + path);
        file_.reset(file, [](FILE* open_file) { std::fclose(open_file); });
        path_ = path;
    }

    const std::string& path() const { return path_; }

    /// Flushed at once, so that the last lines before a crash are not lost.
    void write(std::string_view text) const {
        FILE* stream = file_ ? file_.get() : stdout;
        std::fwrite(text.data(), 1, text.size(), stream);
        std::fflush(stream);
    }

private:
    std::string path_;
    std::shared_ptr<FILE> file_;
};

}  // namespace softdpu::doca
