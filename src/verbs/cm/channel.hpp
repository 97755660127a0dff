// An open /dev/infiniband/rdma_cm, to which librdmacm writes its commands.
#pragma once

#include "device/transport/connection_manager.hpp"

namespace softdpu::verbs {

/// Returns the program's descriptor, or minus an errno.
long open_connection_channel(int flags);

/// An rdma_cm_id that has an unanswered request, for DOCA to answer.
class PendingRequest {
public:
    virtual ~PendingRequest() = default;
    virtual const device::ConnectRequest& request() const = 0;
    /// The next rdma_accept offers these in place of what it is given.
    virtual void accept_with(device::RemoteKey queue_pair,
                             const device::ConnectParameters& own) = 0;
};

/// The id that this thread's last command named, if it has a request that came to `function`.
std::shared_ptr<PendingRequest> last_named_request(const lab::Function& function);

}  // namespace softdpu::verbs
