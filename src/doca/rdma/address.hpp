#pragma once

#include <doca_rdma.h>

#include <string>

#include "device/transport/rdma_service.hpp"
#include "doca/common/dev/dev.hpp"

namespace softdpu::doca {

class RdmaAddress {
public:
    using CType = doca_rdma_addr;

    struct Value {
        doca_rdma_addr_type type = DOCA_RDMA_ADDR_TYPE_IPv4;
        std::string text;
        uint16_t port = 0;
    };

    /// Refuses text that is not an address of that type.
    explicit RdmaAddress(Value address, bool of_connection = false);
    void check_destroyable() const;

    /// Held by a connection that is being made to this address.
    using Use = std::shared_ptr<const void>;
    Use use() const { return uses_; }

    const device::IpAddress& bytes() const { return bytes_; }

    const Value value;
    Handle<CType> handle{this};

private:
    device::IpAddress bytes_{};
    bool of_connection_;
    Use uses_ = std::make_shared<char>();
};

using device::gid_table_size;
doca_rdma_gid gid_of(const lab::Function& function, uint32_t index);

}  // namespace softdpu::doca
