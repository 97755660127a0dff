// An Ethernet send is a work request like any other.
#include <sys/mman.h>

#include "net/fixture.hpp"

namespace softdpu::test {
namespace {

class FrameRequests : public Cabled {
protected:
    static constexpr size_t page = 4096;

    doca_task* task_for(doca_buf* packet, doca_eth_txq* queue = nullptr) const {
        return doca_eth_txq_task_send_as_doca_task(query(doca_eth_txq_task_send_allocate_init,
                                                         queue != nullptr ? queue : sender.queue,
                                                         packet, doca_data{}));
    }

    static void* map_page() {
        return mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
};

TEST_F(FrameRequests, AFrameThatChangesBeforeItsCompletionIsReported) {
    Memory frame(far_card, Packet{}.bytes());
    const Op& send = sender.submit(task_for(frame.source()));
    frame.data[50] ^= 1;
    OK(far_card.wait(send));
    EXPECT_FINDINGS("buffer-changed-in-flight");
}

TEST_F(FrameRequests, AQueueHoldsItsFramesUntilTheirCompletionsAreConsumed) {
    static int ended;
    ended = 0;
    Sender small(far_card, [](doca_eth_txq* queue) {
        constexpr auto count = [](doca_task_batch*, uint16_t, doca_data, doca_data, doca_data*,
                                  doca_buf**, doca_error_t*) { ++ended; };
        OK(doca_eth_txq_set_max_burst_size(queue, 8));
        OK(doca_eth_txq_task_batch_send_set_conf(queue, DOCA_TASK_BATCH_MAX_TASKS_NUMBER_16, 2,
                                                 count, count));
    });
    Memory frame(far_card, Packet{}.bytes());
    std::array<doca_task_batch*, 2> batches{};
    for (doca_task_batch*& batch : batches) {
        doca_buf** packets = nullptr;
        doca_data* unused = nullptr;
        batch = query(doca_eth_txq_task_batch_send_allocate, small.queue, 6, doca_data{}, &packets,
                      &unused);
        std::fill_n(packets, 6, frame.source());
    }
    OK(doca_task_batch_submit(batches[0]));
    EXPECT_EQ(doca_task_batch_submit(batches[1]), DOCA_ERROR_FULL);
    small.submit(task_for(frame.source(), small.queue));
    const Op& eighth = small.submit(task_for(frame.source(), small.queue));
    doca_task* ninth = task_for(frame.source(), small.queue);
    EXPECT_EQ(doca_task_submit(ninth), DOCA_ERROR_FULL);

    OK(far_card.wait(eighth));
    OK(doca_task_batch_submit(batches[1]));
    OK(far_card.wait(small.submit(ninth)));
    EXPECT_EQ(ended, 2);
    for (doca_task_batch* batch : batches) doca_task_batch_free(batch);
}

TEST_F(FrameRequests, ASendFromUnmappedMemoryFails) {
    Memory gone(far_card, map_page(), page);
    ASSERT_EQ(mprotect(gone.data, page, PROT_NONE), 0);
    EXPECT_REFUSED(far_card.wait(sender.submit(task_for(gone.source()))), DOCA_ERROR_IO_FAILED,
                   "mmap-gone");
    munmap(gone.data, page);
}

TEST_F(FrameRequests, AReceiveIntoUnmappedMemoryIsDroppedAndReported) {
    Memory gone(card, map_page(), page);
    Receiver small(card, [&](doca_eth_rxq* queue) {
        OK(doca_eth_rxq_set_pkt_buf(queue, gone.mmap, 0, page));
    });
    flow.add(flow.pipe({.forward = small.forward()}));
    ASSERT_EQ(mprotect(gone.data, page, PROT_NONE), 0);
    OK(sender.send(Packet{}.bytes()));
    await_in_flow("dropped 1 (memory-gone)");
    EXPECT_FINDINGS("mmap-gone");
    munmap(gone.data, page);
}

TEST_F(FrameRequests, OnlyTheFrameFaultStrikesThem) {
    receive_everything();
    Child other(
        [](const Channel&) {
            const Card own(1);
            Sender faulty(own);
            for (const char* text : {"lost", "kept"})
                OK(faulty.send(Packet{.payload = text}.bytes()));
        },
        {"SOFTDPU_FAULT=frame:nth=1,accelerator:nth=2"});
    EXPECT_EQ(other.finish(), 0);
    EXPECT_THAT(receiver.next().bytes, HasSubstr("kept"));
}

}  // namespace
}  // namespace softdpu::test
