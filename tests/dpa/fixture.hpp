#pragma once

#include "kernels.h"
#include "support/dpa.hpp"
#include "support/test.hpp"

extern "C" {
extern doca_dpa_app* test_kernels;
doca_dpa_func_t mix, count_calls, load, greet, swap_in_table, meet_and_sign, store, spin, notify,
    count_activations, sign_in_storage, poll_completion, send_word, write_and_signal, post_receive,
    double_messages, copy_then_wait, open_consumer, copy_and_echo, poll_window;
}

namespace softdpu::test {

class OnDpa : public testing::Test {
protected:
    void await_count(uint64_t count) const {
        OK(doca_sync_event_wait_gt(event, count - 1, UINT64_MAX));
    }

    /// Adds 1 to `event` when it ends.
    template <class... Arguments>
    void launch(unsigned ranks, doca_dpa_func_t* kernel, Arguments... arguments) {
        OK(doca_dpa_kernel_launch_update_add(dpa.dpa, nullptr, 0, event, 1, ranks, kernel,
                                             arguments...));
    }

    void update(uint64_t address, service state) const {
        OK(doca_dpa_h2d_memcpy(dpa.dpa, address, &state, sizeof state));
    }

    Card card;
    Dpa dpa{card, test_kernels};
    Own<doca_sync_event> event = started_event(card, dpa.dpa);
};

}  // namespace softdpu::test
