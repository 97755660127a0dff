// The plain TCP connections on which sessions begin. Anybody may write anything to them, so they
// never block, and hold no more than one short message of a caller's.
#pragma once

#include <map>
#include <vector>

#include "base/os.hpp"
#include "fabric/remote/transport.hpp"

namespace softdpu::fabric {

/// A message is its length, in two bytes, and then its contents. Not thread-safe.
class Sockets {
public:
    using SessionId = Transport::SessionId;

    /// Called only from `progress` and `read`. They may send and close.
    class Owner {
    public:
        virtual void accepted(SessionId session) = 0;
        virtual void received(SessionId session, Bytes message) = 0;
        /// The socket is closed already.
        virtual void hung_up(SessionId session) = 0;

    protected:
        ~Owner() = default;
    };

    explicit Sockets(Owner& owner);

    /// False if the port is taken.
    bool listen(lab::NetAddress address);
    SessionId dial(lab::NetAddress address);
    void send(SessionId session, Bytes head = {}, Bytes body = {});
    void close(SessionId session);
    /// Hands over all that has arrived on the session.
    void read(SessionId session);

    /// False if there was nothing to do.
    bool progress();
    /// Whether `progress` has work that does not make `descriptor` readable.
    bool has_chores() const { return !broken_.empty() || backlog_ == Backlog::waiting; }
    int descriptor() const { return epoll_.get(); }

private:
    using Length = uint16_t;

    struct Connection {
        Fd socket;
        std::vector<std::byte> unsent{};
        std::vector<std::byte> arrived{};
    };

    /// Callers that the kernel holds for us. They are `stuck` while we have no descriptor to spare.
    enum class Backlog { empty, waiting, stuck };

    bool watch(const Fd& socket, SessionId session) const;
    void accept_callers();
    void flush(SessionId session);
    void hang_up(SessionId session);

    Owner& owner_;
    Fd epoll_;
    Fd listener_;
    Backlog backlog_ = Backlog::empty;
    std::map<SessionId, Connection> connections_;
    std::vector<SessionId> broken_;
    SessionId last_session_ = 0;
};

}  // namespace softdpu::fabric
