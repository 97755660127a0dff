#include "vfio/config_space.hpp"

#include <linux/pci_regs.h>

#include <cstring>

#include "lab/virtio_function.hpp"

namespace softdpu::vfio {

template <class T>
void ConfigSpace::put(size_t offset, T value, T writable) {
    std::memcpy(&bytes_.at(offset), &value, sizeof value);
    std::memcpy(&writable_.at(offset), &writable, sizeof writable);
}

ConfigSpace::ConfigSpace(const lab::EmulatedFunction& function) : last_link_(PCI_CAPABILITY_LIST) {
    const lab::PciIdentity identity = function.state().identity;
    put(PCI_VENDOR_ID, identity.vendor);
    put(PCI_DEVICE_ID, identity.device);
    put<uint16_t>(PCI_COMMAND, 0,
                  PCI_COMMAND_IO | PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY |
                      PCI_COMMAND_SERR | PCI_COMMAND_INTX_DISABLE);
    put<uint16_t>(PCI_STATUS, PCI_STATUS_CAP_LIST);
    put(PCI_CLASS_REVISION, identity.class_code << 8 | identity.revision);
    put<uint8_t>(PCI_CACHE_LINE_SIZE, 0, 0xff);
    put(PCI_SUBSYSTEM_VENDOR_ID, identity.subsystem_vendor);
    put(PCI_SUBSYSTEM_ID, identity.subsystem);
    put<uint8_t>(PCI_INTERRUPT_LINE, 0, 0xff);
    add_bars(function.layout());
    if (identity.vectors != 0) add_msix(function.layout(), identity.vectors);
    add_express();

    const size_t power = add_capability(PCI_CAP_ID_PM, PCI_PM_SIZEOF);
    put<uint16_t>(power + PCI_PM_PMC, 3);  // The version.
    put<uint16_t>(power + PCI_PM_CTRL, PCI_PM_CTRL_NO_SOFT_RESET, PCI_PM_CTRL_STATE_MASK);
    if (lab::VirtioRegisters::of(function) != nullptr) add_virtio();
}

size_t ConfigSpace::add_capability(uint8_t id, size_t length) {
    const size_t start = std::exchange(free_, free_ + align_up(length, 4));
    put(std::exchange(last_link_, start + PCI_CAP_LIST_NEXT), static_cast<uint8_t>(start));
    put(start, id);
    return start;
}

// A driver learns a BAR's size from the address bits that it cannot set.
void ConfigSpace::add_bars(const lab::PciLayout& layout) {
    for (size_t i = 0; i < layout.bars.size(); ++i) {
        const lab::Bar& bar = layout.bars[i];
        if (bar.size() == 0) continue;
        const uint32_t type = (bar.io ? PCI_BASE_ADDRESS_SPACE_IO : 0U) |
                              (bar.wide ? PCI_BASE_ADDRESS_MEM_TYPE_64 : 0U) |
                              (bar.prefetchable ? PCI_BASE_ADDRESS_MEM_PREFETCH : 0U);
        put(PCI_BASE_ADDRESS_0 + 4 * i, type, static_cast<uint32_t>(~(bar.size() - 1) & ~3U));
        if (bar.wide) put<uint32_t>(PCI_BASE_ADDRESS_0 + 4 * (i + 1), 0, UINT32_MAX);
    }
}

void ConfigSpace::add_msix(const lab::PciLayout& layout, uint16_t vectors) {
    msix_ = add_capability(PCI_CAP_ID_MSIX, PCI_CAP_MSIX_SIZEOF);
    put(msix_ + PCI_MSIX_FLAGS, static_cast<uint16_t>(vectors - 1));
    for (const lab::BarRegion& region : layout.regions()) {
        const auto place = static_cast<uint32_t>(region.start | region.bar);
        if (region.kind == lab::BarRegion::Kind::msix_table) put(msix_ + PCI_MSIX_TABLE, place);
        if (region.kind == lab::BarRegion::Kind::msix_pending) put(msix_ + PCI_MSIX_PBA, place);
    }
}

// An endpoint of version 2, on one lane of the first generation.
void ConfigSpace::add_express() {
    express_ = add_capability(PCI_CAP_ID_EXP, 0x3c);
    put<uint16_t>(express_ + PCI_EXP_FLAGS, 2 | PCI_EXP_TYPE_ENDPOINT << 4);
    put<uint32_t>(express_ + PCI_EXP_DEVCAP, PCI_EXP_DEVCAP_FLR | PCI_EXP_DEVCAP_RBER);
    put<uint16_t>(express_ + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_READRQ_512B,
                  PCI_EXP_DEVCTL_BCR_FLR - 1);
    put<uint32_t>(express_ + PCI_EXP_LNKCAP, PCI_EXP_LNKCAP_SLS_2_5GB | 1 << 4);
    put<uint16_t>(express_ + PCI_EXP_LNKSTA, PCI_EXP_LNKSTA_CLS_2_5GB | PCI_EXP_LNKSTA_NLW_X1);
}

void ConfigSpace::add_virtio() {
    using Registers = lab::VirtioRegisters;
    const auto add = [&](uint8_t type, Range place, uint8_t length = sizeof(virtio_pci_cap)) {
        const size_t start = add_capability(PCI_CAP_ID_VNDR, length);
        put(start + VIRTIO_PCI_CAP_LEN, length);
        put(start + VIRTIO_PCI_CAP_CFG_TYPE, type);
        put(start + VIRTIO_PCI_CAP_BAR, Registers::bar);
        put(start + VIRTIO_PCI_CAP_OFFSET, static_cast<uint32_t>(place.begin));
        put(start + VIRTIO_PCI_CAP_LENGTH, static_cast<uint32_t>(place.length));
        return start;
    };
    add(VIRTIO_PCI_CAP_COMMON_CFG, Registers::common_place());
    add(VIRTIO_PCI_CAP_ISR_CFG, Registers::isr_place());
    add(VIRTIO_PCI_CAP_DEVICE_CFG, Registers::device_place());
    const size_t notify =
        add(VIRTIO_PCI_CAP_NOTIFY_CFG, Registers::doorbells, sizeof(virtio_pci_notify_cap));
    put(notify + VIRTIO_PCI_NOTIFY_CAP_MULT, Registers::doorbell_stride);
}

bool ConfigSpace::write(uint64_t offset, std::span<const std::byte> bytes) {
    constexpr std::byte flr_bit{PCI_EXP_DEVCTL_BCR_FLR >> 8};
    bool reset = false;
    for (const std::byte byte : bytes) {
        const std::byte writable = writable_.at(offset);
        bytes_[offset] = (bytes_[offset] & ~writable) | (byte & writable);
        if (offset++ == express_ + PCI_EXP_DEVCTL + 1) reset = (byte & flr_bit) == flr_bit;
    }
    return reset;
}

bool ConfigSpace::bus_master() const {
    return (std::to_integer<unsigned>(bytes_[PCI_COMMAND]) & PCI_COMMAND_MASTER) != 0;
}

void ConfigSpace::show_msix_enabled(bool enabled) {
    constexpr std::byte bit{PCI_MSIX_FLAGS_ENABLE >> 8};
    std::byte& flags = bytes_[msix_ + PCI_MSIX_FLAGS + 1];
    if (msix_ != 0) flags = enabled ? flags | bit : flags & ~bit;
}

}  // namespace softdpu::vfio
