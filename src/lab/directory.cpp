#include "lab/directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "diag/finding.hpp"

namespace softdpu::lab {
namespace {

/// Covers every file in a lab, and what is said over its status and UROM sockets.
constexpr const char* lab_format = "1";
constexpr std::string_view member_suffix = ".member";
constexpr std::string_view socket_suffix = ".socket";
constexpr std::string_view flow_suffix = ".flow";
constexpr std::string_view claim_suffix = ".name";

std::string labs_root() {
    if (const std::string chosen = environment("SOFTDPU_RUNTIME_DIR"); !chosen.empty()) {
        return chosen + "/softdpu";
    }
    // `su` leaves the variable pointing at the previous user's directory.
    const std::string runtime = environment("XDG_RUNTIME_DIR");
    struct stat info {};
    if (stat(runtime.c_str(), &info) == 0 && info.st_uid == geteuid()) return runtime + "/softdpu";
    return fmt::format("/tmp/softdpu-{}", geteuid());
}

Fd open_private_directory(int parent, const std::string& name, const std::string& shown) {
    if (mkdirat(parent, name.c_str(), 0700) != 0 && errno != EEXIST) throw_errno("create " + shown);
    Fd directory(openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!directory && errno != EACCES && errno != ELOOP && errno != ENOTDIR) {
        throw_errno("open " + shown);
    }
    struct stat info {};
    if (!directory || fstat(directory.get(), &info) != 0 || info.st_uid != geteuid() ||
        (info.st_mode & 077) != 0) {
        throw diag::Failure(diag::config_invalid,
                            fmt::format("{} is not a directory private to this user (mode 0700); "
                                        "remove it, or set SOFTDPU_RUNTIME_DIR",
                                        shown));
    }
    return directory;
}

// The format is the target of a link, which unlike a file is never seen half written.
void require_our_format(int directory, const std::string& lab) {
    std::array<char, 32> found{};
    if (symlinkat(lab_format, directory, "format") == 0) return;
    if (errno != EEXIST || readlinkat(directory, "format", found.data(), found.size() - 1) < 0)
        throw_errno("record the format of lab " + lab);
    if (found.data() == std::string_view(lab_format)) return;
    throw diag::Failure(diag::config_invalid,
                        fmt::format("lab '{0}' has format {1}, and this SoftDPU uses {2}; choose "
                                    "another --lab, or run `softdpu reset --lab {0}`",
                                    lab, found.data(), lab_format));
}

struct flock whole_file_lock() {
    struct flock lock {};
    lock.l_type = F_WRLCK;
    return lock;
}

bool is_locked(int file) {
    struct flock lock = whole_file_lock();
    checked(fcntl(file, F_OFD_GETLK, &lock), "see who holds a file of the lab");
    return lock.l_type != F_UNLCK;
}

std::string file_name(const std::string& entry) {
    return entry.ends_with(member_suffix) ? entry : entry + std::string(claim_suffix);
}

std::optional<Holder> read_holder(int directory, const std::string& name) {
    const Fd file(openat(directory, name.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && errno != ENOENT) throw_errno("open the lab's " + name);
    Holder holder;
    if (!file || !is_locked(file.get())) return std::nullopt;
    if (checked(read(file.get(), &holder, sizeof holder), "read the lab's " + name) !=
        sizeof holder)
        return std::nullopt;
    return holder;
}

}  // namespace

Directory::Directory(const std::string& lab, Format format) {
    const std::string root = labs_root();
    path_ = root + "/" + lab;
    fd_ = open_private_directory(open_private_directory(AT_FDCWD, root, root).get(), lab, path_);
    if (format == Format::ours) require_our_format(fd_.get(), lab);
}

std::vector<Directory> Directory::find_all(const std::string& prefix) {
    const std::string root = labs_root();
    const Fd labs = open_private_directory(AT_FDCWD, root, root);
    std::vector<Directory> found;
    for (const std::string& name : list_directory(root)) {
        if (!name.starts_with(prefix)) continue;
        Fd lab(openat(labs.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        if (lab) found.push_back({fmt::format("{}/{}", root, name), std::move(lab)});
    }
    return found;
}

// Held for a few system calls, so that a sweep cannot remove a file that is being claimed. The
// kernel releases it if the holder dies.
Fd Directory::exclude_other_changes() const {
    Fd lock(checked(openat(fd_.get(), ".", O_RDONLY | O_CLOEXEC), "open " + path_));
    while (::flock(lock.get(), LOCK_EX) != 0) {
        if (errno != EINTR) throw_errno("lock " + path_);
    }
    return lock;
}

Directory::Claim::~Claim() {
    if (file_) unlinkat(directory_->fd_.get(), entry_.c_str(), 0);
}

std::optional<Directory::Claim> Directory::claim(const std::string& entry, uint64_t process,
                                                 uint8_t port_offset) const {
    const Fd exclusive = exclude_other_changes();
    const std::string name = file_name(entry);
    if (read_holder(fd_.get(), name)) return std::nullopt;
    unlinkat(fd_.get(), name.c_str(), 0);

    Fd file(checked(openat(fd_.get(), name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
                    "create a file in " + path_));
    const Holder holder{process, getpid(), port_offset};
    if (!write_all(file.get(), {reinterpret_cast<const char*>(&holder), sizeof holder}))
        throw_errno("write a file in " + path_);
    struct flock lock = whole_file_lock();
    checked(fcntl(file.get(), F_OFD_SETLK, &lock), "lock a file in " + path_);
    return Claim(*this, name, std::move(file));
}

std::optional<Holder> Directory::holder(const std::string& entry) const {
    return read_holder(fd_.get(), file_name(entry));
}

std::string Directory::member_entry(uint64_t process) {
    return fmt::format("{:016x}{}", process, member_suffix);
}

std::string Directory::socket_path(uint64_t process) const {
    return fmt::format("/proc/thread-self/fd/{}/{:016x}{}", fd_.get(), process, socket_suffix);
}

std::string Directory::flow_socket_path(uint64_t process) const {
    return fmt::format("/proc/thread-self/fd/{}/{:016x}{}", fd_.get(), process, flow_suffix);
}

std::vector<Holder> Directory::sweep() const {
    const Fd exclusive = exclude_other_changes();
    std::vector<Holder> members;
    for (const std::string& name :
         list_directory(fmt::format("/proc/thread-self/fd/{}", fd_.get()))) {
        const bool socket = name.ends_with(socket_suffix) || name.ends_with(flow_suffix);
        if (!socket && !name.ends_with(member_suffix) && !name.ends_with(claim_suffix)) continue;
        const auto holder = read_holder(
            fd_.get(),
            socket ? name.substr(0, name.rfind('.')) + std::string(member_suffix) : name);
        if (!holder) unlinkat(fd_.get(), name.c_str(), 0);
        if (holder && name.ends_with(member_suffix)) members.push_back(*holder);
    }
    return members;
}

bool Directory::has_listener() const {
    return std::ranges::any_of(list_directory(path_), [&](const std::string& name) {
        return name.ends_with(claim_suffix) && read_holder(fd_.get(), name);
    });
}

void Directory::remove() const {
    std::error_code ignored;  // A process that is dying may still be removing its own files.
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace softdpu::lab
