// RPCs, messages, command queues, handlers and windows.
#include "flexio/fixture.hpp"

namespace softdpu::test {
namespace {

class FlexioProcess : public Flexio {
protected:
    flexio_cmdq* command_queue(int workers, flexio_cmdq_state state) const {
        flexio_cmdq_attr attributes{workers, 1, state};
        flexio_cmdq* queue = nullptr;
        DONE(flexio_cmdq_create(process, &attributes, &queue));
        return queue;
    }
};

TEST_F(FlexioProcess, AnRpcReturnsItsResultAndPrintsToTheStreamsThatWantItsLevel) {
    std::array<std::array<char, 64>, 2> texts{};
    std::array<FILE*, 2> files{};
    std::array<flexio_msg_stream*, 2> streams{};
    for (int i = 0; i < 2; ++i) {
        flexio_msg_stream_attr_t attributes{.level = FLEXIO_MSG_DEV_INFO};
        files[i] = fmemopen(texts[i].data(), texts[i].size(), "w");
        DONE(flexio_msg_stream_create(process, &attributes, files[i], nullptr, &streams[i]));
        EXPECT_EQ(flexio_msg_stream_get_id(streams[i]), i);
    }
    EXPECT_EQ(call(add_and_tell, uint64_t{1} << 40, 2), (uint64_t{1} << 40) + 2);
    DONE(flexio_msg_stream_level_set(streams[0], FLEXIO_MSG_DEV_NO_PRINT));
    DONE(flexio_msg_stream_level_set(streams[1], FLEXIO_MSG_DEV_DEBUG));
    call(add_and_tell, uint64_t{1}, 2);
    EXPECT_STREQ(texts[0].data(), "sum 1099511627778\n");
    EXPECT_STREQ(texts[1].data(), "error\ndebug\nerror\n");
    for (flexio_msg_stream* stream : streams) DONE(flexio_msg_stream_destroy(stream));
    for (FILE* file : files) std::fclose(file);
    EXPECT_SILENT("object-state");

    call(add_and_tell, uint64_t{1}, 2);
    EXPECT_FINDINGS("object-state");
}

TEST_F(FlexioProcess, AnApplicationIsFoundByItsName) {
    flexio_app_select_attr wanted{"flexio_kernels"};
    flexio_app* app = nullptr;
    DONE(flexio_app_get(&wanted, &app));
    EXPECT_EQ(app, flexio_kernels);
    wanted.app_name = "other";
    EXPECT_EQ(flexio_app_get(&wanted, &app), FLEXIO_STATUS_FAILED);
    EXPECT_THAT(message_of("argument-invalid"), HasSubstr("it has flexio_kernels"));
}

TEST_F(FlexioProcess, WrongHandlesAreRefusedAndNullOnesMayBeDestroyed) {
    flexio_process* other = nullptr;
    flexio_window* window = nullptr;
    EXPECT_REFUSED(flexio_process_create(nullptr, flexio_kernels, nullptr, &other),
                   FLEXIO_STATUS_FAILED, "handle-invalid");
    EXPECT_REFUSED(flexio_window_create(process, reinterpret_cast<ibv_pd*>(context), &window),
                   FLEXIO_STATUS_FAILED, "handle-invalid");
    EXPECT_REFUSED(flexio_process_call(process, take_frames, nullptr), FLEXIO_STATUS_FAILED,
                   "argument-invalid");
    EXPECT_REFUSED(flexio_uar_destroy(flexio_process_get_uar(process)), FLEXIO_STATUS_FAILED,
                   "argument-invalid");
    DONE(flexio_process_destroy(nullptr));
    DONE(flexio_cq_destroy(nullptr));
}

TEST_F(FlexioProcess, TheHeapIsCountedAndItsBlocksBoundTheHostsCopies) {
    uint64_t word = 7;
    const uint64_t address = zeroes(100);
    flexio_heap_mem_info info{};
    DONE(flexio_process_mem_info_get(process, &info));
    EXPECT_EQ(info.requested, 100U);
    EXPECT_REFUSED(flexio_host2dev_memcpy(process, &word, 8, address + 96), FLEXIO_STATUS_FAILED,
                   "argument-invalid");
    DONE(flexio_buf_dev_memset(process, 1, 2, address));
    EXPECT_EQ(call(load_word, address), 0x101U);
    DONE(flexio_buf_dev_free(process, address));
}

TEST_F(FlexioProcess, AFaultLeavesTheProcessFatalAndTheHostRunning) {
    EXPECT_EQ(flexio_err_status_get(process), 0);
    EXPECT_REFUSED(flexio_process_call(process, give_up, nullptr, uint64_t{130}),
                   FLEXIO_STATUS_FATAL_ERR, "dpa-fault");
    EXPECT_EQ(flexio_err_status_get(process), 130);
    EXPECT_REFUSED(flexio_process_call(process, give_up, nullptr, uint64_t{1}),
                   FLEXIO_STATUS_FAILED, "object-state");
}

TEST_F(FlexioProcess, TheRulesOfTheDpaApply) {
    static const uint64_t on_host = 5;
    call(load_word, &on_host);
    EXPECT_FINDINGS("dpa-bad-address");
    call(recurse, uint64_t{40});
    EXPECT_FINDINGS("dpa-stack");
}

TEST_F(FlexioProcess, TasksBeginOnceTheirQueueRunsAndRunSideBySide) {
    const uint64_t count = zeroes(8);
    flexio_cmdq* queue = command_queue(2, FLEXIO_CMDQ_STATE_PENDING);
    for (int i = 0; i < 5; ++i) DONE(flexio_cmdq_task_add(queue, meet, count));
    EXPECT_EQ(flexio_cmdq_is_empty(queue), 0);
    EXPECT_EQ(call(load_word, count), 0U);
    DONE(flexio_cmdq_state_running(queue));
    eventually([&] { return flexio_cmdq_is_empty(queue) == 1; });
    EXPECT_EQ(call(load_word, count), 5U);
    DONE(flexio_cmdq_destroy(queue));
}

TEST_F(FlexioProcess, TheTasksOfOneWorkerDoNotRace) {
    const uint64_t count = zeroes(8);
    flexio_cmdq* queue = command_queue(1, FLEXIO_CMDQ_STATE_RUNNING);
    for (int i = 0; i < 9; ++i) DONE(flexio_cmdq_task_add(queue, increment, count));
    eventually([&] { return flexio_cmdq_is_empty(queue) == 1; });
    EXPECT_EQ(call(increment, count), 10U);
}

TEST_F(FlexioProcess, DestroyingAQueueEndsATaskThatSpins) {
    const uint64_t count = zeroes(8);
    flexio_cmdq* queue = command_queue(1, FLEXIO_CMDQ_STATE_RUNNING);
    for (int i = 0; i < 2; ++i) DONE(flexio_cmdq_task_add(queue, meet, count));
    eventually([&] { return call(load_word, count) == 1; });
    DONE(flexio_cmdq_destroy(queue));
    EXPECT_EQ(call(load_word, count), 1U);
}

TEST_F(FlexioProcess, AnEventBeforeRunIsKept) {
    const uint64_t word = zeroes(8), storage = zeroes(8);
    flexio_event_handler* handler = handler_for(note_thread, storage);
    const uint32_t id = flexio_event_handler_get_activation_id(handler);
    call(activate, id);
    EXPECT_EQ(call(load_word, word), 0U);
    DONE(flexio_event_handler_run(handler, word));
    eventually([&] { return call(load_word, word) == storage; });
    DONE(flexio_event_handler_destroy(handler));
    call(activate, id);
    EXPECT_THAT(message_of("handle-invalid"), HasSubstr("destroyed"));
}

class FlexioWindow : public Flexio {
protected:
    FlexioWindow() {
        flexio_window* window = nullptr;
        DONE(flexio_window_create(process, pd, &window));
        id = flexio_window_get_id(window);
    }
    ~FlexioWindow() override {
        ibv_dereg_mr(first);
        ibv_dereg_mr(second);
    }

