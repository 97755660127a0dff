// The lab's directory, where its processes find each other.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/os.hpp"

namespace softdpu::lab {

/// Who holds an entry.
struct Holder {
    uint64_t process = 0;  ///< Its random identity, which unlike a pid is never reused.
    pid_t pid = 0;
    uint32_t port_offset = 0;  ///< Where other machines reach it; 0 if the entry is not for them.
};

class Directory {
public:
    enum class Format { ours, any };

    /// Creates the lab's directory if need be, and refuses one that another user could enter.
    explicit Directory(const std::string& lab, Format format = Format::ours);

    /// The labs that exist, and whose names begin with `prefix`.
    static std::vector<Directory> find_all(const std::string& prefix);

    /// A name that this process holds until the claim is destroyed or the process dies. The file's
    /// lock is what counts, so a file left behind by `kill -9` blocks nobody.
    class Claim {
    public:
        Claim(const Directory& directory, std::string entry, Fd file)
            : directory_(&directory), entry_(std::move(entry)), file_(std::move(file)) {}
        Claim(Claim&&) noexcept = default;
        Claim& operator=(Claim&&) = delete;
        ~Claim();

    private:
        const Directory* directory_;
        std::string entry_;
        Fd file_;
    };

    /// Nothing if a live process holds the entry.
    std::optional<Claim> claim(const std::string& entry, uint64_t process,
                               uint8_t port_offset = 0) const;
    std::optional<Holder> holder(const std::string& entry) const;

    static std::string member_entry(uint64_t process);
    /// A path to the member's socket that fits a socket address, however deep the directory is.
    std::string socket_path(uint64_t process) const;

    /// The same for the socket at which it answers `softdpu flow`.
    std::string flow_socket_path(uint64_t process) const;

    /// Removes what dead processes left, and returns the live members.
    std::vector<Holder> sweep() const;
    /// Whether any process holds a name, as a server does.
    bool has_listener() const;
    /// Removes the directory with all that is in it.
    void remove() const;
    const std::string& path() const { return path_; }
    std::string name() const { return path_.substr(path_.rfind('/') + 1); }

    /// Until the result is destroyed, no other process creates or removes entries.
    Fd exclude_other_changes() const;

private:
    Directory(std::string path, Fd fd) : path_(std::move(path)), fd_(std::move(fd)) {}

    std::string path_;
    Fd fd_;
};

}  // namespace softdpu::lab
