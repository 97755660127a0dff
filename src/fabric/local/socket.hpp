// Unix sockets that carry one Message at a time, and a hello's files.
#pragma once

#include <string>

#include "fabric/local/message.hpp"
#include "fabric/local/peer.hpp"

namespace softdpu::fabric {

Fd listen_at(const std::string& path);
/// An empty Fd if nobody listens there.
Fd connect_to(const std::string& path);
std::array<Fd, 2> socket_pair();

/// For the tools: sends one message, and joins those that come back until the socket closes.
std::string ask_for_text(const Fd& socket, std::string_view question, std::string_view whom);

/// Never blocks. False if the socket is full or closed.
bool send_message(const Fd& socket, const Message& message, const Peer::Files* files = nullptr);

struct Received {
    enum class State { nothing_yet, message, closed };
    State state = State::nothing_yet;
    Message message;
    Peer::Files files;
};

/// Never blocks. A malformed message counts as the end of the conversation.
Received receive_message(const Fd& socket);

/// The process that sent `hello` over `socket`. Throws a Failure if it is unusable.
std::shared_ptr<Peer> peer_from_hello(const Fd& socket, Received hello);

}  // namespace softdpu::fabric
