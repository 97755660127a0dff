#pragma once

#include "net/support/ethernet.hpp"
#include "support/child.hpp"
#include "support/shell.hpp"
#include "support/test.hpp"

namespace softdpu::test {

/// The second port sends to the first.
class Cabled : public InScratch {
protected:
    Receiver::Arrival through(const std::string& frame) {
        OK(sender.send(frame));
        return receiver.next();
    }

    void receive_everything() { flow.add(flow.pipe({.forward = receiver.forward()})); }

    /// The sender's port, as port 1 and paired with port 0.
    doca_flow_port* far_port() {
        if (far_port_ != nullptr) return far_port_;
        far_port_ = Pipeline::start_port(far_card, 1);
        OK(doca_flow_port_pair(flow.port, far_port_));
        return far_port_;
    }

    /// What the receiver gets of `frame` if it leaves the sender's port through these actions.
    std::string sent_through(const doca_flow_actions& actions, const std::string& frame) {
        doca_flow_port_pipes_flush(flow.port);
        receive_everything();
        flow.add(flow.pipe({.actions = actions, .configure = in_egress}, far_port()));
        OK(doca_flow_entries_process(far_port(), 0, 0, 0));
        std::string result = through(frame).bytes;
        doca_flow_port_pipes_flush(far_port());
        return result;
    }

    /// A pipe that gives frames this metadata, and passes them to the receiver.
    doca_flow_fwd labelled(uint32_t label) {
        doca_flow_fwd forward{.type = DOCA_FLOW_FWD_PIPE};
        forward.next_pipe = flow.pipe({.root = false,
                                       .actions = {.meta = {.pkt_meta = DOCA_HTOBE32(label)}},
                                       .forward = receiver.forward()});
        flow.add(forward.next_pipe);
        return forward;
    }

    /// Begins again with other settings.
    void restart(const std::function<void(doca_flow_cfg*)>& configure) {
        std::destroy_at(&flow);
        std::construct_at(&flow, card, "vnf,isolated", configure);
    }

    static std::string trace_of(const std::string& frame) {
        return output_of(softdpu({"flow", "trace", write_capture("one.pcap", {frame})}));
    }

    static void await_in_flow(const std::string& text) {
        eventually([&] { return output_of(softdpu({"flow"})).find(text) != std::string::npos; });
    }

    Card card{0};
    Card far_card{1};
    Sender sender{far_card};
    Receiver receiver{card};
    Pipeline flow{card};

private:
    doca_flow_port* far_port_ = nullptr;
};

inline const doca_flow_fwd dropping{.type = DOCA_FLOW_FWD_DROP};

inline doca_flow_fwd to_pipe(doca_flow_pipe* pipe) {
    doca_flow_fwd forward{.type = DOCA_FLOW_FWD_PIPE};
    forward.next_pipe = pipe;
    return forward;
}

/// A tunnel that leads to the first port.
inline doca_flow_actions encapsulation(doca_flow_tun_type type, bool whole_frame,
                                       bool ip6 = false) {
    doca_flow_actions actions{.encap_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED};
    actions.encap_cfg.is_l2 = whole_frame;
    doca_flow_encap_action& encap = actions.encap_cfg.encap;
    encap.outer.eth = {{2, 0, 0, 0, 0, 9}, {2, 0x5d, 0, 0, 0, 1}};
    encap.outer.l3_type = ip6 ? DOCA_FLOW_L3_TYPE_IP6 : DOCA_FLOW_L3_TYPE_IP4;
    if (ip6)
        encap.outer.ip6 = {.src_ip = {0x20, 0, 0, 1}, .dst_ip = {0x20, 0, 0, 2}, .hop_limit = 64};
    if (!ip6) encap.outer.ip4 = {.src_ip = 0x01010101, .dst_ip = 0x02020202, .ttl = 64};
    encap.tun.type = type;
    return actions;
}

inline doca_flow_fwd to_port(uint16_t port) {
    doca_flow_fwd forward{.type = DOCA_FLOW_FWD_PORT};
    forward.port_id = port;
    return forward;
}

}  // namespace softdpu::test
