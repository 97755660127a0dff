// Changes of a packet's shape: NAT64, and the headers and trailers of ESP and PSP. Each gives false
// if the frame lacks what it needs, or would grow too long. Encryption is a step of its own.
#pragma once

#include "net/pipeline/frame.hpp"

namespace softdpu::net {

/// To or from the prefix 64:ff9b::/96. A packet of the other family stays as it is.
bool translate_to_ip6(Frame& frame);
bool translate_to_ip4(Frame& frame);

inline constexpr uint32_t esp_header_bytes = 16;  ///< With the IV.
inline constexpr uint32_t psp_header_bytes = 16;  ///< Without a cookie or extensions.

struct Reformat {
    /// A marker is the zeros by which RFC 3948 tells other traffic from ESP.
    enum class Protocol : uint8_t { esp, esp_in_udp, psp, marker };

    bool add_to(Frame& frame) const;
    bool remove_from(Frame& frame) const;

    Protocol protocol = Protocol::esp;
    bool tunnel = false;  ///< The headers replace Ethernet's, and do not follow the IP header.
    uint32_t icv_bytes = 0;
    /// What is added. When a tunnel is removed, the new Ethernet header.
    std::vector<uint8_t> headers{};
};

}  // namespace softdpu::net
