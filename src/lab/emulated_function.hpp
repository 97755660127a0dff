// Emulated PCI functions and their types. Each is a file of the lab, so it outlasts its maker.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/os.hpp"
#include "lab/directory.hpp"
#include "lab/pci_layout.hpp"
#include "lab/topology.hpp"

namespace softdpu::lab {

enum class Hotplug : uint32_t { off, unplugging, plugging, on };

/// What the function's controller, on the DPU, and its driver, on the host, share.
struct FunctionState {
    static constexpr size_t doorbell_count = PciLayout::max_regions * PciLayout::max_doorbells;

    uint64_t format;
    uint32_t serial;
    PciLayout layout;
    PciIdentity identity;
    RegisterDefaults defaults;
    std::atomic<Hotplug> hotplug;
    std::atomic<uint32_t> removed;

    // Process identities; 0 for nobody. A killed process leaves its own behind.
    std::atomic<uint64_t> controller;
    std::atomic<uint64_t> driver;

    std::atomic<uint32_t> resets_asked;
    std::atomic<uint32_t> resets_done;  ///< A futex.
    std::atomic<uint64_t> dma_key;      ///< The driver's IOMMU; 0 unless it enabled bus mastering.

    // Interrupts. Each eventfd is a descriptor of the driver, plus one.
    std::atomic<uint32_t> vector_generation;
    std::array<std::atomic<int32_t>, PciLayout::max_vectors> vector_eventfds;
    std::array<std::atomic<uint8_t>, PciLayout::max_vectors> vectors_to_relay;

    // The driver's stores that the controller has yet to see.
    alignas(64) std::atomic<uint32_t> wake_wanted;
    std::atomic<uint32_t> regions_written;
    std::atomic<uint64_t> words_rung;
    std::array<std::atomic<uint64_t>, doorbell_count / 64> rung;
    std::array<std::atomic<uint32_t>, doorbell_count> doorbells;

    /// Stores a doorbell's value and marks it rung. Safe in a signal handler.
    void ring(size_t doorbell, uint32_t value) {
        doorbells[doorbell] = value;
        rung[doorbell / 64] |= uint64_t{1} << doorbell % 64;
        words_rung |= uint64_t{1} << doorbell / 64;
    }
};

class EmulatedFunction {
public:
    static constexpr unsigned max_per_node = 32;
    static constexpr unsigned first_vfio_group = 9000;

    /// Null if the node has as many as it can.
    static std::shared_ptr<EmulatedFunction> create(const PciLayout& layout,
                                                    const RegisterDefaults& defaults);
    static std::vector<std::shared_ptr<EmulatedFunction>> list();
    EmulatedFunction(std::string path, unsigned slot, Fd file);
    void remove();

    FunctionState& state() const { return *reinterpret_cast<FunctionState*>(memory_.data()); }
    const PciLayout& layout() const { return layout_; }
    unsigned slot() const { return slot_; }
    PciAddress host_address() const { return {.bus = static_cast<uint8_t>(0xd0 + slot_)}; }
    unsigned vfio_group() const { return first_vfio_group + slot_; }
    std::string vuid() const;
    bool plugged() const { return state().hotplug == Hotplug::on; }

    /// The bytes that the host reads from a BAR, and where they lie in `file`.
    std::byte* bar(size_t index) const { return memory_.data() + bar_offset(layout_, index); }
    static uint64_t bar_offset(const PciLayout& layout, size_t index);
    const Fd& file() const { return file_; }
    void reset_registers() const;

    /// There may be many observers, but one controller and one driver. A role lasts as long as its
    /// descriptor, which is empty if the role is taken.
    enum class Role { observer, controller, driver };
    Fd take(Role role) const;
    bool taken(Role role) const;

    /// A pipe that is readable once the other party has written to it, to wake whoever has `role`.
    Fd open_bell(Role role) const;

    /// A directory of files that describe the function, as sysfs would.
    std::string sysfs_path() const { return path_ + "/sysfs"; }

private:
    std::string path_;
    unsigned slot_;
    Fd file_;
    Mapping memory_;
    PciLayout layout_;  ///< A checked copy.
};

/// A started type. Its name is taken for as long as it is started anywhere or has a function.
class RegisteredType {
public:
    /// Null if the name is taken by a different layout.
    static std::unique_ptr<RegisteredType> open(const PciLayout& layout);
    RegisteredType(Fd lock, Mapping memory) : lock_(std::move(lock)), memory_(std::move(memory)) {}
    RegisterDefaults& defaults() const;

private:
    Fd lock_;
    Mapping memory_;
};

/// A static function is one that the configuration declares. The host has it from the start, and it
/// cannot be unplugged. The first to list the lab's functions makes it.
bool is_static(const EmulatedFunction& function);

}  // namespace softdpu::lab
