// Ordered messages between machines. UCX provides them, in a module that is loaded on first use.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "lab/topology.hpp"

namespace softdpu::fabric {

using Bytes = std::span<const std::byte>;

/// A session begins as a plain socket, which carries the few short messages of a handshake. UCX
/// sees nothing of it until both ends `establish` it. Not thread-safe.
class Transport {
public:
    using SessionId = uint64_t;
    using Signature = std::array<std::byte, 32>;

    /// Called only from `progress`.
    class Events {
    public:
        virtual void accepted(SessionId session) = 0;
        virtual void received(SessionId session, Bytes message) = 0;
        /// The session must still be closed. `exited` if its far end had called `announce_exit`.
        virtual void failed(SessionId session, bool exited) = 0;

    protected:
        ~Events() = default;
    };

    /// The longest message that travels without being cut up and copied together again.
    static constexpr size_t ideal_message = 63 * KiB;
    /// The longest before a session is established. It has room for a UCX address with many
    /// devices.
    static constexpr size_t longest_greeting = 16 * KiB;

    Transport() = default;
    Transport(const Transport&) = delete;
    Transport& operator=(const Transport&) = delete;
    virtual ~Transport() = default;

    /// False if the port is taken.
    virtual bool listen(lab::NetAddress address) = 0;
    virtual SessionId dial(lab::NetAddress address) = 0;
    /// What the far end needs to establish this session.
    virtual std::vector<std::byte> address_of(SessionId session) = 0;
    /// UCX trusts `far_address`, so its sender must have been authenticated.
    virtual void establish(SessionId session, Bytes far_address) = 0;
    /// The message is `head` and then `body`; both are free again on return.
    virtual void send(SessionId session, Bytes head, Bytes body) = 0;
    /// Overtakes whatever waits to be sent. It ends a handshake that the far end has not finished.
    virtual void announce_exit(SessionId session) = 0;
    /// Drops what has not been sent.
    virtual void close(SessionId session) = 0;

    /// False if there was nothing to do.
    virtual bool progress() = 0;
    /// Makes one of `descriptors` readable at the next event. False if there already is one.
    virtual bool arm() = 0;
    virtual std::vector<int> descriptors() const = 0;

    // Here, so that OpenSSL too is loaded only when it is used.
    virtual Signature sign(std::string_view secret, Bytes text) const = 0;
    virtual bool verify(std::string_view secret, Bytes text, const Signature& signature) const = 0;
};

/// UCX opens descriptors at any time, also on its own thread, and the program's output must not go
/// to one. So each standard stream that is closed gets a descriptor that cannot be read or written.
void occupy_closed_streams();

/// A transport that uses the interface with the address `own`. Throws a Failure.
std::unique_ptr<Transport> load_transport(lab::NetAddress own, Transport::Events& events);

/// Set while this thread lets UCX choose its devices, which must not be the ones that we stand for.
extern constinit thread_local bool looking_for_real_devices;

}  // namespace softdpu::fabric

/// The module's one entry point.
extern "C" softdpu::fabric::Transport* softdpu_make_transport(
    softdpu::lab::NetAddress own, softdpu::fabric::Transport::Events& events);
