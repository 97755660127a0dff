// The processes that this one is attached to. Attachment is mutual and lasts until one of the two
// ends, which the other sees as the end of their socket.
#pragma once

#include <functional>
#include <vector>

#include "fabric/local/message.hpp"
#include "fabric/local/peer.hpp"
#include "lab/directory.hpp"

namespace softdpu::fabric {

/// Makes this process reachable by others. Programs that share nothing never join.
const lab::Directory& join_lab();

/// The live process `id`, attaching to it if need be; null if there is none.
std::shared_ptr<Peer> attach(uint64_t id);

/// This process and all that are attached to it.
std::vector<std::shared_ptr<Peer>> live_peers();

/// Kicks the live processes with this tag, or all of them.
void kick_peers(std::optional<uint16_t> tag = std::nullopt);

/// Never blocks. False if the peer is lost, or its socket is full for now.
bool send_to(const Peer& peer, const Message& message);

/// Handlers run on the device thread, and are set while the library loads.
using MessageHandler = void (*)(const std::shared_ptr<Peer>& sender, const Message& message);
void set_message_handler(MessageType type, MessageHandler handler);

// For the network, whose peers count among the live ones. Call the last on the device thread.
void enrol_remote(const std::shared_ptr<Peer>& peer);
void strike_remote(const std::shared_ptr<Peer>& peer);
void deliver_later(const std::shared_ptr<Peer>& sender, const Message& message);

/// On the device thread, serves requests and notices deaths in the middle of some other wait, so
/// that two device threads never wait for each other. Elsewhere it does nothing.
void keep_serving();

}  // namespace softdpu::fabric
