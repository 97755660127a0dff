// The card as libibverbs sees it: a device with one RoCE port for each function of this side.
#pragma once

#include <sys/types.h>

#include "device/transport/rdma_service.hpp"

namespace softdpu::verbs {

/// For each process. Queues, regions and windows must fit its table of keys together.
namespace limit {
inline constexpr uint32_t domains = 32768;
inline constexpr uint32_t regions = 32768;
inline constexpr uint32_t windows = 8192;
inline constexpr uint32_t queue_pairs = 8192;
inline constexpr uint32_t shared_receive_queues = 4096;
inline constexpr uint32_t completion_queues = 16384;
inline constexpr uint32_t address_handles = 131072;
inline constexpr uint32_t doorbell_pages = 8192;
inline constexpr uint32_t user_memories = 16000;

inline constexpr uint32_t queue_entries = 32768;
inline constexpr uint32_t completions = 1U << 22;
inline constexpr uint32_t segments = 30;
inline constexpr uint32_t receive_bytes = 512;  ///< Of a receive's list of segments.
inline constexpr uint32_t reads_in_flight = 16;
inline constexpr uint32_t completion_vectors = 8;
inline constexpr uint32_t datagram_bytes = 4096;  ///< The port's MTU.
}  // namespace limit

inline constexpr uint16_t pci_vendor = 0x15b3;
/// That of the card which --card chose, or else a ConnectX-7's, which more programs know.
uint16_t pci_device();

const std::vector<lab::Function>& devices();
/// Big-endian.
uint64_t node_guid(const lab::Function& function);
dev_t device_number(const lab::Function& function);
dev_t connection_manager_number();

/// An IPv4 address as such, and any other as IPv6.
std::string address_text(const device::IpAddress& address);

}  // namespace softdpu::verbs
