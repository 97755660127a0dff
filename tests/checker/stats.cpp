// --stats.
#include "diag/stats.hpp"

#include "fixture.hpp"

namespace softdpu::test {
namespace {

class Stats : public WithKernels {
protected:
    /// True in the first process, as for `ran_again_with`.
    static bool ran_again(const char* check = "SOFTDPU_CHECK=warn") {
        return ran_again_with({check, "SOFTDPU_STATS=" + scratch_directory() + "/stats"});
    }

    /// What would be written if the program ended now.
    static Json counts() {
        diag::stats::write();
        return Json::parse(split(read_file(environment("SOFTDPU_STATS")), "\n").back());
    }
};

TEST_F(Stats, ABatchOfTasksSharesOneDoorbell) {
    if (ran_again()) return;
    Dma dma(card);
    dma.submit(dma.task(text.source(0, 3), text.destination(16, 3)), DOCA_TASK_SUBMIT_FLAG_NONE);
    OK(dma.copy(text.source(0, 4), text.destination(20, 4)));
    const Op& last = dma.submit(dma.task(text.source(0, 1), text.destination(24, 1)),
                                DOCA_TASK_SUBMIT_FLAG_NONE);
    for (int twice = 0; twice < 2; ++twice) doca_ctx_flush_tasks(dma.ctx);
    OK(card.wait(last));
    EXPECT_EQ(counts()["tasks"], 3);
    EXPECT_EQ(counts()["bytes"], 8);
    EXPECT_EQ(counts()["doorbells"], 2);
    EXPECT_EQ(counts()["side"], "dpu");
}

TEST_F(Stats, KernelsAndTheirRequestsAreCounted) {
    if (ran_again()) return;
    OK(doca_dpa_thread_run(copy_server(ARM_LAST)));
    post_copy();
    await(asleep, 1);
    EXPECT_EQ(counts()["dpa_rpcs"], 1);
    EXPECT_EQ(counts()["dpa_activations"], 1);
    EXPECT_EQ(counts()["requests"], 1);
    EXPECT_EQ(counts()["tasks"], 0);
}

TEST_F(Stats, WindowsAndTheStackAreSeenEvenWithChecksOff) {
    if (ran_again("SOFTDPU_CHECK=off")) return;
    alignas(64) std::array<uint64_t, 8> words{};
    const Memory memory(card, words.data(), sizeof words);
    for (int twice = 0; twice < 2; ++twice)
        dpa.rpc(peek, memory.dpa_handle(), memory.address(), 0L, 1L);
    dpa.rpc(poke, memory.dpa_handle(), memory.address(), 1L, uint64_t{THEN_RETURN}, 0L);
    EXPECT_EQ(counts()["window_reads"], 2);
    EXPECT_EQ(counts()["window_accesses"], 3);
    EXPECT_LT(counts()["dpa_peak_stack"], 1000);

    for (const uint64_t bytes : {3000, 2000}) dpa.rpc(use_stack, bytes);
    EXPECT_THAT(counts()["dpa_peak_stack"].get<int>(),
                testing::AllOf(testing::Ge(3000), testing::Lt(4000)));
    EXPECT_SILENT("dpa-stack");
    dpa.rpc(use_stack, uint64_t{20000});
    EXPECT_GE(counts()["dpa_peak_stack"], 20000);
    EXPECT_FINDINGS("dpa-stack");
}

TEST(StatsFile, HasOneLineForEachProcessThatOpenedADevice) {
    const std::string path = scratch_directory() + "/stats";
    const std::vector<std::string> counted{"SOFTDPU_STATS=" + path};
    EXPECT_EQ(Child([](const Channel&) {}, counted).finish(), 0);
    for (int twice = 0; twice < 2; ++twice)
        EXPECT_EQ(Child([](const Channel&) { const Card card; }, counted).finish(), 0);
    EXPECT_EQ(split(read_file(path), "\n").size(), 2);
}

}  // namespace
}  // namespace softdpu::test
