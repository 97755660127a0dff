#include "preload/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <map>
#include <mutex>

#include "base/fork.hpp"
#include "diag/finding.hpp"

namespace softdpu::preload {
namespace {

constexpr int max_descriptor = 1 << 20;

using Identity = std::pair<dev_t, ino_t>;

struct OpenFiles {
    std::recursive_mutex calls;
    std::mutex table;
    std::map<int, std::pair<Identity, std::shared_ptr<File>>> by_descriptor;
};

PerProcess<OpenFiles> open_files;
constinit std::array<bool, max_descriptor> ours{};  // Used through atomic_ref.

// Not by fstat, which a library may have taken over.
Identity identity_of(int fd) {
    struct statx info {};
    statx(fd, "", AT_EMPTY_PATH, STATX_INO, &info);
    return {dev_t{info.stx_dev_major} << 32 | info.stx_dev_minor, info.stx_ino};
}

}  // namespace

long adopt(int fd, std::shared_ptr<File> file) {
    if (fd < 0) return -errno;
    if (fd >= max_descriptor) {
        close(fd);
        return -EMFILE;
    }
    forget_file(fd);
    OpenFiles& files = open_files.get();
    const std::lock_guard lock(files.table);
    files.by_descriptor[fd] = {identity_of(fd), std::move(file)};
    std::atomic_ref(ours[static_cast<size_t>(fd)]).store(true);
    return fd;
}

bool may_be_ours(int fd) {
    return fd >= 0 && fd < max_descriptor &&
           std::atomic_ref(ours[static_cast<size_t>(fd)]).load(std::memory_order_relaxed);
}

// dup2 and close_range end a descriptor behind our back.
std::shared_ptr<File> find_file(int fd) {
    OpenFiles* files = may_be_ours(fd) ? open_files.find() : nullptr;
    if (files == nullptr) return nullptr;
    const std::lock_guard lock(files->table);
    const auto found = files->by_descriptor.find(fd);
    return found != files->by_descriptor.end() && found->second.first == identity_of(fd)
               ? found->second.second
               : nullptr;
}

std::shared_ptr<File> find_original(int fd) {
    OpenFiles* files = open_files.find();
    if (files == nullptr) return nullptr;
    const Identity identity = identity_of(fd);
    const std::lock_guard lock(files->table);
    for (const auto& entry : files->by_descriptor) {
        if (entry.second.first == identity) return entry.second.second;
    }
    return nullptr;
}

void forget_file(int fd) {
    std::atomic_ref(ours[static_cast<size_t>(fd)]).store(false);
    OpenFiles* files = open_files.find();
    if (files == nullptr) return;
    const std::lock_guard calls(files->calls);
    std::unique_lock table(files->table);
    const auto closed = files->by_descriptor.extract(fd);
    table.unlock();
}

long locked(const std::function<long()>& action) {
    try {
        const std::lock_guard lock(open_files.get().calls);
        return action();
    } catch (const diag::Failure& failure) {
        diag::report({failure.rule(), failure.what()});
    } catch (const std::exception& error) {
        diag::report({diag::system_failure, error.what()});
    }
    return -EIO;
}

}  // namespace softdpu::preload
