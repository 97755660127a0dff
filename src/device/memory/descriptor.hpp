// The bytes that programs pass between processes to share memory, events and connections.
#pragma once

#include <span>

#include "device/memory/keys.hpp"

namespace softdpu::device {

struct Descriptor {
    enum class Kind : uint16_t {
        pci_memory = 1,
        rdma_memory,
        pci_event,
        net_event,
        reliable_connection,
        dynamic_connection,
    };
    static constexpr size_t size = 64;
    using Bytes = std::array<std::byte, size>;

    /// Throws a `descriptor-invalid` Failure that says what is wrong with `bytes`.
    static Descriptor decode(std::span<const std::byte> bytes);
    Bytes encode() const;

    Kind kind = Kind::pci_memory;
    uint8_t node = 0;
    uint8_t port_offset = 0;  ///< Where other machines reach the exporter; 0 if they do not.
    uint16_t rights = 0;
    uint16_t domains = UINT16_MAX;  ///< The exporter's, in which `key` counts.
    uint64_t lab = 0;               ///< A hash of its name.
    uint64_t process = 0;
    RemoteKey key = 0;
    Range range;
};

const char* to_string(Descriptor::Kind kind);

/// Makes this process reachable and describes `memory_key`, granting no more than `rights`.
Descriptor::Bytes export_key(const MemoryKey& memory_key, Descriptor::Kind kind, uint32_t rights,
                             Domains domains = all_domains);

struct Import {
    Descriptor descriptor;
    std::shared_ptr<fabric::Peer> owner;
};

/// Decodes a descriptor of one of the `expected` kinds and attaches to its exporter.
Import open_descriptor(const void* bytes, size_t length,
                       std::initializer_list<Descriptor::Kind> expected);

/// A key of this process for imported memory. A key that the exporter does not know is found out
/// on first use, as on the card.
std::unique_ptr<MemoryKey> register_import(const Import& import, diag::Subject subject,
                                           Domains domains = all_domains);

}  // namespace softdpu::device
