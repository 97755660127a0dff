#include <doca_mmap_advise.h>
#include <rapidcheck.h>

#include "support/test.hpp"

namespace softdpu::test {
namespace {

class DmaCopy : public testing::Test {
protected:
    Card card;
    Memory from{card, "0123456789"};
    Memory to{card, ".........."};
    Dma dma{card};
};

TEST_F(DmaCopy, AppendsToTheDestination) {
    doca_buf* destination = to.destination(1);
    OK(dma.copy(from.source(0, 3), destination));
    OK(dma.copy(from.source(8, 2), destination));
    EXPECT_EQ(to.contents(), ".01289....");
    EXPECT_EQ(query(doca_buf_get_data_len, destination), 5);
}

TEST_F(DmaCopy, GathersAndScattersListsOfAnyShape) {
    const auto lengths = rc::gen::nonEmpty(
        rc::gen::resize(16, rc::gen::container<std::vector<size_t>>(
                                rc::gen::resize(100, rc::gen::inRange<size_t>(1, 256)))));
    EXPECT_TRUE(rc::check([&] {
        Memory source(card, pattern(8192));
        Memory target(card, std::string(16384, '.'));
        std::string stream;
        std::vector<doca_buf*> pieces;
        for (const size_t length : *lengths) {
            stream += source.contents().substr(256 * pieces.size(), length);
            pieces.push_back(source.source(256 * pieces.size(), length));
        }
        std::string expected = target.contents();
        std::vector<size_t> rooms = *lengths;
        rooms.push_back(8192);
        std::vector<doca_buf*> places;
        for (const size_t room : rooms) {
            stream.erase(0, stream.copy(&expected[256 * places.size()], room));
            places.push_back(target.destination(256 * places.size(), room));
        }
        OK(dma.copy(source.chain(pieces), target.chain(places)));
        RC_ASSERT(target.contents() == expected);
    }));
}

TEST_F(DmaCopy, AnEmptySourceFailsInItsTurnAndStopsTheContext) {
    const Op& before = dma.post(from.source(0, 1), to.destination(0));
    const Op& empty = dma.post(from.destination(), to.destination(1));
    const Op& after = dma.post(from.source(2, 1), to.destination(2));
    card.progress_until([&] { return dma.state() == DOCA_CTX_STATE_IDLE; });

    EXPECT_THAT((std::array{before.status, empty.status, after.status}),
                ElementsAre(DOCA_SUCCESS, DOCA_ERROR_IO_FAILED, DOCA_ERROR_IO_FAILED));
    EXPECT_EQ(to.contents(), "0.........");
    EXPECT_FINDINGS("buf-empty-source");
}

TEST_F(DmaCopy, AFullDestinationIsLeftAlone) {
    EXPECT_REFUSED(dma.copy(from.source(), to.destination(1)), DOCA_ERROR_IO_FAILED,
                   "buf-destination-full");
    EXPECT_EQ(to.contents(), "..........");
}

TEST_F(DmaCopy, AReadOnlyDestinationIsLeftAlone) {
    Memory fixed(card, "..........", DOCA_ACCESS_FLAG_LOCAL_READ_ONLY);
    EXPECT_REFUSED(dma.copy(from.source(), fixed.destination()), DOCA_ERROR_IO_FAILED,
                   "mmap-permission");
    EXPECT_EQ(fixed.contents(), "..........");
}

TEST_F(DmaCopy, TrySubmitRefusesAWrongTaskAndKeepsTheContextRunning) {
    doca_task* task = dma.task(from.source(), to.source());
    EXPECT_REFUSED(doca_task_try_submit(task), DOCA_ERROR_INVALID_VALUE, "buf-destination-full");
    doca_task_free(task);
    EXPECT_EQ(dma.copy(from.source(), to.destination()), DOCA_SUCCESS);
}

TEST_F(DmaCopy, AnImportFailsOnUseAndNotWhenItsExporterIsDestroyed) {
    Memory exported(card, "abc", pci_access);
    Memory imported(card, Imported{exported.export_pci()});
    OK(dma.copy(imported.source(), to.destination()));
    exported.mmap.reset();
    EXPECT_EQ(take_findings(), Rules{});
    EXPECT_REFUSED(dma.copy(imported.source(), to.destination(3)), DOCA_ERROR_IO_FAILED,
                   "mmap-gone");
    EXPECT_EQ(to.contents(), "abc.......");
}

TEST_F(DmaCopy, OneByteOverTheAdvertisedSizeIsRefused) {
    const uint64_t most = query(doca_dma_cap_task_memcpy_get_max_buf_size, card.info());
    Memory source(card, pattern(most + 1));
    Memory target(card, std::string(most + 1, '.'));
    OK(dma.copy(source.source(1), target.destination(1)));
    EXPECT_TRUE(target.contents().substr(1) == source.contents().substr(1));
    EXPECT_REFUSED(dma.copy(source.source(), target.destination()), DOCA_ERROR_IO_FAILED,
                   "limit-exceeded");
}

TEST_F(DmaCopy, UnflushedWorkWaitsForAFlush) {
    const Op& held =
        dma.submit(dma.task(from.source(), to.destination()), DOCA_TASK_SUBMIT_FLAG_NONE);
    doca_ctx_flush_tasks(dma.ctx);
    EXPECT_EQ(card.wait(held), DOCA_SUCCESS);
}

TEST_F(DmaCopy, WorkThatNobodyFlushesIsReportedAndReleased) {
    const Op& held =
        dma.submit(dma.task(from.source(), to.destination()), DOCA_TASK_SUBMIT_FLAG_NONE);
    EXPECT_REFUSED(card.wait(held), DOCA_SUCCESS, "work-not-flushed");
}

TEST_F(DmaCopy, InvalidatingTheCacheKeepsTheData) {
    struct Advise : Context {
        explicit Advise(const Card& card) : Context(card) {
            OK(doca_mmap_advise_task_invalidate_cache_set_conf(advise, finish_op, finish_op, 1));
            start(doca_mmap_advise_as_ctx(advise));
        }
        ~Advise() { stop(); }
        Own<doca_mmap_advise> advise{query(doca_mmap_advise_create, card.dev),
                                     doca_mmap_advise_destroy};
    } context(card);
    auto* task = query(doca_mmap_advise_task_invalidate_cache_alloc_init, context.advise,
                       from.source(), doca_data{});
    EXPECT_EQ(card.wait(context.submit(doca_mmap_advise_task_invalidate_cache_as_doca_task(task))),
              DOCA_SUCCESS);
    EXPECT_EQ(from.contents(), "0123456789");
}

}  // namespace
}  // namespace softdpu::test
