// What DOCA's bridges need of the verbs device. That is in a library of its own, which only --verbs
// and DOCA Verbs load.
#pragma once

#include "device/transport/connection_manager.hpp"
#include "device/transport/raw_queue_pair.hpp"

struct ibv_pd;
struct rdma_cm_id;

namespace softdpu::device {

/// A connection request that came to the program's own rdma_cm_id, and that DOCA now answers.
/// Destroying it destroys the id.
class TakenRequest {
public:
    virtual ~TakenRequest() = default;
    virtual const ConnectRequest& request() const = 0;
    /// The id gets its events as if rdma_accept had been called.
    virtual void accept(RemoteKey queue_pair, const PrivateData& reply,
                        const ConnectParameters& own) = 0;
};

class VerbsBridge {
public:
    /// Nothing unless `pd` is a live protection domain.
    virtual std::optional<Domain> domain_of(const ibv_pd* pd) const = 0;
    /// DOCA's own domain on a device, as libibverbs sees it. It lasts as long as the process.
    virtual ibv_pd* own_domain(const lab::Function& function) const = 0;
    /// Null unless `id` has an unanswered request that came to `function`.
    virtual std::unique_ptr<TakenRequest> take_request(rdma_cm_id* id,
                                                       const lab::Function& function) const = 0;
    /// A kernel has stored to what may be a doorbell register.
    virtual void expect_doorbells() const = 0;
    virtual std::unique_ptr<RawQueuePair> make_queue_pair(
        const RawQueuePair::Shape& shape) const = 0;

protected:
    ~VerbsBridge() = default;
};

/// Set while that library loads.
extern const VerbsBridge* verbs_bridge;

}  // namespace softdpu::device
