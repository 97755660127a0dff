// How Flow behaves for each release whose calls differ. Its structures are in doca_flow.h.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace softdpu::doca {

struct FlowRelease {
    /// Whether a port has only the action memory that the program asks for.
    enum class ActionMemory {
        unlimited,
        reserved,
        /// Programs that were built for 2.9 against 3.0's calls ask for none, and give ids as text.
        unless_id_is_text
    };

    unsigned form;  ///< SOFTDPU_FLOW_FORM.
    ActionMemory action_memory = ActionMemory::unless_id_is_text;
    bool random_in_host_order = false;
    /// A forward may name a DPDK port that Flow has not started.
    bool reaches_unstarted_ports = false;
    /// In an ordered list, a meter without a rate leaves that to each entry.
    bool lists_defer_meters = false;
    /// NVIDIA's samples add more than 128 entries at once, and nobody has reported a refusal.
    bool deep_queues = false;
    /// A batch may be longer than its queue, as in NVIDIA's flow_aging.
    bool long_batches = false;
    bool needs_port_id = false;
    /// A pipe names some key to show that it encrypts, and each entry the one that it uses.
    bool dummy_keys = false;
    /// Decryption leaves its verdict on replays in the low byte of meta.u32[0].
    bool replays_in_meta = false;
    /// Each counter in an ordered list counts at its own place, and has a result of its own.
    bool lists_count_apart = false;
    /// What doca_flow_crypto_ipsec_resource_handle returns when nothing is left to do.
    int end_of_ipsec_cycle = -1;
    uint32_t batch_flag = 1;
};

inline constexpr std::array<FlowRelease, 6> flow_releases{{
    {.form = 209,
     .action_memory = FlowRelease::ActionMemory::unlimited,
     .random_in_host_order = true,
     .reaches_unstarted_ports = true,
     .lists_defer_meters = true,
     .dummy_keys = true,
     .replays_in_meta = true},
    {.form = 210,
     .action_memory = FlowRelease::ActionMemory::reserved,
     .long_batches = true,
     .dummy_keys = true},
    {.form = 300},
    {.form = 302, .deep_queues = true},
    {.form = 303,
     .deep_queues = true,
     .needs_port_id = true,
     .lists_count_apart = true,
     .end_of_ipsec_cycle = 0,
     .batch_flag = 2},
    {.form = 304,
     .deep_queues = true,
     .needs_port_id = true,
     .lists_count_apart = true,
     .end_of_ipsec_cycle = 0,
     .batch_flag = 2},
}};

/// A form that has no row does not compile.
consteval FlowRelease flow_release(unsigned form) {
    return *std::ranges::find(flow_releases, form, &FlowRelease::form);
}

}  // namespace softdpu::doca
