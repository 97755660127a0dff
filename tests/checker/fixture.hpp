#pragma once

#include <nlohmann/json.hpp>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kernels.h"
#include "support/child.hpp"
#include "support/comch.hpp"
#include "support/dpa.hpp"
#include "support/rdma.hpp"
#include "support/shell.hpp"

extern "C" {
extern doca_dpa_app* checker_kernels;
doca_dpa_func_t serve, consume, open_consumer, notify, copy, copy_often, send_bytes,
    next_completion_type, load, fill, use_own_memory, peek, poke, use_stack, spin_until,
    sleep_until;
}

namespace softdpu::test {

using Json = nlohmann::json;

inline constexpr uint32_t flush_flag = 1;

/// Options are fixed when the library loads, so a test that needs some runs again in a new process.
/// True in the first process, which then has nothing more to do.
inline bool ran_again_with(std::vector<std::string> variables) {
    if (!environment("TEST_IS_RERUN").empty()) return false;
    const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
    variables.emplace_back("TEST_IS_RERUN=1");
    const Captured result =
        capture({std::filesystem::read_symlink("/proc/self/exe"),
                 std::string("--gtest_filter=") + test.test_suite_name() + "." + test.name()},
                {.variables = variables});
    EXPECT_EQ(result.status, 0) << result.output;
    EXPECT_THAT(result.output, HasSubstr("PASSED  ] 1 test"));
    return true;
}

/// Returns once every rule about waiting has had its chance with what is stuck now, by tripping
/// one.
inline void outwait_the_rules() {
    const Card card;
    Memory memory(card, "ab");
    const Dma dma(card);
    doca_task* task = dma.task(memory.source(0, 1), memory.destination(1));
    doca_ctx_stop(dma.ctx);
    await_finding("stop-blocked");
    doca_task_free(task);
}

/// Waits until `softdpu status` shows `text`, and returns all that it shows.
inline std::string await_status(const std::string& text) {
    std::string shown;
    eventually(
        [&] { return (shown = output_of(softdpu({"status"}))).find(text) != std::string::npos; });
    return shown;
}

class WithKernels : public testing::Test {
protected:
    /// A thread that handles the completions of `post_copy`. It is not yet run.
    doca_dpa_thread* copy_server(arming when) {
        const uint64_t state = dpa.place(server{});
        doca_dpa_thread* thread = dpa.thread(serve, state);
        doca_dpa_completion* completion = dpa.completion(8, thread);
        server filled{query(doca_dpa_completion_get_dpa_handle, completion), dpa.handle_of(handled),
                      dpa.handle_of(asleep), when};
        OK(doca_dpa_h2d_memcpy(dpa.dpa, state, &filled, sizeof filled));
        operations = dpa.async_ops(completion);
        return thread;
    }

    void post_copy(uint32_t flags = flush_flag) {
        dpa.rpc(copy, operations, text.dpa_handle(), text.address(), flags);
    }

    /// An RDMA context of the DPA, connected to `cpu`.
    uint64_t connect(Rdma& cpu, doca_dpa_completion* completion) {
        doca_rdma* rdma = dpa.keep(query(doca_rdma_create, card.dev), doca_rdma_destroy);
        OK(doca_rdma_dpa_completion_attach(rdma, completion));
        start_on_dpa(doca_rdma_as_ctx(rdma));
        const void* bytes = nullptr;
        size_t length = 0;
        doca_rdma_connection* connection = query(doca_rdma_export, rdma, &bytes, &length);
        const std::string theirs = cpu.export_connection();
        cpu.connect(as_text(bytes, length));
        OK(doca_rdma_connect(rdma, theirs.data(), theirs.size(), connection));
        return query(doca_rdma_get_dpa_handle, rdma);
    }

    void start_on_dpa(doca_ctx* ctx) {
        OK(doca_ctx_set_datapath_on_dpa(ctx, dpa.dpa));
        OK(doca_ctx_start(dpa.keep(ctx, doca_ctx_stop)));
    }

    static void await(doca_sync_event* event, uint64_t count) {
        OK(doca_sync_event_wait_gt(event, count - 1, UINT64_MAX));
    }

    Card card;
    Memory text{card, "0123456789abcdef................"};
    Dpa dpa{card, checker_kernels};
    Own<doca_sync_event> handled = started_event(card, dpa.dpa);
    Own<doca_sync_event> asleep = started_event(card, dpa.dpa);
    uint64_t operations = 0;
};

}  // namespace softdpu::test
