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

    static void await_in_flow(const std::string& text) {
        eventually([&] { return output_of(softdpu({"flow"})).find(text) != std::string::npos; });
    }

    Card card{0};
    Card far_card{1};
    Sender sender{far_card};
    Receiver receiver{card};
    Pipeline flow{card};
};

inline doca_flow_fwd to_pipe(doca_flow_pipe* pipe) {
    doca_flow_fwd forward{.type = DOCA_FLOW_FWD_PIPE};
    forward.next_pipe = pipe;
    return forward;
}

inline doca_flow_fwd to_port(uint16_t port) {
    doca_flow_fwd forward{.type = DOCA_FLOW_FWD_PORT};
    forward.port_id = port;
    return forward;
}

}  // namespace softdpu::test
