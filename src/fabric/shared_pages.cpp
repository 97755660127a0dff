#include "fabric/shared_pages.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <map>

#include "base/fork.hpp"
#include "base/scope_exit.hpp"
#include "base/text.hpp"
#include "fabric/device_thread.hpp"
#include "fabric/pin.hpp"
#include "lab/settings.hpp"

namespace softdpu::fabric {
namespace {

constexpr uint64_t extent_spacing = 1024 * GiB;

/// One line of /proc/self/maps.
struct Area {
    Range range;
    uint64_t offset = 0;
    int protection = 0;
    bool in_pages_file = false;
    bool shared = false;
    bool anonymous = false;

    bool moved() const { return in_pages_file && shared; }
    bool movable() const {
        return !shared && (anonymous || in_pages_file) && protection == (PROT_READ | PROT_WRITE);
    }
};

int pages_file() {
    return self().files().pages.get();
}

uint64_t number_in(std::string_view text, int base) {
    uint64_t value = 0;
    std::from_chars(text.begin(), text.end(), value, base);
    return value;
}

std::vector<Area> read_areas() {
    struct stat file {};
    checked(fstat(pages_file(), &file), "examine the pages file");
    std::vector<Area> areas;
    for (const std::string& line : split(read_file("/proc/self/maps"), "\n")) {
        // Views, because a large program has thousands of lines.
        std::string_view rest = line;
        std::array<std::string_view, 6> fields;
        for (std::string_view& field : fields) {
            rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
            field = rest.substr(0, rest.find(' '));
            rest.remove_prefix(field.size());
        }
        const auto [addresses, mode, offset, device, inode, name] = fields;
        const uint64_t begin = number_in(addresses, 16);
        const uint64_t end = number_in(addresses.substr(addresses.find('-') + 1), 16);
        areas.push_back({
            .range = {begin, end - begin},
            .offset = number_in(offset, 16),
            .protection = (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
                          (mode[2] == 'x' ? PROT_EXEC : 0),
            .in_pages_file = name == "/memfd:softdpu-pages" && number_in(inode, 10) == file.st_ino,
            .shared = mode[3] == 's',
            // Not [stack], which must keep growing, nor a file, from which pages would detach.
            .anonymous = name.empty() || name == "[heap]" || name.starts_with("[anon:"),
        });
    }
    return areas;
}

Range intersection(Range a, Range b) {
    const uint64_t begin = std::max(a.begin, b.begin);
    return {begin, std::max(begin, std::min(a.end(), b.end())) - begin};
}

// Writes by other threads are safe throughout: until the copy is made, both views show one page.
void make_private(const Area& area, int file) {
    void* address = pointer_to(area.range.begin);
    if (mmap(address, area.range.length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file,
             static_cast<off_t>(area.offset)) == MAP_FAILED) {
        return;
    }
    madvise(address, area.range.length, MADV_POPULATE_WRITE);
    mprotect(address, area.range.length, area.protection);
}

bool can_undo_moves() {
    static const bool supported = [] {
        const Mapping probe = Mapping::anonymous(page_size());
        // It came with Linux 5.14, and qemu-user reports success without doing it.
        unsigned char resident = 0;
        return madvise(probe.data(), probe.size(), MADV_POPULATE_WRITE) == 0 &&
               mincore(probe.data(), probe.size(), &resident) == 0 && (resident & 1) != 0;
    }();
    return supported;
}

bool program_has_one_thread() {
    return list_directory("/proc/self/task").size() == (device_thread_running() ? 2 : 1);
}

bool move_pages(Range range, uint64_t offset) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    std::atomic<uint32_t>& frozen = self().arena().header().frozen;
    frozen = 1;
    const ScopeExit thaw([&] {
        frozen = 0;
        pthread_sigmask(SIG_SETMASK, &before, nullptr);
    });
    if (!wait_until_unpinned([](uint64_t) { return true; }, Clock::now() + 50ms)) return false;

    for (uint64_t done = 0; done < range.length;) {
        // Not through libc: a sanitizer would object to reading its own padding in the range.
        const long count = syscall(SYS_pwrite64, pages_file(), range.begin + done,
                                   range.length - done, offset + done);
        if (count <= 0) return false;
        done += static_cast<uint64_t>(count);
    }
    return mmap(pointer_to(range.begin), range.length, PROT_READ | PROT_WRITE,
                MAP_SHARED | MAP_FIXED, pages_file(), static_cast<off_t>(offset)) != MAP_FAILED;
}

struct Extents {
    std::recursive_mutex mutex;
    std::map<uint64_t, std::weak_ptr<Extent>> by_offset;
    uint64_t next_offset = extent_spacing;

