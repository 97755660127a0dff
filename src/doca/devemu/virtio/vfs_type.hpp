// The virtio-fs type that the card has built in, and the library's settings for it.
#pragma once

#include <doca_devemu_vfs.h>

#include "doca/devemu/type.hpp"
#include "doca/devemu/virtio/facet.hpp"
#include "lab/virtio_function.hpp"

namespace softdpu::doca {

class VfsType {
public:
    using CType = doca_devemu_vfs_type;

    /// Each managing device has one, which lasts as long as the process.
    static VfsType& of(const Dev& manager);
    explicit VfsType(const Dev& manager);

    const lab::VirtioOffer defaults{};
    const device::Domains manager_bit;
    PciType pci;
    Facet<VfsType, doca_devemu_virtio_type> as_virtio{*this};
    Handle<CType> handle{this};
};

struct VfsSettings {
    /// What doca_devemu_vfs_init was given, or the defaults.
    static VfsSettings current();
    void install() const;
    static void uninstall();

    uint32_t request_data_size = 0;
    uint32_t fuse_request_data_size = 0;
    uint32_t notification_data_size = 0;
    device::Domains devices = 0;  ///< Those that will do DMA. Any, if none is named.
};

struct VfsConfig {
    using CType = doca_devemu_vfs_cfg;

    VfsSettings settings;
    Handle<CType> handle{this};
};

}  // namespace softdpu::doca
