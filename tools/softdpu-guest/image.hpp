// The guest's root file system, which the kernel unpacks into memory.
#pragma once

#include <map>

#include "base/os.hpp"
#include "softdpu-guest/parts.hpp"

namespace softdpu::guest {

class Image {
public:
    /// Adding more than `room` bytes is refused.
    explicit Image(uint64_t room) : room_(room) {}

    // Each makes the folders above it, and replaces what was at its path.
    void add_folder(const Path& path);
    void add_file(const Path& path, std::string contents, mode_t mode = 0644);
    void add_link(const Path& path, const Path& target);

    /// A file or a whole folder of this machine, at the same path. A program brings its libraries.
    void copy(const Path& path);

    /// A file in memory that holds the archive, and that child processes inherit.
    Fd pack() const;

private:
    struct Entry {
        mode_t mode;
        std::string contents;
    };

    void add(const Path& path, Entry entry);
    void copy_file(const Path& path);

    uint64_t room_;
    std::map<Path, Entry> entries_;
};

/// A kernel module as insmod takes it, however the distribution has compressed it.
std::string read_module(const Path& path);

}  // namespace softdpu::guest
