#include "base/os.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include <array>
#include <bitset>
#include <csignal>
#include <system_error>
#include <thread>

#include "base/fork.hpp"
#include "base/scope_exit.hpp"

namespace softdpu {
namespace {

/// Fixed in size, so that taking over a descriptor cannot fail and lose it.
struct OpenDescriptors {
    std::mutex mutex;
    std::bitset<size_t{1} << 20> owned;  ///< As many as Linux allows by default.
    size_t end = 0;
};

constinit OpenDescriptors open_descriptors;

void close_descriptors_in_child() {
    for (size_t fd = 0; fd < open_descriptors.end; ++fd) {
        if (open_descriptors.owned[fd]) close(static_cast<int>(fd));
        open_descriptors.owned[fd] = false;
    }
    open_descriptors.mutex.unlock();
}

void set_owned(int descriptor, bool owned) {
    const auto fd = static_cast<size_t>(descriptor);
    if (fd >= open_descriptors.owned.size()) return;
    open_descriptors.owned[fd] = owned;
    open_descriptors.end = std::max(open_descriptors.end, fd + 1);
}

// Registered early, so that its lock is taken after those of other fork handlers.
[[gnu::constructor(102)]] void watch_descriptors_across_fork() {
    pthread_atfork([] { open_descriptors.mutex.lock(); }, [] { open_descriptors.mutex.unlock(); },
                   close_descriptors_in_child);
}

}  // namespace

void throw_errno(std::string_view action) {
    const int error = errno;
    throw std::system_error(error, std::generic_category(), "cannot " + std::string(action));
}

Fd::Fd(int fd) : fd_(fd), epoch_(fork_epoch) {
    if (fd < 0) return;
    const std::lock_guard lock(open_descriptors.mutex);
    set_owned(fd, true);
}

Fd& Fd::operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    std::swap(epoch_, other.epoch_);
    return *this;
}

void Fd::reset() {
    const int fd = std::exchange(fd_, -1);
    if (fd < 0 || epoch_ != fork_epoch) return;
    const std::lock_guard lock(open_descriptors.mutex);
    set_owned(fd, false);
    close(fd);
}

Mapping::Mapping(void* data, size_t size) : data_(static_cast<std::byte*>(data)), size_(size) {
    if (data == MAP_FAILED) throw_errno("map memory");
}

Mapping Mapping::shared(int fd, uint64_t offset, size_t size) {
    Mapping mapping(
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, static_cast<off_t>(offset)),
        size);
    madvise(mapping.data_, size, MADV_DONTDUMP);  // A core dump would fill in every hole.
    return mapping;
}

Mapping Mapping::anonymous(size_t size) {
    return {mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                 -1, 0),
            size};
}

Mapping::~Mapping() {
    if (data_ != nullptr) munmap(data_, size_);
}

Fd make_memory_file(const char* name, uint64_t size) {
    Fd file(checked(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING), "create a memory file"));
    checked(ftruncate(file.get(), static_cast<off_t>(size)), "size a memory file");
    checked(fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW), "seal a memory file");
    return file;
}

Fd make_eventfd() {
    return Fd(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an eventfd"));
}

void signal_eventfd(int fd) {
    eventfd_write(fd, 1);
}

void drain_eventfd(int fd) {
    eventfd_t count = 0;
    eventfd_read(fd, &count);
}

void drain_pipe(int fd) {
    std::array<char, 512> bytes;
    while (read(fd, bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size())) {
    }
}

std::vector<std::string> list_directory(const std::string& path) {
    DIR* directory = opendir(path.c_str());
    if (directory == nullptr) throw_errno("list " + path);
    const ScopeExit release([&] { closedir(directory); });
    std::vector<std::string> names;
    for (;;) {
        errno = 0;
        const dirent* entry = readdir(directory);
        if (entry == nullptr && errno != 0) throw_errno("list " + path);
        if (entry == nullptr) return names;
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") names.emplace_back(name);
    }
}

std::string read_file(const std::string& path) {
    const Fd file(checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), "open " + path));
    std::string contents;
    std::array<char, 16384> chunk{};
    for (;;) {
        const ssize_t count = read(file.get(), chunk.data(), chunk.size());
        if (count == 0) return contents;
        if (count < 0 && errno != EINTR) throw_errno("read " + path);
        if (count > 0) contents.append(chunk.data(), static_cast<size_t>(count));
    }
}

bool write_all(int fd, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = write(fd, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
    }
    return true;
}

size_t page_size() {
    static const auto size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    return size;
}

uint64_t random_word() {
    uint64_t word = 0;
    while (getrandom(&word, sizeof word, 0) != sizeof word) {
        if (errno != EINTR) throw_errno("get random bytes");
    }
    return word;
}

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

void start_thread(const char* name, std::function<void()> body) {
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const ScopeExit restore([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
    std::thread([name, body = std::move(body)] {
        pthread_setname_np(pthread_self(), name);
        body();
    }).detach();
}

}  // namespace softdpu
