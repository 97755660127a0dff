// Takes the network's current frame through a port's pipes. The network must be locked.
#pragma once

#include "net/wire/datapath.hpp"

namespace softdpu::net {

/// With a `trace` it is only a rehearsal: nothing is counted or sent, and each step is described.
Drop steer_ingress(Datapath& network, Port& port, std::string* trace = nullptr);
Drop steer_egress(Datapath& network, Port& port);

bool has_entries(const std::shared_ptr<Pipe>& pipe);

}  // namespace softdpu::net
