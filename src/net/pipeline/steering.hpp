// Takes a burst's current frame through a port's pipes.
#pragma once

#include "net/wire/burst.hpp"

namespace softdpu::net {

Drop steer_ingress(Burst& burst, Port& port);
Drop steer_egress(Burst& burst, Port& port);

/// Nothing is counted or sent, and each step is described in `trace`.
Drop rehearse_ingress(Burst& burst, Port& port, std::string& trace);

bool has_entries(const std::shared_ptr<Pipe>& pipe);

}  // namespace softdpu::net
