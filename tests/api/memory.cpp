// Buffers, their stores, and mmaps.
#include <doca_buf_array.h>
#include <doca_buf_pool.h>
#include <doca_mmap_advise.h>

#include "support/accessors.hpp"

namespace softdpu::test {
namespace {

class MemoryCalls : public testing::Test {
protected:
    Card card;
    Memory memory{card, std::string(256, '.'), pci_access};
};

TEST_F(MemoryCalls, ABufferKnowsItsPlaceInAList) {
    const auto place = [](doca_buf* buf) {
        return std::array<int, 3>{query(doca_buf_is_in_list, buf),
                                  query(doca_buf_is_first_in_list, buf),
                                  query(doca_buf_is_last_in_list, buf)};
    };
    doca_buf* head = memory.source(0, 8);
    EXPECT_THAT(place(head), ElementsAre(0, 1, 1));
    doca_buf* tail = query(doca_buf_inventory_buf_get_by_args, card.inventory, memory.mmap,
                           memory.data, 64, memory.data + 8, 4);
    OK(doca_buf_chain_list_tail(head, head, tail));
    EXPECT_THAT(place(head), ElementsAre(1, 1, 0));
    EXPECT_THAT(place(tail), ElementsAre(1, 0, 1));
    EXPECT_EQ(query(doca_buf_get_refcount, head), 1);
    EXPECT_EQ(query(doca_buf_get_data, tail), memory.data + 8);
    EXPECT_STORES(tail, doca_buf_set_data_len, doca_buf_get_data_len, size_t{9});
}

TEST_F(MemoryCalls, ABufferIsReusedOnlyWithinItsMmap) {
    const auto extent = [&](doca_buf* buf) {
        return std::array<size_t, 3>{
            static_cast<size_t>(static_cast<char*>(query(doca_buf_get_data, buf)) - memory.data),
            query(doca_buf_get_data_len, buf), query(doca_buf_get_len, buf)};
    };
    doca_buf* buf = memory.source(0, 8);
    OK(doca_buf_inventory_buf_reuse_by_addr(buf, memory.data + 16, 32));
    EXPECT_THAT(extent(buf), ElementsAre(16, 0, 32));
    OK(doca_buf_inventory_buf_reuse_by_data(buf, memory.data + 64, 5));
    EXPECT_THAT(extent(buf), ElementsAre(64, 5, 5));
    OK(doca_buf_inventory_buf_reuse_by_args(buf, memory.data, 50, memory.data + 3, 4));
    EXPECT_REFUSED(doca_buf_inventory_buf_reuse_by_addr(buf, memory.data + 250, 7),
                   DOCA_ERROR_INVALID_VALUE, "mmap-range");
    EXPECT_THAT(extent(buf), ElementsAre(3, 4, 50));
}

TEST_F(MemoryCalls, AStoppedInventoryGivesNothing) {
    const Own inventory(query(doca_buf_inventory_create, 5), doca_buf_inventory_destroy);
    OK(doca_buf_inventory_set_user_data(inventory, {.u64 = 7}));
    EXPECT_EQ(query(doca_buf_inventory_get_user_data, inventory).u64, 7);
    EXPECT_EQ(query(doca_buf_inventory_get_num_elements, inventory), 5);
    OK(doca_buf_inventory_start(inventory));
    OK(doca_buf_inventory_stop(inventory));
    doca_buf* buf = nullptr;
    EXPECT_NE(doca_buf_inventory_buf_get_by_addr(inventory, memory.mmap, memory.data, 1, &buf),
              DOCA_SUCCESS);
    EXPECT_FINDINGS("object-state");
}

TEST_F(MemoryCalls, APoolCountsItsBuffers) {
    const Own pool(query(doca_buf_pool_create, 3, 16, memory.mmap), doca_buf_pool_destroy);
    OK(doca_buf_pool_set_user_data(pool, {.u64 = 7}));
    EXPECT_EQ(query(doca_buf_pool_get_user_data, pool).u64, 7);
    EXPECT_STORES(pool, doca_buf_pool_set_element_alignment, doca_buf_pool_get_element_alignment,
                  size_t{32});
    OK(doca_buf_pool_start(pool));
    doca_buf* buf = query(doca_buf_pool_buf_alloc, pool);
    EXPECT_EQ(query(doca_buf_pool_get_num_elements, pool), 3);
    EXPECT_EQ(query(doca_buf_pool_get_num_free_elements, pool), 2);
    OK(doca_buf_dec_refcount(buf, nullptr));
    EXPECT_EQ(doca_buf_pool_stop(pool), DOCA_SUCCESS);
}

TEST_F(MemoryCalls, AnMmapKeepsItsSettings) {
    const Own mmap(query(doca_mmap_create), doca_mmap_destroy);
    OK(doca_mmap_set_user_data(mmap, {.u64 = 7}));
    EXPECT_EQ(query(doca_mmap_get_user_data, mmap).u64, 7);
    EXPECT_STORES(mmap, doca_mmap_set_max_num_devices, doca_mmap_get_max_num_devices, 2U);
}

TEST_F(MemoryCalls, AThreadSafeMmapDoesNotCountItsBuffers) {
    const Own mmap(query(doca_mmap_create), doca_mmap_destroy);
    OK(doca_mmap_enable_thread_safety(mmap));
    OK(doca_mmap_add_dev(mmap, card.dev));
    OK(doca_mmap_set_memrange(mmap, memory.data, 8));
    OK(doca_mmap_start(mmap));
    doca_buf* buf = query(doca_buf_inventory_buf_get_by_addr, card.inventory, mmap, memory.data, 8);
    EXPECT_EQ(doca_mmap_stop(mmap), DOCA_SUCCESS);
    OK(doca_buf_dec_refcount(buf, nullptr));
}

TEST_F(MemoryCalls, AnMmapKnowsWhetherItWasExportedOrImported) {
    EXPECT_EQ(query(doca_mmap_cap_is_export_pci_supported, card.info()), 1);
    EXPECT_EQ(query(doca_mmap_cap_is_create_from_export_pci_supported, card.info()), 1);
    EXPECT_EQ(query(doca_mmap_get_exported, memory.mmap), 0);
    const Memory imported(card, Imported{memory.export_pci()});
    EXPECT_EQ(query(doca_mmap_get_exported, memory.mmap), 1);
    EXPECT_EQ(query(doca_mmap_get_from_export, memory.mmap), 0);
    EXPECT_EQ(query(doca_mmap_get_from_export, imported.mmap), 1);
    EXPECT_EQ(query(doca_mmap_get_mkey, memory.mmap, card.dev), memory.dpa_handle());
}

TEST_F(MemoryCalls, ACacheTaskCanBeGivenAnotherBuffer) {
    EXPECT_EQ(doca_mmap_advise_cap_task_cache_invalidate_is_supported(card.info()), DOCA_SUCCESS);
    EXPECT_GE(query(doca_mmap_advise_task_cache_invalidate_get_max_buf_size, card.info()),
              memory.size);
    const Own advise(query(doca_mmap_advise_create, card.dev), doca_mmap_advise_destroy);
    OK(doca_mmap_advise_task_invalidate_cache_set_conf(advise, finish_op, finish_op, 1));
    const Own ctx(doca_mmap_advise_as_ctx(advise), doca_ctx_stop);
    OK(doca_pe_connect_ctx(card.pe, ctx));
    OK(doca_ctx_start(ctx));
    auto* task = query(doca_mmap_advise_task_invalidate_cache_alloc_init, advise, memory.source(),
                       doca_data{});
    EXPECT_KEEPS(task, doca_mmap_advise_task_invalidate_cache_set_buf,
                 doca_mmap_advise_task_invalidate_cache_get_buf, memory.source(8));
    doca_task_free(doca_mmap_advise_task_invalidate_cache_as_doca_task(task));
}

}  // namespace
}  // namespace softdpu::test
