#include "lab/emulated_function.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/limits.hpp"
#include "diag/finding.hpp"
#include "lab/settings.hpp"
#include "lab/virtio_function.hpp"

namespace softdpu::lab {
namespace {

constexpr uint64_t function_format = 0x01'49435055504453;  // "SDPUPCI", version 1.
constexpr uint64_t bar_alignment = 64 * KiB;

struct TypeFile {
    PciLayout layout;
    RegisterDefaults defaults;
};

std::string function_path(const Directory& directory, unsigned slot) {
    return fmt::format("{}/pci-{}-{}", directory.path(), settings().node, slot);
}

Fd open_for_update(const std::string& path, int flags = 0) {
    return Fd(checked(open(path.c_str(), O_RDWR | O_CLOEXEC | flags, 0600), "open " + path));
}

// Space is claimed first, because a store to a hole in a full file system raises SIGBUS.
void reserve_bytes(const Fd& file, Range range) {
    require_file_size(range.end(), "make a file in the lab");
    errno = posix_fallocate(file.get(), static_cast<off_t>(range.begin),
                            static_cast<off_t>(range.length));
    if (errno != 0) throw_errno("make room in the lab's directory");
}

struct flock byte_lock(short type, off_t byte) {
    struct flock lock {};
    lock.l_type = type;
    lock.l_start = byte;
    lock.l_len = 1;
    return lock;
}

bool byte_locked(const Fd& file, off_t byte) {
    struct flock lock = byte_lock(F_WRLCK, byte);
    return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// A descriptor of its own, because a forked child's mappings would keep the lock of a mapped one.
Fd lock_byte(const std::string& path, short type, off_t byte) {
    Fd file = open_for_update(path);
    struct flock lock = byte_lock(type, byte);
    if (fcntl(file.get(), F_OFD_SETLK, &lock) != 0) file.reset();
    return file;
}

/// The caller excludes other changes.
std::shared_ptr<EmulatedFunction> add_function(const Directory& directory, const PciLayout& layout,
                                               const RegisterDefaults& defaults,
                                               bool plugged_for_good) {
    for (unsigned slot = 0; slot < EmulatedFunction::max_per_node; ++slot) {
        const std::string path = function_path(directory, slot);
        if (std::filesystem::exists(path + "/state")) continue;
        std::filesystem::remove_all(path);
        std::filesystem::create_directory(path);
        if (plugged_for_good) open_for_update(path + "/static", O_CREAT).reset();
        Fd file = open_for_update(path + "/draft", O_CREAT);
        resize_file(file, EmulatedFunction::bar_offset(layout, layout.bars.size()), "size " + path);
        reserve_bytes(file, {0, sizeof(FunctionState)});
        for (const BarRegion& region : layout.regions())
            reserve_bytes(file, {EmulatedFunction::bar_offset(layout, region.bar) + region.start,
                                 region.size});
        const Mapping memory = Mapping::shared(file.get(), 0, sizeof(FunctionState));
        new (memory.data()) FunctionState{
            function_format, static_cast<uint32_t>(random_word()),         layout, layout.identity,
            defaults,        plugged_for_good ? Hotplug::on : Hotplug::off};
        auto function = std::make_shared<EmulatedFunction>(path, slot, std::move(file));
        function->reset_registers();
        std::filesystem::rename(path + "/draft", path + "/state");
        return function;
    }
    return nullptr;
}

using Functions = std::vector<std::shared_ptr<EmulatedFunction>>;

Functions functions_in(const Directory& directory) {
    Functions functions;
    for (unsigned slot = 0; slot < EmulatedFunction::max_per_node; ++slot) {
        const std::string path = function_path(directory, slot);
        Fd file(open((path + "/state").c_str(), O_RDWR | O_CLOEXEC));
        if (!file && errno != ENOENT) throw_errno("open " + path);
        if (file)
            functions.push_back(std::make_shared<EmulatedFunction>(path, slot, std::move(file)));
    }
    return functions;
}

}  // namespace

uint64_t EmulatedFunction::bar_offset(const PciLayout& layout, size_t index) {
    uint64_t offset = align_up(sizeof(FunctionState), bar_alignment);
    for (size_t i = 0; i < index; ++i) offset += align_up(layout.bars[i].size(), bar_alignment);
    return offset;
}

std::shared_ptr<EmulatedFunction> EmulatedFunction::create(const PciLayout& layout,
                                                           const RegisterDefaults& defaults) {
    list();  // Static functions take the first addresses.
    const Directory directory(settings().lab);
    const Fd exclusive = directory.exclude_other_changes();
    return add_function(directory, layout, defaults, false);
}

std::vector<std::shared_ptr<EmulatedFunction>> EmulatedFunction::list() {
    const Directory directory(settings().lab);
    const auto missing = [](const Functions& functions) {
        return settings().topology.virtio_fs_functions -
               std::ranges::count_if(functions, [](const auto& one) { return is_static(*one); });
    };
    Functions functions = functions_in(directory);
    if (settings().topology.virtio_fs_functions == 0 || missing(functions) <= 0) return functions;

    const Fd exclusive = directory.exclude_other_changes();
    const auto defaults = std::make_unique<RegisterDefaults>();
    VirtioRegisters::make_defaults(*defaults, {});
    for (auto count = missing(functions_in(directory)); count > 0; --count)
        add_function(directory, VirtioRegisters::layout(), *defaults, true);
    return functions_in(directory);
}

bool is_static(const EmulatedFunction& function) {
    return std::filesystem::exists(function_path(Directory(settings().lab), function.slot()) +
                                   "/static");
}

EmulatedFunction::EmulatedFunction(std::string path, unsigned slot, Fd file)
    : path_(std::move(path)), slot_(slot), file_(std::move(file)) {
    const auto size =
        static_cast<uint64_t>(checked(lseek(file_.get(), 0, SEEK_END), "measure " + path_));
    if (size >= sizeof(FunctionState)) {
        memory_ = Mapping::shared(file_.get(), 0, size);
        layout_ = state().layout;
        if (state().format == function_format && layout_.fault().empty() &&
            size == bar_offset(layout_, layout_.bars.size()))
            return;
    }
    throw diag::Failure(
        diag::config_invalid,
        fmt::format("{} is damaged or from another release; run `softdpu reset`", path_));
}

void EmulatedFunction::remove() {
    const Fd exclusive = Directory(settings().lab).exclude_other_changes();
    if (state().removed.exchange(1) == 0) std::filesystem::remove_all(path_);
}

std::string EmulatedFunction::vuid() const {
    return fmt::format("SOFTDPU{:03}E{:08X}", settings().node, state().serial);
}

void EmulatedFunction::reset_registers() const {
    for (size_t i = 0; i < layout_.region_count; ++i) {
        const BarRegion& region = layout_.slots[i];
        if (region.kind != BarRegion::Kind::stateful) continue;
        std::copy_n(state().defaults[i].begin(), region.size, bar(region.bar) + region.start);
    }
    for (std::atomic<uint32_t>& value : state().doorbells)
        value.store(0, std::memory_order_relaxed);
}

Fd EmulatedFunction::take(Role role) const {
    return lock_byte(path_ + "/state", role == Role::observer ? F_RDLCK : F_WRLCK,
                     static_cast<off_t>(role));
}

bool EmulatedFunction::taken(Role role) const {
    return byte_locked(file_, static_cast<off_t>(role));
}

Fd EmulatedFunction::open_bell(Role role) const {
    const std::string path = path_ + (role == Role::driver ? "/driver-bell" : "/controller-bell");
    if (mkfifo(path.c_str(), 0600) != 0 && errno != EEXIST) throw_errno("create " + path);
    return open_for_update(path, O_NONBLOCK);
}

std::unique_ptr<RegisteredType> RegisteredType::open(const PciLayout& layout) {
    const Directory directory(settings().lab);
    const Fd exclusive = directory.exclude_other_changes();
    const std::string path = fmt::format("{}/pci-type-{}-{:016x}", directory.path(),
                                         settings().node, hash(layout.type_name.data()));
    const Fd file = open_for_update(path, O_CREAT);
    reserve_bytes(file, {0, sizeof(TypeFile)});
    Mapping memory = Mapping::shared(file.get(), 0, sizeof(TypeFile));
    const Functions functions = functions_in(directory);
    const bool in_use = byte_locked(file, 0) ||
                        std::any_of(functions.begin(), functions.end(), [&](const auto& function) {
                            return function->layout().type_name == layout.type_name;
                        });
    // A static function is there before its type has ever been started.
    const bool blank =
        reinterpret_cast<const TypeFile*>(memory.data())->layout.type_name[0] == '\0';
    if (!in_use || blank) new (memory.data()) TypeFile{layout, {}};
    if (reinterpret_cast<const TypeFile*>(memory.data())->layout != layout) return nullptr;
    return std::make_unique<RegisteredType>(lock_byte(path, F_RDLCK, 0), std::move(memory));
}

RegisterDefaults& RegisteredType::defaults() const {
    return reinterpret_cast<TypeFile*>(memory_.data())->defaults;
}

}  // namespace softdpu::lab
