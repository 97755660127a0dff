// A FlexIO process on the first port, with short spellings for its heap and queues.
#pragma once

#include <libflexio/flexio.h>

#include "flexio/kernels.h"
#include "support/test.hpp"

extern "C" {
extern flexio_app* flexio_kernels;
flexio_func_t add_and_tell, load_word, give_up, recurse, meet, increment, ring_doorbell, activate,
    note_thread, use_window, copy_between_windows, take_frames, post_receive_entry;
}

namespace softdpu::test {

#define DONE(call) EXPECT_EQ(call, FLEXIO_STATUS_SUCCESS)

class Flexio : public testing::Test {
protected:
    struct Completions {
        flexio_cq* cq = nullptr;
        uint32_t number = 0;
        uint64_t ring = 0;
        uint64_t record = 0;
    };

    Flexio() {
        ibv_device** devices = ibv_get_device_list(nullptr);
        for (ibv_device** device = devices; *device != nullptr; ++device) {
            if (std::string_view((*device)->name) == "mlx5_0") context = ibv_open_device(*device);
        }
        ibv_free_device_list(devices);
        pd = ibv_alloc_pd(context);
        const flexio_process_attr attributes{pd};
        DONE(flexio_process_create(context, flexio_kernels, &attributes, &process));
    }

    ~Flexio() override {
        DONE(flexio_process_destroy(process));
        EXPECT_EQ(ibv_dealloc_pd(pd), 0);
        EXPECT_EQ(ibv_close_device(context), 0);
    }

    template <class... Arguments>
    uint64_t call(flexio_func_t* function, Arguments... arguments) const {
        uint64_t result = UINT64_MAX;
        DONE(flexio_process_call(process, function, &result, arguments...));
        return result;
    }

    uint64_t block(const std::string& contents) const {
        flexio_uintptr_t address = 0;
        DONE(flexio_copy_from_host(process, const_cast<char*>(contents.data()), contents.size(),
                                   &address));
        return address;
    }
    uint64_t zeroes(size_t size) const { return block(std::string(size, 0)); }

    template <class T>
    void store(uint64_t address, T value) const {
        DONE(flexio_host2dev_memcpy(process, &value, sizeof value, address));
    }

    uint32_t key_for(uint64_t address, size_t size, int access = IBV_ACCESS_LOCAL_WRITE) const {
        flexio_mkey_attr attributes{pd, address, size, access};
        flexio_mkey* key = nullptr;
        DONE(flexio_device_mkey_create(process, &attributes, &key));
        return flexio_mkey_get_id(key);
    }

    flexio_event_handler* handler_for(flexio_func_t* function, uint64_t storage = 0) const {
        flexio_event_handler_attr attributes{.host_stub_func = function,
                                             .thread_local_storage_daddr = storage};
        flexio_event_handler* handler = nullptr;
        DONE(flexio_event_handler_create(process, &attributes, &handler));
        return handler;
    }

    Completions completions(flexio_event_handler* handler = nullptr, char preset = 1) const {
        Completions made{.ring = block(std::string(DEPTH * sizeof(mlx5_cqe64), preset)),
                         .record = zeroes(8)};
        flexio_cq_attr attributes{.log_cq_depth = LOG_DEPTH,
                                  .element_type = FLEXIO_CQ_ELEMENT_TYPE_NON_DPA_CQ,
                                  .cq_dbr_daddr = made.record,
                                  .cq_ring_qmem = {.daddr = made.ring}};
        if (handler != nullptr) {
            attributes.element_type = FLEXIO_CQ_ELEMENT_TYPE_DPA_THREAD;
            attributes.thread = flexio_event_handler_get_thread(handler);
        }
        DONE(flexio_cq_create(process, nullptr, &attributes, &made.cq));
        made.number = flexio_cq_get_cq_num(made.cq);
        return made;
    }

    /// Waits for the entry, which must be of the ring's first lap.
    mlx5_err_cqe completion(const Completions& queue, size_t index) const {
        std::array<uint64_t, 8> words{};
        const uint64_t entry = queue.ring + index * sizeof words;
        eventually([&] { return (call(load_word, entry + 56) >> 56 & 1) == 0; });
        for (size_t i = 0; i < words.size(); ++i) words[i] = call(load_word, entry + 8 * i);
        return std::bit_cast<mlx5_err_cqe>(words);
    }

    /// Takes the findings, which must be of this one rule.
    static std::string message_of(const std::string& rule) {
        auto found = take_findings_with_messages();
        EXPECT_EQ(found.size(), 1U) << testing::PrintToString(found);
        return found[rule];
    }

    ibv_context* context = nullptr;
    ibv_pd* pd = nullptr;
    flexio_process* process = nullptr;
};

}  // namespace softdpu::test
