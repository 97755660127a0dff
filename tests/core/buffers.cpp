#include <doca_buf_pool.h>
#include <rapidcheck.h>

#include "support/test.hpp"

namespace softdpu::test {
namespace {

class Buffers : public testing::Test {
protected:
    doca_buf* take(doca_buf_inventory* inventory, size_t offset = 0) const {
        return query(doca_buf_inventory_buf_get_by_data, inventory, memory.mmap,
                     memory.data + offset, 1);
    }

    Card card;
    Memory memory{card, pattern(4096)};
};

TEST_F(Buffers, ByAddressIsEmptyAndByDataIsFull) {
    doca_buf* buf = query(doca_buf_inventory_buf_get_by_addr, card.inventory, memory.mmap,
                          memory.data + 8, 100);
    EXPECT_EQ(query(doca_buf_get_len, buf), 100);
    EXPECT_EQ(query(doca_buf_get_data_len, buf), 0);
    EXPECT_EQ(query(doca_buf_get_head, buf), memory.data + 8);
    EXPECT_EQ(query(doca_buf_get_data_len, memory.source(8, 100)), 100);
    EXPECT_EQ(query(doca_mmap_get_num_bufs, memory.mmap), 2);
    EXPECT_EQ(query(doca_buf_dec_refcount, buf), 1);
}

TEST_F(Buffers, CannotReachOneByteOutsideTheirMmap) {
    doca_buf* buf = nullptr;
    for (char* start : {memory.data - 1, memory.data + 1}) {
        EXPECT_REFUSED(
            doca_buf_inventory_buf_get_by_addr(card.inventory, memory.mmap, start, 4096, &buf),
            DOCA_ERROR_INVALID_VALUE, "mmap-range");
    }
    EXPECT_EQ(buf, nullptr);
}

TEST_F(Buffers, AnEmptyInventoryCanBeExpandedButNotDestroyed) {
    const Own inventory(query(doca_buf_inventory_create, 1), doca_buf_inventory_destroy);
    OK(doca_buf_inventory_start(inventory));
    doca_buf* first = take(inventory);
    doca_buf* second = nullptr;
    EXPECT_EQ(doca_buf_inventory_buf_dup(inventory, first, &second), DOCA_ERROR_NO_MEMORY);
    EXPECT_REFUSED(doca_buf_inventory_destroy(inventory), DOCA_ERROR_IN_USE, "object-state");
    EXPECT_REFUSED(doca_mmap_destroy(memory.mmap), DOCA_ERROR_NOT_PERMITTED, "object-state");

    OK(doca_buf_inventory_expand(inventory, 1));
    OK(doca_buf_inventory_buf_dup(inventory, first, &second));
    EXPECT_EQ(query(doca_buf_get_data, second), memory.data);
    for (doca_buf* buf : {first, second}) OK(doca_buf_dec_refcount(buf, nullptr));
    EXPECT_EQ(query(doca_buf_inventory_get_num_free_elements, inventory), 2);
}

TEST_F(Buffers, APoolGivesDisjointAlignedElementsUntilItIsEmpty) {
    const Own pool(query(doca_buf_pool_create, 4, 100, memory.mmap), doca_buf_pool_destroy);
    OK(doca_buf_pool_set_element_alignment(pool, 256));
    OK(doca_buf_pool_start(pool));
    std::map<uint64_t, doca_buf*> taken;
    doca_buf* buf = nullptr;
    while (doca_buf_pool_buf_alloc(pool, &buf) == DOCA_SUCCESS)
        taken[address_of(query(doca_buf_get_head, buf))] = buf;

    EXPECT_EQ(doca_buf_pool_buf_alloc(pool, &buf), DOCA_ERROR_EMPTY);
    EXPECT_EQ(taken.size(), 4);
    for (const auto& [address, element] : taken) {
        EXPECT_EQ(address % 256, 0);
        OK(doca_buf_dec_refcount(element, nullptr));
    }
}

TEST_F(Buffers, OnlyTheHeadOfAListIsCounted) {
    doca_buf* second = memory.source();
    doca_buf* head = memory.chain({memory.source(), second});
    EXPECT_REFUSED(doca_buf_inc_refcount(second, nullptr), DOCA_ERROR_NOT_PERMITTED,
                   "object-state");
    EXPECT_REFUSED(doca_buf_chain_list(head, head), DOCA_ERROR_INVALID_VALUE, "argument-invalid");
    EXPECT_EQ(query(doca_buf_inc_refcount, head), 1);
    EXPECT_EQ(query(doca_buf_dec_refcount, head), 2);
}

TEST_F(Buffers, ListsBehaveAsAModelOfVectors) {
    EXPECT_TRUE(rc::check([&](const std::vector<std::array<uint8_t, 3>>& steps) {
        std::vector<std::vector<doca_buf*>> model;
        const auto remove = [&](size_t index) {
            model.erase(model.begin() + static_cast<long>(index));
        };
        for (const auto& [action, x, y] : steps) {
            const size_t a = x % std::max<size_t>(1, model.size());
            const size_t b = y % std::max<size_t>(1, model.size());
            if (model.empty() || action % 8 < 3) {
                model.push_back({take(card.inventory, x)});
            } else if (action % 8 < 6 && a != b) {
                OK(doca_buf_chain_list(model[a][0], model[b][0]));
                model[a].insert(model[a].end(), model[b].begin(), model[b].end());
                remove(b);
            } else if (const size_t cut = y % model[a].size(); action % 8 == 6 && cut != 0) {
                OK(doca_buf_unchain_list(model[a][0], model[a][cut]));
                std::vector<doca_buf*> rest(model[a].begin() + static_cast<long>(cut),
                                            model[a].end());
                model[a].resize(cut);
                model.push_back(rest);
            } else if (action % 8 == 7) {
                OK(doca_buf_dec_refcount(model[a][0], nullptr));
                remove(a);
            }
        }
        for (const auto& list : model) {
            std::vector<doca_buf*> walked;
            for (doca_buf* buf = list[0]; buf != nullptr;
                 buf = query(doca_buf_get_next_in_list, buf))
                walked.push_back(buf);
            RC_ASSERT(std::equal(walked.begin(), walked.end(), list.begin(), list.end()));
            RC_ASSERT(query(doca_buf_get_list_len, list[0]) == list.size());
            RC_ASSERT(address_of(query(doca_buf_get_last_in_list, list[0])) ==
                      address_of(list.back()));
            OK(doca_buf_dec_refcount(list[0], nullptr));
        }
        RC_ASSERT(query(doca_mmap_get_num_bufs, memory.mmap) == 0U);
    }));
}

TEST_F(Buffers, AStartedMmapKeepsItsSettings) {
    EXPECT_REFUSED(doca_mmap_set_permissions(memory.mmap, rdma_access), DOCA_ERROR_BAD_STATE,
                   "object-state");
    EXPECT_REFUSED(doca_mmap_rm_dev(memory.mmap, card.dev), DOCA_ERROR_NOT_PERMITTED,
                   "object-state");
    const void* descriptor = nullptr;
    size_t length = 0;
    EXPECT_REFUSED(doca_mmap_export_pci(memory.mmap, card.dev, &descriptor, &length),
                   DOCA_ERROR_NOT_PERMITTED, "mmap-permission");
}

TEST_F(Buffers, DestroyingAnMmapRunsItsFreeCallback) {
    size_t freed = 0;
    doca_mmap* mmap = query(doca_mmap_create);
    OK(doca_mmap_set_memrange(mmap, memory.data, 77));
    OK(doca_mmap_set_free_cb(
        mmap, [](void*, size_t length, void* total) { *static_cast<size_t*>(total) += length; },
        &freed));
    OK(doca_mmap_start(mmap));
    OK(doca_mmap_destroy(mmap));
    EXPECT_EQ(freed, 77);
}

TEST_F(Buffers, EveryTruncatedOrDamagedDescriptorIsRefused) {
    const Memory exported(card, pattern(64), pci_access);
    const std::string good = exported.export_pci();
    doca_mmap* mmap = nullptr;
    for (size_t i = 0; i < good.size(); ++i) {
        std::string damaged = good;
        damaged[i] ^= 1;
        for (const std::string& bad : {damaged, good.substr(0, i)}) {
            EXPECT_REFUSED(
                doca_mmap_create_from_export(nullptr, bad.data(), bad.size(), card.dev, &mmap),
                DOCA_ERROR_INVALID_VALUE, "descriptor-invalid");
        }
    }
    doca_sync_event* event = nullptr;
    EXPECT_REFUSED(
        doca_sync_event_create_from_export(card.dev, reinterpret_cast<const uint8_t*>(good.data()),
                                           good.size(), &event),
        DOCA_ERROR_INVALID_VALUE, "descriptor-invalid");
}

}  // namespace
}  // namespace softdpu::test
