#include "device/link/link_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/limits.hpp"
#include "lab/settings.hpp"

namespace softdpu::device::link {
namespace {

/// The number is that of the layout.
constexpr const char* link_file_name = "/link-1";

struct flock lock_on(uint32_t byte, short type) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

}  // namespace

std::string port_name(PortId port) {
    if (port == Ends::unknown) return "an unknown port";
    return fmt::format("node {} port {}", port / ports_per_card, port % ports_per_card);
}

void Bell::wait(uint32_t seen, Duration limit) {
    sleeping_ = 1;
    futex_wait(rings_, seen, limit);
    sleeping_ = 0;
}

void Bell::ring() {
    ++rings_;
    if (sleeping_ != 0) futex_wake(rings_);
}

lab::Link SharedLink::read_settings() const {
    lab::Link result;
    for (size_t i = 0; i < settings.size(); ++i) {
        const lab::LinkKey& key = lab::link_keys[i];
        result.*key.field = std::clamp(settings[i].load(), key.least, key.most);
    }
    return result;
}

std::unique_ptr<LinkFile> LinkFile::find(const std::string& lab_path) {
    const std::string path = lab_path + link_file_name;
    Fd file(open(path.c_str(), O_RDWR | O_CLOEXEC));
    if (!file && errno == ENOENT) return nullptr;
    if (!file) throw_errno("open " + path);
    struct stat info {};
    checked(fstat(file.get(), &info), "examine " + path);
    if (static_cast<size_t>(info.st_size) < sizeof(SharedLink)) return nullptr;
    return std::make_unique<LinkFile>(path, std::move(file));
}

// Its blocks are allocated now, or a full disk would show as SIGBUS.
std::unique_ptr<LinkFile> LinkFile::create(const std::string& lab_path) {
    const std::string path = lab_path + link_file_name;
    require_file_size(sizeof(SharedLink), "create " + path);
    Fd file(checked(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), "create " + path));
    errno = posix_fallocate(file.get(), 0, sizeof(SharedLink));
    if (errno != 0) throw_errno("create " + path);
    return std::make_unique<LinkFile>(path, std::move(file));
}

// A mapping keeps its opening's locks, in a forked child too. So it has an opening of its own.
LinkFile::LinkFile(const std::string& path, Fd file) : file_(std::move(file)) {
    const Fd mapped(checked(open(path.c_str(), O_RDWR | O_CLOEXEC), "open " + path));
    memory_ = Mapping::shared(mapped.get(), 0, sizeof(SharedLink));
}

bool LinkFile::set_lock(uint32_t byte, short type) const {
    struct flock lock = lock_on(byte, type);
    return fcntl(file_.get(), F_OFD_SETLK, &lock) == 0;
}

bool LinkFile::try_lock(uint32_t byte) const {
    return set_lock(byte, F_WRLCK);
}

void LinkFile::unlock(uint32_t byte) const {
    set_lock(byte, F_UNLCK);
}

bool LinkFile::is_locked(uint32_t byte) const {
    struct flock lock = lock_on(byte, F_WRLCK);
    return fcntl(file_.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void LinkFile::keep() const {
    const std::optional<lab::Link>& own = lab::settings().topology.link;
    const bool is_first = !is_kept();
    if (own || is_first) {
        const lab::Link chosen = own.value_or(lab::Link{});
        for (size_t i = 0; i < lab::link_keys.size(); ++i)
            link().settings[i] = chosen.*lab::link_keys[i].field;
    }
    if (is_first) {
        link().now = 0;
        for (SharedCard& card : link().cards) {
            for (size_t port = 0; port < ports_per_card; ++port)
                card.bytes_sent[port] = card.bytes_received[port] = 0;
        }
        const auto has_ended = [](const SharedFlow& flow) {
            return flow.owner == 0 || flow.closed != 0;
        };
        if (std::ranges::all_of(link().flows, has_ended)) link().flows_begun = 0;
    }
    if (!set_lock(keepers, F_RDLCK)) throw_errno("lock the lab's link");
    link().announce_change();
}

}  // namespace softdpu::device::link
