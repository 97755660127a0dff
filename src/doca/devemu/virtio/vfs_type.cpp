#include "doca/devemu/virtio/vfs_type.hpp"

#include <map>

#include "base/fork.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {
namespace {

struct VfsLibrary {
    std::mutex mutex;
    std::map<device::Domains, VfsType> types;
    std::optional<VfsSettings> settings;
};

PerProcess<VfsLibrary> vfs_library;

}  // namespace

VfsType& VfsType::of(const Dev& manager) {
    VfsLibrary& library = vfs_library.get();
    const std::lock_guard lock(library.mutex);
    VfsType& type =
        library.types.try_emplace(device_bit(manager.function()), manager).first->second;
    type.pci.dev = manager.handle.get();  // The program may have closed the earlier one.
    return type;
}

VfsType::VfsType(const Dev& manager)
    : manager_bit(device_bit(manager.function())), pci(lab::VirtioRegisters::layout(), manager) {
    lab::VirtioRegisters::make_defaults(pci.defaults(), defaults);
}

VfsSettings VfsSettings::current() {
    VfsLibrary& library = vfs_library.get();
    const std::lock_guard lock(library.mutex);
    return library.settings.value_or(VfsSettings{});
}

void VfsSettings::install() const {
    VfsLibrary& library = vfs_library.get();
    const std::lock_guard lock(library.mutex);
    if (library.settings) refuse_state({}, "doca_devemu_vfs_init has been called already");
    library.settings = *this;
}

void VfsSettings::uninstall() {
    VfsLibrary& library = vfs_library.get();
    const std::lock_guard lock(library.mutex);
    if (!library.settings) refuse_state({}, "doca_devemu_vfs_init has not been called");
    library.settings.reset();
}

}  // namespace softdpu::doca
