// Turns a direction's actions and forward into what the table keeps of them.
#pragma once

#include "doca/flow/actions.hpp"
#include "doca/flow/ct/settings.hpp"

namespace softdpu::doca {

class FlowPipe;

/// What a call says of one direction. The pointers may be null.
struct CtDirection {
    const doca_flow_ct_match* match = nullptr;
    const doca_flow_ct_actions* actions = nullptr;
    uint32_t forward_handle = 0;
    std::optional<neutral::Forward> forward{};  ///< From 3.4 on, in place of the handle.
};

/// For the CT pipe that the port is yet to have. Handles count from 1, as 0 is the pipe's forward.
void register_forwards(FlowPort& port, const doca_flow_fwd* forwards, std::span<uint32_t> handles);

class Treatments {
public:
    Treatments(FlowPipe& pipe, const CtSettings& settings, net::ConnectionTable& table);

    // These take Flow's lock.
    net::ConnectionTable::Treatment of(const CtDirection& given, bool reply);
    /// False if the program has reserved too few. Then it adds none.
    bool add_shared(const doca_flow_ct_actions* actions, std::span<uint32_t> handles);
    void update_shared(const doca_flow_ct_actions* actions, std::span<const uint32_t> handles);
    void remove_shared(std::span<const uint32_t> handles);

private:
    /// One of the pipe's templates. A direction's mark is written only if it has one.
    struct Plan {
        ActionTemplate actions;
        std::vector<net::action::Set> writes, marking_writes;
    };

    void add_plan(const ActionTemplate& actions);
    neutral::Actions decode(const doca_flow_ct_actions* array, size_t index) const;
    net::Rewrite rewrite_for(const neutral::Actions& given, bool reply) const;
    std::vector<net::Rewrite> rewrites_for(const doca_flow_ct_actions* actions, size_t count) const;
    uint32_t index_of(const neutral::Forward& forward);
    void check_shared(uint32_t handle) const;

    FlowPipe& pipe_;
    const CtSettings& settings_;
    net::ConnectionTable& table_;
    std::vector<Plan> plans_;  ///< Rewrites point into them.
    std::deque<uint32_t> free_handles_;
};

}  // namespace softdpu::doca
