#include "doca/rdma/address.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include "doca/common/object/violation.hpp"

namespace softdpu::doca {

RdmaAddress::RdmaAddress(Value address, bool of_connection)
    : value(std::move(address)), of_connection_(of_connection) {
    check_range(value.type, 0, DOCA_RDMA_ADDR_TYPE_GID, "the address type");
    const bool v4 = value.type == DOCA_RDMA_ADDR_TYPE_IPv4;
    if (inet_pton(AF_INET6, (v4 ? "::ffff:" + value.text : value.text).c_str(), bytes_.data()) !=
            1 ||
        (v4 && value.text.find(':') != std::string::npos)) {
        refuse_argument(fmt::format("'{}' is not {}", value.text,
                                    v4 ? "an IPv4 address" : "an IPv6 address or GID"));
    }
}

void RdmaAddress::check_destroyable() const {
    if (of_connection_) {
        throw Violation(diag::object_state, DOCA_ERROR_BAD_STATE,
                        "the address belongs to a connection", handle.subject(),
                        "destroy only the addresses that doca_rdma_addr_create made");
    }
    if (uses_.use_count() == 1) return;
    throw Violation(diag::object_state, DOCA_ERROR_BAD_STATE,
                    "a connection to the address is still being made", handle.subject(),
                    "keep the address until the connection has failed or ended");
}

doca_rdma_gid gid_of(const lab::Function& function, uint32_t index) {
    doca_rdma_gid gid{};
    std::ranges::copy(device::gid_at(function, index), gid.raw);
    return gid;
}

}  // namespace softdpu::doca
