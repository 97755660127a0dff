// The processes of the lab that are on other machines. Each listens at one of a run
// of ports at its node's address. Here it is a Peer whose arena is an empty stand-in, so all that
// is asked of it goes as a request.
#pragma once

#include <optional>
#include <vector>

#include "fabric/local/message.hpp"
#include "fabric/local/peer.hpp"
#include "fabric/remote/transport.hpp"
#include "lab/directory.hpp"

namespace softdpu::fabric {

/// The offset of this process's port, which it opens if need be. 0, and nothing listens, without
/// [network].
uint8_t own_port_offset();

/// Whether processes of `node` are reached over the network.
bool over_network(unsigned node);

/// The live process `id`; null if it has ended or does not answer. Throws if it refuses us.
std::shared_ptr<Peer> attach_remote(unsigned node, uint8_t port_offset, uint64_t id);

struct RemoteHolder {
    uint64_t entry = 0;
    lab::Holder holder;
};
/// The first of `entries` that is held in the lab's directory on the machine of `node`.
std::optional<RemoteHolder> find_remote_holder(unsigned node, std::span<const uint64_t> entries);
std::string numbered_entry(uint64_t entry);

bool send_to_remote(const Peer& peer, const Message& message);

/// Makes `word`, in the stand-in arena of a remote peer, hold `value` for as long as the real one
/// does. The peer looks whenever it announces a closure.
void follow_word(const Peer& peer, std::atomic<uint64_t>& word, uint64_t value);

/// Describes a request. Only the card can read it.
struct alignas(8) RequestHeader {
    std::array<std::byte, 176> bytes{};
};
/// A request arrives in pieces, each with the same header, which the handler may write on.
struct Piece {
    uint64_t offset = 0;
    uint64_t total = 0;
    Bytes bytes;
    bool last() const { return offset + bytes.size() == total; }
};
/// Runs on the device thread, and is set while the library loads.
using PieceHandler = void (*)(const Peer& sender, RequestHeader& header, const Piece& piece);
void set_piece_handler(PieceHandler handler);
/// Never waits for the peer. `contents` are free again on return.
void send_request(const Peer& peer, const RequestHeader& header, Bytes contents);

/// For the device thread, in the middle of some other wait.
void serve_network();
/// Tells the remote peers that this process is exiting.
void leave_network();

}  // namespace softdpu::fabric