    uint64_t use(window_use how, std::optional<uint32_t> key = {}, size_t word = 0) {
        return call(use_window, id, key.value_or(first->lkey), &words.at(word), how);
    }

    alignas(64) std::array<uint64_t, 24> words{};
    ibv_mr* first = ibv_reg_mr(pd, words.data(), 64, int{IBV_ACCESS_LOCAL_WRITE});
    ibv_mr* second = ibv_reg_mr(pd, &words[16], 64, int{IBV_ACCESS_LOCAL_WRITE});
    uint32_t id = 0;
};

TEST_F(FlexioWindow, BothGenerationsReachTheHostsMemory) {
    for (const window_use how : {WINDOW_INCREMENT, WINDOW_OLDER_CALLS, WINDOW_COPY})
        EXPECT_EQ(use(how), 0U);
    EXPECT_EQ(words[0], 3U);
    call(copy_between_windows, id, first->lkey, words.data(), second->lkey, &words[16]);
    EXPECT_EQ(words[16], 3U);
    EXPECT_SILENT("dpa-window-not-current", "verbs-key");
}

TEST_F(FlexioWindow, MistakesAreExplained) {
    EXPECT_EQ(use(WINDOW_INCREMENT, __builtin_bswap32(first->lkey)), 1U);
    EXPECT_THAT(message_of("verbs-key"), HasSubstr("other byte order"));
    EXPECT_EQ(use(WINDOW_INCREMENT, {}, 16), 1U);
    EXPECT_THAT(message_of("verbs-key"), HasSubstr("covers 64 bytes"));
    EXPECT_EQ(use(WINDOW_NO_CONFIG), 1U);
    EXPECT_FINDINGS("object-state");
    use(WINDOW_NO_WRITE_BACK);
    EXPECT_FINDINGS("dpa-window-not-written-back");
    use(WINDOW_PAST_END);
    EXPECT_FINDINGS("dpa-bad-address");
    ++id;
    EXPECT_EQ(use(WINDOW_INCREMENT), 1U);
    EXPECT_FINDINGS("handle-invalid");
}

}  // namespace
}  // namespace softdpu::test
