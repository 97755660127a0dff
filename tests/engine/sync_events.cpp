#include <thread>

#include "support/rdma.hpp"
#include "support/test.hpp"

namespace softdpu::test {
namespace {

TEST(SyncEvent, TwoThreadsTakeTurns) {
    const Card card;
    const Own event = started_event(card);
    const auto play = [&](uint64_t first) {
        for (uint64_t turn = first; turn < 2000; turn += 2) {
            OK(doca_sync_event_wait_eq(event, turn, UINT64_MAX));
            EXPECT_EQ(query(doca_sync_event_update_add, event, 1), turn);
        }
    };
    const std::jthread other(play, 1);
    play(0);
    EXPECT_EQ(doca_sync_event_wait_gt(event, 1999, UINT64_MAX), DOCA_SUCCESS);
}

TEST(SyncEvent, AWaitTaskComparesAfterMasking) {
    const Card card;
    struct Event : Context {
        explicit Event(const Card& card) : Context(card) {
            OK(doca_sync_event_task_wait_eq_set_conf(event, finish_op, finish_op, 1));
            OK(doca_sync_event_task_notify_set_set_conf(event, finish_op, finish_op,
                                                        0));  // A default.
            start(doca_sync_event_as_ctx(event));
        }
        ~Event() { stop(); }
        void set(uint64_t value) {
            OK(card.wait(submit(doca_sync_event_task_notify_set_as_doca_task(
                query(doca_sync_event_task_notify_set_alloc_init, event, value, doca_data{})))));
        }
        Own<doca_sync_event> event = make_event(card);
    } context(card);

    const Op& wait = context.submit(doca_sync_event_task_wait_eq_as_doca_task(
        query(doca_sync_event_task_wait_eq_alloc_init, context.event, 0x05, 0x0f, doca_data{})));
    context.set(0x54);
    EXPECT_FALSE(wait.done);
    context.set(0x45);
    EXPECT_EQ(card.wait(wait), DOCA_SUCCESS);
}

TEST(SyncEvent, IsSetAddedToAndReadThroughAConnection) {
    const Card card;
    const Own event = started_event(card);
    const uint8_t* descriptor = nullptr;
    const size_t length = query(doca_sync_event_export_to_remote_net, event, &descriptor);
    const Own remote(
        query(doca_sync_event_remote_net_create_from_export, card.dev, descriptor, length),
        doca_sync_event_remote_net_destroy);
    std::array<uint64_t, 3> words{40};
    Memory memory(card, words.data(), sizeof words);
    Rdma near(card);
    Rdma far(card);
    near.connect(far);

    near.submit(doca_rdma_task_remote_net_sync_event_notify_set_as_task(
        query(doca_rdma_task_remote_net_sync_event_notify_set_allocate_init, near.rdma,
              near.connection, remote, memory.source(0, 8), doca_data{})));
    near.submit(doca_rdma_task_remote_net_sync_event_notify_add_as_task(
        query(doca_rdma_task_remote_net_sync_event_notify_add_allocate_init, near.rdma,
              near.connection, remote, memory.destination(8, 8), 2, doca_data{})));
    const Op& get = near.submit(doca_rdma_task_remote_net_sync_event_get_as_task(
        query(doca_rdma_task_remote_net_sync_event_get_allocate_init, near.rdma, near.connection,
              remote, memory.destination(16, 8), doca_data{})));

    OK(doca_sync_event_wait_eq(event, 42, UINT64_MAX));
    OK(card.wait(get));
    EXPECT_THAT(words, ElementsAre(40, 40, 42));
}

}  // namespace
}  // namespace softdpu::test
