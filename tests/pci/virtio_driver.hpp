// Just enough of a virtio driver to put anything in a queue.
#pragma once

#include <linux/fuse.h>
#include <linux/pci_regs.h>
#include <linux/virtio_config.h>
#include <linux/virtio_pci.h>

#include "pci/host.hpp"

namespace softdpu::test {

template <class T>
std::string bytes_of(const T& value) {
    return as_text(&value, sizeof value);
}

template <class T>
T structure_of(const std::string& bytes) {
    T value{};
    std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
    return value;
}

inline std::string fuse_request(uint32_t opcode, uint64_t node, const std::string& body = "") {
    const auto length = static_cast<uint32_t>(sizeof(fuse_in_header) + body.size());
    return bytes_of(fuse_in_header{length, opcode, 77, node}) + body;
}

class VirtioDriver {
public:
    static constexpr uint16_t ring_size = 8, queues = 2;
    static constexpr uint64_t bus = 0x40000000, page = 4096, data = bus + queues * page;
    static constexpr uint64_t indirect = 1 << 28, version_1 = uint64_t{1} << 32;
    enum Flags : uint16_t { has_next = 1, writable = 2, is_table = 4 };

    struct Descriptor {
        uint64_t address;
        uint32_t length;
        uint16_t flags;
        uint16_t next;
    };

    struct alignas(page) Ring {
        std::array<Descriptor, ring_size> descriptors;
        uint16_t available_flags;
        std::atomic<uint16_t> available_index;
        std::array<uint16_t, ring_size> available;
        alignas(4) uint16_t used_flags;
        std::atomic<uint16_t> used_index;
        std::array<std::pair<uint32_t, uint32_t>, ring_size> used;
    };

    struct Memory {
        std::array<Ring, queues> rings;
        std::array<char, ring_size * page> data;
    };

    VirtioDriver() {
        host.map(memory.get(), bus, sizeof *memory);
        for (const uint32_t at : host.capabilities(PCI_CAP_ID_VNDR)) {
            places[host.config(at) >> 24] = host.config(at + VIRTIO_PCI_CAP_OFFSET);
            if (host.config(at) >> 24 == VIRTIO_PCI_CAP_NOTIFY_CFG)
                notify_stride_ = host.config(at + VIRTIO_PCI_NOTIFY_CAP_MULT);
        }
    }

    volatile virtio_pci_common_cfg& common() const {
        return host.at<virtio_pci_common_cfg>(places.at(VIRTIO_PCI_CAP_COMMON_CFG));
    }
    uint8_t status() const { return common().device_status; }
    bool needs_reset() const { return (status() & VIRTIO_CONFIG_S_NEEDS_RESET) != 0; }

    /// Sets up the queues, each with the vector after its number. `spoil` sees the second selected.
    void start(uint64_t features = version_1 | indirect,
               const std::function<void(VirtioDriver&)>& spoil = {}) {
        std::memset(static_cast<void*>(memory.get()), 0, sizeof *memory);
        common().device_status = 3;
        for (uint32_t half = 0; half < 2; ++half) {
            common().guest_feature_select = half;
            common().guest_feature = static_cast<uint32_t>(features >> 32 * half);
        }
        common().device_status = 11;
        common().msix_config = 0;
        for (uint16_t queue = 0; queue < queues; ++queue) {
            const auto ring = static_cast<uint32_t>(bus + queue * page);
            common().queue_select = queue;
            common().queue_size = ring_size;
            common().queue_msix_vector = queue + 1;
            common().queue_desc_lo = ring;
            common().queue_avail_lo = ring + offsetof(Ring, available_flags);
            common().queue_used_lo = ring + offsetof(Ring, used_flags);
            if (spoil && queue == 1) spoil(*this);
            common().queue_enable = 1;
        }
        common().device_status = 15;
    }

    Ring& ring(uint16_t queue = 1) const { return memory->rings.at(queue); }
    char* bytes(uint64_t address) const { return &memory->data.at(address - data); }

    void offer(uint16_t head, uint16_t queue = 1) const {
        ring(queue).available.at(ring(queue).available_index % ring_size) = head;
        ++ring(queue).available_index;
        notify(queue);
    }

    void notify(uint16_t queue = 1) const {
        host.at<uint16_t>(places.at(VIRTIO_PCI_CAP_NOTIFY_CFG) + queue * notify_stride_) = queue;
    }

    /// Offers two descriptors from `head` on, over the pages of those numbers.
    void send(const std::string& request, uint32_t room, uint16_t head = 0,
              uint16_t queue = 1) const {
        const uint64_t address = data + head * page;
        request.copy(bytes(address), request.size());
        const auto next = static_cast<uint16_t>(head + 1);
        ring(queue).descriptors.at(head) = {address, static_cast<uint32_t>(request.size()),
                                            has_next, next};
        ring(queue).descriptors.at(next) = {address + page, room, writable};
        offer(head, queue);
    }

    bool all_used(uint16_t queue = 1) const {
        return ring(queue).used_index == ring(queue).available_index;
    }

    /// What was written for the latest chain of `send` to be used.
    std::string reply(uint16_t queue = 1) const {
        const auto [head, length] = ring(queue).used.at((ring(queue).used_index - 1U) % ring_size);
        return {bytes(data + (head + 1) * page), length};
    }

    const std::unique_ptr<Memory> memory = std::make_unique<Memory>();
    Host host;
    std::map<uint32_t, uint32_t> places;  ///< In the BAR, by type of capability.

private:
    uint32_t notify_stride_ = 0;
};

}  // namespace softdpu::test
