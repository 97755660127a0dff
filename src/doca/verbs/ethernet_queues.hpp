// DOCA Verbs' Ethernet queues, which only DPA kernels drive. Their rings are ours.
#pragma once

#include "doca/dpa/device_verbs.hpp"
#include "doca/verbs/attributes.hpp"
#include "doca/verbs/context.hpp"
#include "net/rings/receive_ring.hpp"
#include "net/rings/send_ring.hpp"

namespace softdpu::doca {

struct EthQueueConfig {
    doca_verbs_pd* pd = nullptr;
    doca_dpa* dpa = nullptr;
    doca_dpa_completion* completion = nullptr;
    uint32_t requests = 0;
    uint32_t pieces = 1;
    uint32_t user_index = 0;
    std::optional<uint16_t> id;
    bool external = false;
    // Of a send queue.
    bool signals_all = false;
    bool l3_checksum = false;
    bool l4_checksum = false;
};

using EthSqAttributes = VerbsAttributes<doca_verbs_eth_sq_init_attr, EthQueueConfig>;
using EthRqAttributes = VerbsAttributes<doca_verbs_eth_rq_init_attr, EthQueueConfig>;

/// What the two kinds have in common.
class VerbsEthQueue {
protected:
    VerbsEthQueue(const VerbsContext& context, const EthQueueConfig& config);
    net::RingOwner owner(diag::Subject subject) const;
    /// Refuses any DPA context but its own.
    device::Domains device_of(const Dpa& dpa) const;

    const EthQueueConfig config_;
    const std::shared_ptr<ElementQueue> elements_;
    const std::shared_ptr<net::Port> port_;

private:
    std::shared_ptr<const void> context_;
    device::Domain domain_;
};

class VerbsEthSq final : private VerbsEthQueue {
public:
    using CType = doca_verbs_eth_sq;
    VerbsEthSq(const VerbsContext& context, const EthQueueConfig& config);
    ~VerbsEthSq();
    uint64_t device_handle(const Dpa& dpa);

    Handle<CType> handle{this};

private:
    class Sends;
    std::unique_ptr<Sends> sends_;
    KernelRings rings_;
    DeviceHandle<doca_dpa_dev_verbs_eth_sq> device_handle_;
};

class VerbsEthRq final : private VerbsEthQueue {
public:
    using CType = doca_verbs_eth_rq;
    VerbsEthRq(const VerbsContext& context, const EthQueueConfig& config);
    ~VerbsEthRq();
    uint64_t device_handle(const Dpa& dpa);

    Handle<CType> handle{this};

private:
    class Receives;
    std::unique_ptr<Receives> receives_;
    std::shared_ptr<fabric::Pollable> reader_;
    KernelRings rings_;
    DeviceHandle<doca_dpa_dev_verbs_eth_rq> device_handle_;
};

}  // namespace softdpu::doca