    // For the fork in progress.
    std::vector<Area> forked_areas;
    int forked_file = -1;
    std::array<int, 2> child_done{-1, -1};
};

PerProcess<Extents> extents;
constinit thread_local Extents* forking = nullptr;

// The child takes private copies before anything else runs in it, and the parent waits for that.
void after_fork(bool in_child) {
    Extents* state = std::exchange(forking, nullptr);
    if (state == nullptr) return;
    if (in_child) {
        for (const Area& area : state->forked_areas) make_private(area, state->forked_file);
    }
    if (auto& [reader, writer] = state->child_done; reader >= 0) {
        close(writer);
        for (char byte = 0; !in_child && read(reader, &byte, 1) < 0 && errno == EINTR;) {
        }
        close(std::exchange(reader, -1));
    }
    if (!in_child) state->mutex.unlock();
}

void before_fork() {
    forking = extents.find();
    if (forking == nullptr) return;
    forking->mutex.lock();
    forking->forked_areas.clear();
    if (forking->by_offset.empty()) return;
    forking->forked_areas = read_areas();
    std::erase_if(forking->forked_areas, [](const Area& area) { return !area.moved(); });
    forking->forked_file = pages_file();
    if (pipe2(forking->child_done.data(), O_CLOEXEC) != 0) forking->child_done = {-1, -1};
}

// Handlers that run before the fork go in reverse order of registration, and the others in order.
[[gnu::constructor(101)]] void unshare_first_after_fork() {
    pthread_atfork(
        nullptr, [] { after_fork(false); }, [] { after_fork(true); });
}

[[gnu::constructor]] void list_pages_before_descriptors_are_locked() {
    pthread_atfork(before_fork, nullptr, nullptr);
}

}  // namespace

class Extent {
public:
    explicit Extent(uint64_t offset) : offset_(offset) {}
    Extent(const Extent&) = delete;
    Extent& operator=(const Extent&) = delete;

    // The program may have freed, moved or resized the pages, so they are looked up afresh.
    ~Extent() {
        Extents& state = extents.get();
        const std::lock_guard lock(state.mutex);
        try {
            for (const Area& area : read_areas()) {
                if (area.moved() && align_down(area.offset, extent_spacing) == offset_) {
                    make_private(area, pages_file());
                }
            }
        } catch (const std::exception&) {
            return;  // They stay shared, which costs only memory: forks still copy them.
        }
        fallocate(pages_file(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  static_cast<off_t>(offset_), extent_spacing);
        state.by_offset.erase(offset_);
    }

private:
    uint64_t offset_;
};

SharedPages share_pages(Range range) {
    const uint64_t begin = align_up(range.begin, page_size());
    const uint64_t end = align_down(range.end(), page_size());
    if (end <= begin || !lab::settings().routes.shared || !can_undo_moves()) return {};
    const Range whole{begin, end - begin};

    Extents& state = extents.get();
    const std::lock_guard lock(state.mutex);
    Range run;  // The longest stretch of movable pages.
    Range current;
    for (const Area& area : read_areas()) {
        const Range part = intersection(area.range, whole);
        if (part.length == 0) continue;
        if (area.moved()) {
            auto extent = state.by_offset[align_down(area.offset, extent_spacing)].lock();
            if (extent) return {part, area.offset + (part.begin - area.range.begin), extent};
        }
        if (!area.movable()) continue;
        current =
            current.end() == part.begin ? Range{current.begin, current.length + part.length} : part;
        if (current.length > run.length) run = current;
    }
    if (run.length == 0 || run.length > extent_spacing / 2 ||
        state.next_offset >= pages_file_size || !program_has_one_thread()) {
        return {};
    }

    const uint64_t offset = std::exchange(state.next_offset, state.next_offset + extent_spacing);
    auto extent = std::make_shared<Extent>(offset);
    state.by_offset[offset] = extent;
    return move_pages(run, offset) ? SharedPages{run, offset, extent} : SharedPages{};
}

}  // namespace softdpu::fabric
