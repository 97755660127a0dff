#include "dpdk/mempool.hpp"

#include "doca/common/object/violation.hpp"

namespace softdpu::dpdk {

Mempool::Mempool(const rte_mempool& mbufs) {
    for (const rte_mempool_memhdr* chunk = mbufs.mem_list.stqh_first; chunk != nullptr;
         chunk = chunk->next.stqe_next) {
        chunks.emplace_back().set_range({address_of(chunk->addr), chunk->len}, false);
        chunks.back().keeper = this;
    }
}

void Mempool::check_destroyable() const {
    for (const doca::Mmap& chunk : chunks) chunk.check_destroyable();
}

doca_error_t Mempool::wrap(doca::BufInventory& inventory, rte_mbuf& mbuf, doca_buf*& result) {
    std::vector<std::pair<doca::Mmap*, rte_mbuf*>> parts;
    for (rte_mbuf* part = &mbuf; part != nullptr; part = part->next) {
        const auto chunk = std::find_if(chunks.begin(), chunks.end(), [&](const doca::Mmap& own) {
            return own.range().contains(address_of(part->buf_addr), part->buf_len);
        });
        if (chunk == chunks.end())
            doca::refuse_argument("the mbuf's data is not in this pool", DOCA_ERROR_NOT_PERMITTED);
        parts.emplace_back(&*chunk, part);
    }
    if (inventory.store.available() < parts.size()) return DOCA_ERROR_NO_MEMORY;
    doca::Buf* head = nullptr;
    for (const auto& [chunk, part] : parts) {
        doca_buf* made = nullptr;
        const uint64_t start = address_of(part->buf_addr);
        inventory.get(*chunk, {start, part->buf_len}, {start + part->data_off, part->data_len},
                      made);
        doca::Buf& buf = doca::live<doca::Buf>(made);
        {
            const std::lock_guard lock(lock_);
            hold(buf, RTE_MBUF_CLONED(part) != 0 ? rte_mbuf_from_indirect(part) : part);
        }
        if (head != nullptr) head->chain(head->last(), buf);
        if (head == nullptr) head = &buf;
    }
    result = head->handle.get();
    return DOCA_SUCCESS;
}

void Mempool::hold(const doca::Buf& buf, rte_mbuf* direct) {
    held_[&buf] = direct;
    rte_mbuf_refcnt_update(direct, 1);
}

void Mempool::duplicated(const doca::Buf& original, const doca::Buf& copy) {
    const std::lock_guard lock(lock_);
    if (const auto found = held_.find(&original); found != held_.end()) hold(copy, found->second);
}

void Mempool::released(const doca::Buf& buf) {
    const std::lock_guard lock(lock_);
    if (const auto held = held_.extract(&buf)) rte_pktmbuf_free_seg(held.mapped());
}

}  // namespace softdpu::dpdk
