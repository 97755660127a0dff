// Work within one process.
#include <cstring>
#include <thread>

#include "relay.h"
#include "row.hpp"
#include "support/dpa.hpp"

extern "C" {
extern doca_dpa_app* bench_kernels;
doca_dpa_func_t successor, start_relay, first_runner, second_runner;
}

namespace softdpu::bench {
namespace {

using namespace test;

double memcpy_time(size_t size) {
    const std::string from = pattern(size);
    std::string to(size, 0);
    return microseconds_each([&] {
        std::memcpy(to.data(), from.data(), size);
        asm volatile("" : : "r"(to.data()) : "memory");
    });
}

double dma_task_time(size_t size) {
    const Card card;
    Memory from(card, pattern(size));
    Memory to(card, std::string(size, 0));
    const Own dma(query(doca_dma_create, card.dev), doca_dma_destroy);
    const auto ignore = [](auto*, doca_data, doca_data) {};
    OK(doca_dma_task_memcpy_set_conf(dma, ignore, ignore, 1));
    OK(doca_pe_connect_ctx(card.pe, doca_dma_as_ctx(dma)));
    OK(doca_ctx_start(doca_dma_as_ctx(dma)));
    doca_buf* destination = to.destination();
    doca_task* task = doca_dma_task_memcpy_as_task(
        query(doca_dma_task_memcpy_alloc_init, dma, from.source(), destination, doca_data{}));
    const double time = microseconds_each([&] {
        doca_buf_reset_data_len(destination);
        doca_task_submit(task);
        while (doca_pe_progress(card.pe) == 0) continue;
    });
    doca_task_free(task);
    OK(doca_ctx_stop(doca_dma_as_ctx(dma)));
    if (to.contents() != from.contents()) throw std::runtime_error("the copy is wrong");
    return time;
}

double futex_round_trip() {
    std::atomic<uint32_t> turn{0};
    const auto hand_over = [&](uint32_t next) {
        turn = next;
        futex_wake(turn);
    };
    const std::jthread other([&] {
        for (; turn != 2; futex_wait(turn, 0)) {
            if (turn == 1) hand_over(0);
        }
    });
    const double time = microseconds_each([&] {
        for (hand_over(1); turn == 1;) futex_wait(turn, 1);
    });
    hand_over(2);
    return time;
}

double rpc_round_trip() {
    const Card card;
    const Dpa dpa(card, bench_kernels);
    uint64_t number = 0;
    uint64_t calls = 0;
    const double time = microseconds_each([&] {
        doca_dpa_rpc(dpa.dpa, successor, &number, number);
        ++calls;
    });
    if (number != calls) throw std::runtime_error("calls were lost");
    return time;
}

double wake_up_round_trip() {
    constexpr uint64_t laps = 1000;
    const Card card;
    Dpa dpa(card, bench_kernels);
    const Own finished = started_event(card, dpa.dpa);
    const uint64_t shared = dpa.place(relay{});
    const std::array threads{dpa.thread(first_runner, shared), dpa.thread(second_runner, shared)};
    relay track{dpa.notifier(threads[0]), dpa.notifier(threads[1]), dpa.handle_of(finished)};
    OK(doca_dpa_h2d_memcpy(dpa.dpa, shared, &track, sizeof track));
    for (doca_dpa_thread* thread : threads) OK(doca_dpa_thread_run(thread));
    uint64_t races = 0;
    return microseconds_each([&] {
               dpa.rpc(start_relay, shared, laps);
               OK(doca_sync_event_wait_gt(finished, races++, UINT64_MAX));
           }) /
           laps;
}

const Rows local_rows([] {
    const Measure futex{"futex hand-off and back", futex_round_trip};
    return std::vector<Row>{
        {"µs",
         {"Local DMA, 64 B", [] { return dma_task_time(64); }},
         {"memcpy", [] { return memcpy_time(64); }}},
        {"µs",
         {"Local DMA, 1 MiB", [] { return dma_task_time(MiB); }},
         {"memcpy", [] { return memcpy_time(MiB); }}},
        {"µs", {"DPA RPC round trip", rpc_round_trip}, futex, {.at_most = 0.1}},
        {"µs", {"DPA thread wake-up and back", wake_up_round_trip}, futex, {.at_most = 0.1}}};
});

}  // namespace
}  // namespace softdpu::bench
