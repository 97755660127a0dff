// DOCA Verbs and a DPA context on the first port, with kernels that do one step each.
#pragma once

#include <doca_verbs_bridge.h>

#include "dpa_verbs/kernels.h"
#include "support/dpa.hpp"
#include "support/test.hpp"

extern "C" {
extern doca_dpa_app* dpa_verbs_kernels;
doca_dpa_func_t post_order, commit_ring, take_element, count_elements;
}

namespace softdpu::test {

class DpaVerbs : public testing::Test {
protected:
    ~DpaVerbs() override { EXPECT_EQ(ibv_dereg_mr(region), 0); }

    uint64_t at(size_t offset) const { return reinterpret_cast<uint64_t>(&memory[offset]); }
    doca_dpa_dev_verbs_sge piece(size_t offset, size_t length) const {
        return {at(offset), static_cast<uint32_t>(length), region->lkey};
    }

    uint64_t post(ring which, uint64_t queue, const order& given) {
        return dpa.rpc(post_order, which, queue, dpa.place(given));
    }
    void commit(ring which, uint64_t queue) const { dpa.rpc(commit_ring, which, queue); }
    uint64_t start(ring which, uint64_t queue, const order& given) {
        const uint64_t counter = post(which, queue, given);
        commit(which, queue);
        return counter;
    }

    bool take(doca_dpa_completion* from) const {
        return dpa.rpc(take_element, query(doca_dpa_completion_get_dpa_handle, from), slot) != 0;
    }
    element next(doca_dpa_completion* from) const {
        eventually([&] { return take(from); });
        return dpa.fetch<element>(slot);
    }

    /// A completion context whose thread adds 1 to `event` for each element.
    doca_dpa_completion* counted() {
        listener state{.event = dpa.handle_of(event)};
        const uint64_t address = dpa.place(state);
        doca_dpa_thread* thread = dpa.thread(count_elements, address);
        doca_dpa_completion* made = dpa.completion(16, thread);
        state.completion = query(doca_dpa_completion_get_dpa_handle, made);
        OK(doca_dpa_h2d_memcpy(dpa.dpa, address, &state, sizeof state));
        OK(doca_dpa_thread_run(thread));
        return made;
    }

    Card card;
    Own<doca_verbs_context> context{query(doca_verbs_context_create, card.info(), 0),
                                    doca_verbs_context_destroy};
    Own<doca_verbs_pd> pd{query(doca_verbs_pd_create, context), doca_verbs_pd_destroy};
    std::string memory = pattern(4096);
    ibv_mr* region = ibv_reg_mr_iova2(doca_verbs_bridge_verbs_pd_get_ibv_pd(pd), memory.data(),
                                      memory.size(), at(0),
                                      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                                          IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC);
    Dpa dpa{card, dpa_verbs_kernels};
    Own<doca_sync_event> event = started_event(card, dpa.dpa);
    uint64_t slot = dpa.place(element{});
    doca_dpa_completion* sent = dpa.completion(16);
    doca_dpa_completion* received = dpa.completion(16);
};

}  // namespace softdpu::test
