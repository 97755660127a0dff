// From release 3.1 on, the program numbers a running queue.
#pragma once

#include <map>

#include "doca/common/task/context.hpp"

namespace softdpu::doca {

/// `taken` has the port's chosen ids for this direction, and `of_dpdk` is how many DPDK uses.
template <class Queue>
void choose_queue_id(const Context& context, Queue* queue, uint16_t id,
                     std::map<uint16_t, Queue*>& taken, size_t of_dpdk) {
    for (const auto& [other_id, other] : taken) {
        if (other == queue)
            refuse_state(context.subject(),
                         fmt::format("the queue already has the id {}", other_id),
                         DOCA_ERROR_ALREADY_EXIST);
    }
    if (id < of_dpdk || !taken.emplace(id, queue).second)
        refuse_argument(fmt::format("another queue of the device has the id {}", id),
                        DOCA_ERROR_IN_USE);
}

template <class Queue>
void forget_queue_id(Queue* queue, std::map<uint16_t, Queue*>& taken) {
    std::erase_if(taken, [&](const auto& chosen) { return chosen.second == queue; });
}

}  // namespace softdpu::doca
