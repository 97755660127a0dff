// Work within one process, each beside its baseline.
#include <benchmark/benchmark.h>

#include <cstring>
#include <thread>

#include "base/wait.hpp"
#include "relay.h"
#include "support/dpa.hpp"

extern "C" {
extern doca_dpa_app* bench_kernels;
doca_dpa_func_t successor, start_relay, first_runner, second_runner;
}

namespace softdpu::test {
namespace {

void memcpy_baseline(benchmark::State& state) {
    const std::string from = pattern(state.range());
    std::string to(from.size(), 0);
    while (state.KeepRunning()) {
        benchmark::DoNotOptimize(std::memcpy(to.data(), from.data(), from.size()));
        benchmark::ClobberMemory();
    }
}

void dma_task(benchmark::State& state) {
    const Card card;
    Memory from(card, pattern(state.range()));
    Memory to(card, std::string(from.size, 0));
    const Own dma(query(doca_dma_create, card.dev), doca_dma_destroy);
    const auto ignore = [](auto*, doca_data, doca_data) {};
    OK(doca_dma_task_memcpy_set_conf(dma, ignore, ignore, 1));
    OK(doca_pe_connect_ctx(card.pe, doca_dma_as_ctx(dma)));
    OK(doca_ctx_start(doca_dma_as_ctx(dma)));
    doca_buf* destination = to.destination();
    doca_task* task = doca_dma_task_memcpy_as_task(
        query(doca_dma_task_memcpy_alloc_init, dma, from.source(), destination, doca_data{}));
    while (state.KeepRunning()) {
        doca_buf_reset_data_len(destination);
        doca_task_submit(task);
        while (doca_pe_progress(card.pe) == 0) continue;
    }
    if (to.contents() != from.contents()) state.SkipWithError("the copy is wrong");
    doca_task_free(task);
    OK(doca_ctx_stop(doca_dma_as_ctx(dma)));
}

/// There and back.
void futex_round_trip(benchmark::State& state) {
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
    while (state.KeepRunning()) {
        for (hand_over(1); turn == 1;) futex_wait(turn, 1);
    }
    hand_over(2);
}

void dpa_rpc_round_trip(benchmark::State& state) {
    const Card card;
    const Dpa dpa(card, bench_kernels);
    uint64_t number = 0;
    while (state.KeepRunning()) doca_dpa_rpc(dpa.dpa, successor, &number, number);
    if (number != static_cast<uint64_t>(state.iterations())) state.SkipWithError("calls were lost");
}

/// There and back.
void dpa_wake_up_round_trip(benchmark::State& state) {
    constexpr uint64_t laps = 10'000;
    const Card card;
    Dpa dpa(card, bench_kernels);
    const Own finished = started_event(card, dpa.dpa);
    const uint64_t shared = dpa.place(relay{});
    const std::array threads{dpa.thread(first_runner, shared), dpa.thread(second_runner, shared)};
    relay track{dpa.notifier(threads[0]), dpa.notifier(threads[1]), dpa.handle_of(finished)};
    OK(doca_dpa_h2d_memcpy(dpa.dpa, shared, &track, sizeof track));
    for (doca_dpa_thread* thread : threads) OK(doca_dpa_thread_run(thread));
    for (uint64_t races = 0; state.KeepRunningBatch(laps); ++races) {
        dpa.rpc(start_relay, shared, laps);
        OK(doca_sync_event_wait_gt(finished, races, UINT64_MAX));
    }
}

BENCHMARK(memcpy_baseline)->Arg(64)->Arg(1 << 20)->UseRealTime();
BENCHMARK(dma_task)->Arg(64)->Arg(1 << 20)->UseRealTime();
BENCHMARK(futex_round_trip)->UseRealTime();
BENCHMARK(dpa_rpc_round_trip)->UseRealTime();
BENCHMARK(dpa_wake_up_round_trip)->UseRealTime();

}  // namespace
}  // namespace softdpu::test

BENCHMARK_MAIN();
