// A function's configuration space, as a driver sees it through VFIO.
#pragma once

#include <span>

#include "lab/emulated_function.hpp"

namespace softdpu::vfio {

class ConfigSpace {
public:
    static constexpr size_t size = 4096;

    explicit ConfigSpace(const lab::EmulatedFunction& function);

    std::span<const std::byte, size> bytes() const { return bytes_; }

    /// Changes only the bits that a driver may. True if the write asks for an FLR.
    bool write(uint64_t offset, std::span<const std::byte> bytes);

    bool bus_master() const;
    void show_msix_enabled(bool enabled);

private:
    template <class T>
    void put(size_t offset, T value, T writable = 0);
    size_t add_capability(uint8_t id, size_t length);
    void add_bars(const lab::PciLayout& layout);
    void add_express();
    void add_virtio();
    void add_msix(const lab::PciLayout& layout, uint16_t vectors);

    std::array<std::byte, size> bytes_{};
    std::array<std::byte, size> writable_{};
    size_t last_link_;
    size_t free_ = 0x40;
    size_t express_ = 0;
    size_t msix_ = 0;
};

}  // namespace softdpu::vfio
