#pragma once

#include <doca_dpdk.h>
#include <rte_mbuf.h>

#include <deque>

#include "doca/common/memory/buf.hpp"
#include "doca/common/memory/mmap.hpp"

namespace softdpu::dpdk {

/// An mmap over each chunk of a pool of mbufs.
class Mempool {
public:
    using CType = doca_dpdk_mempool;

    explicit Mempool(const rte_mempool& mbufs);
    void check_destroyable() const;
    doca_error_t wrap(doca::BufInventory& inventory, const rte_mbuf& mbuf, doca_buf*& result);

    std::deque<doca::Mmap> chunks;
    doca::Handle<CType> handle{this};
};

}  // namespace softdpu::dpdk
