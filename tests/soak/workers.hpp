// Endless programs, in pairs. Each checks all that it receives, and starts again when its peer
// dies. It answers a message from its parent once it has finished another good round.
#pragma once

#include "support/child.hpp"

namespace softdpu::test::soak {

void rdma_server(const Channel& parent);
void rdma_client(const Channel& parent);
/// The server reads the client's memory both by DMA and from a DPA kernel.
void comch_server(const Channel& parent);
void comch_client(const Channel& parent);
/// The owner uses its memory in every way, and compares it with a model.
void memory_peer(const Channel& parent);
void memory_owner(const Channel& parent);
void ethernet_station(const Channel& parent);
/// Through librdmacm and libibverbs, if the build has them.
void verbs_server(const Channel& parent);
void verbs_client(const Channel& parent);

}  // namespace softdpu::test::soak
