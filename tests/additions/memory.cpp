#include <doca_gpunetio.h>
#include <doca_umem.h>
#include <sys/mman.h>

#include "support/api.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

class StartingAgain : public testing::Test {
protected:
    std::string copy_of_import() {
        Memory local(card, std::string(6, '.'));
        OK(dma.copy(imported.source(), local.destination()));
        imported.release_buffers();
        return local.contents();
    }

    Card card;
    Memory exported{card, "shared", pci_access};
    Memory imported{card, Imported{exported.export_pci()}};
    Dma dma{card};
};

TEST_F(StartingAgain, ChangesNothingInAnImportOrItsExport) {
    doca_buf* taken_before = imported.source();
    OK(doca_mmap_start(imported.mmap));
    OK(doca_mmap_start(exported.mmap));
    EXPECT_EQ(query(doca_mmap_get_exported, exported.mmap), 1);
    Memory local(card, std::string(6, '.'));
    OK(dma.copy(taken_before, local.destination()));
    EXPECT_EQ(local.contents(), "shared");
}

TEST_F(StartingAgain, RevivesAStoppedImport) {
    OK(doca_mmap_stop(imported.mmap));
    OK(doca_mmap_start(imported.mmap));
    EXPECT_EQ(copy_of_import(), "shared");
}

TEST_F(StartingAgain, DoesNotReviveAnImportWhoseExportWasStopped) {
    OK(doca_mmap_stop(imported.mmap));
    OK(doca_mmap_stop(exported.mmap));
    OK(doca_mmap_start(exported.mmap));
    OK(doca_mmap_start(imported.mmap));
    Memory local(card, std::string(6, '.'));
    EXPECT_REFUSED(dma.copy(imported.source(), local.destination()), DOCA_ERROR_IO_FAILED,
                   "mmap-gone");
}

TEST_F(StartingAgain, GivesNoRightToChangeAStoppedImport) {
    OK(doca_mmap_stop(imported.mmap));
    EXPECT_REFUSED(doca_mmap_set_permissions(imported.mmap, rdma_access), DOCA_ERROR_BAD_STATE,
                   "object-state");
}

class LaterMemory : public testing::Test {
protected:
    Card card;
    std::array<char, 256> bytes{};
    doca_umem* refused = nullptr;
};

TEST_F(LaterMemory, AUmemHasItsRangeAndANumberOfItsOwn) {
    const Own first(query(doca_umem_create, card.dev, bytes.data(), 100, local_access),
                    doca_umem_destroy);
    const Own gpu(query(doca_gpu_create, "ca:00.0"), doca_gpu_destroy);
    void* on_gpu = nullptr;
    OK(doca_gpu_mem_alloc(gpu, 4096, 4096, DOCA_GPU_MEM_TYPE_GPU, &on_gpu, nullptr));
    doca_umem* second = query(doca_umem_gpu_create, gpu, card.dev, on_gpu, 4096, rdma_access);
    EXPECT_EQ(query(doca_umem_get_address, first), bytes.data());
    EXPECT_EQ(query(doca_umem_get_size, first), 100);
    EXPECT_EQ(query(doca_umem_get_address, second), on_gpu);
    EXPECT_NE(query(doca_umem_get_id, first), query(doca_umem_get_id, second));
    OK(doca_umem_destroy(second));
    OK(doca_gpu_mem_free(gpu, on_gpu));
}

TEST_F(LaterMemory, AUmemNeedsPagesThatTheDriverCouldPin) {
    EXPECT_REFUSED(doca_umem_create(card.dev, nullptr, 8, local_access, &refused),
                   DOCA_ERROR_INVALID_VALUE, "argument-invalid");
    EXPECT_REFUSED(doca_umem_create(card.dev, bytes.data(), 0, local_access, &refused),
                   DOCA_ERROR_INVALID_VALUE, "argument-invalid");
    EXPECT_REFUSED(doca_umem_create(card.dev, bytes.data(), 8, 0x8000, &refused),
                   DOCA_ERROR_INVALID_VALUE, "argument-invalid");
    void* read_only = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT_REFUSED(doca_umem_create(card.dev, read_only, 4096, local_access, &refused),
                   DOCA_ERROR_DRIVER, "argument-invalid");
    EXPECT_EQ(refused, nullptr);
    munmap(read_only, 4096);
}

TEST_F(LaterMemory, WhatNeedsVerbsSaysThatItIsUnsupported) {
    doca_mmap* remote = nullptr;
    EXPECT_REFUSED(doca_mmap_create_from_mr(nullptr, 4096, 8, 1, rdma_access, card.dev, &remote),
                   DOCA_ERROR_NOT_SUPPORTED, "unsupported");
}

TEST_F(LaterMemory, AnAccessTokenIsForADeviceOfAnUnstartedMmap) {
    const Own map(query(doca_mmap_create), doca_mmap_destroy);
    const size_t most =
        query(doca_mmap_cap_get_max_export_access_token_size, doca_dev_as_devinfo(card.dev));
    const std::vector<uint8_t> token(most + 1);
    const auto set = [&](size_t size) {
        return doca_mmap_set_export_access_token(map, card.dev, token.data(), size);
    };
    EXPECT_REFUSED(set(most), DOCA_ERROR_NOT_FOUND, "object-state");
    OK(doca_mmap_add_dev(map, card.dev));
    OK(set(most));
    EXPECT_REFUSED(set(most + 1), DOCA_ERROR_INVALID_VALUE, "argument-invalid");
    OK(doca_mmap_set_memrange(map, bytes.data(), bytes.size()));
    OK(doca_mmap_start(map));
    EXPECT_REFUSED(set(most), DOCA_ERROR_BAD_STATE, "object-state");
}

TEST_F(LaterMemory, DmaTellsWhetherOrderWasAskedFor) {
    const Own dma(query(doca_dma_create, card.dev), doca_dma_destroy);
    EXPECT_EQ(query(doca_dma_get_ordered_completions, dma), 0);
    OK(doca_dma_set_ordered_completions(dma, 1));
    EXPECT_EQ(query(doca_dma_get_ordered_completions, dma), 1);
}

}  // namespace
}  // namespace softdpu::test
