#include "ucx/sockets.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>

#include <bit>
#include <cstring>

namespace softdpu::fabric {
namespace {

constexpr Transport::SessionId listener_id = 0;

/// Callers that are taken, and sockets that are read, before the transport's other work has a turn.
constexpr int socket_batch = 16;

sockaddr socket_address(lab::NetAddress address) {
    return std::bit_cast<sockaddr>(sockaddr_in{.sin_family = AF_INET,
                                               .sin_port = htons(address.port),
                                               .sin_addr = std::bit_cast<in_addr>(address.ipv4)});
}

void switch_on(const Fd& socket, int level, int option) {
    const int on = 1;
    setsockopt(socket.get(), level, option, &on, sizeof on);
}

Fd make_tcp_socket() {
    Fd made(
        checked(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "create a socket"));
    switch_on(made, IPPROTO_TCP, TCP_NODELAY);  // Accepted sockets inherit it.
    return made;
}

}  // namespace

Sockets::Sockets(Owner& owner)
    : owner_(owner), epoll_(checked(epoll_create1(EPOLL_CLOEXEC), "create an epoll descriptor")) {}

// By edge, so that neither a writable socket nor a stuck backlog keeps the device thread awake.
bool Sockets::watch(const Fd& socket, SessionId session) const {
    epoll_event event{.events = EPOLLIN | EPOLLOUT | EPOLLET, .data = {.u64 = session}};
    return epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, socket.get(), &event) == 0;
}

bool Sockets::listen(lab::NetAddress address) {
    Fd socket = make_tcp_socket();
    switch_on(socket, SOL_SOCKET, SO_REUSEADDR);
    const sockaddr where = socket_address(address);
    if (bind(socket.get(), &where, sizeof where) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
        !watch(socket, listener_id)) {
        if (errno == EADDRINUSE) return false;
        throw_errno("listen at " + address.text());
    }
    listener_ = std::move(socket);
    return true;
}

Sockets::SessionId Sockets::dial(lab::NetAddress address) {
    Fd socket = make_tcp_socket();
    const SessionId session = ++last_session_;
    const sockaddr where = socket_address(address);
    const bool calling = connect(socket.get(), &where, sizeof where) == 0 || errno == EINPROGRESS;
    if (!calling || !watch(socket, session)) broken_.push_back(session);
    connections_[session] = {std::move(socket)};
    return session;
}

void Sockets::accept_callers() {
    for (int taken = 0; taken < socket_batch; ++taken) {
        const int fd = accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0 && errno == ECONNABORTED) continue;
        if (fd < 0) {
            backlog_ = errno == EAGAIN ? Backlog::empty : Backlog::stuck;
            return;
        }
        Fd socket(fd);
        const SessionId session = ++last_session_;
        if (!watch(socket, session)) continue;
        connections_[session] = {std::move(socket)};
        owner_.accepted(session);
    }
    backlog_ = Backlog::waiting;
}

void Sockets::send(SessionId session, Bytes head, Bytes body) {
    const auto found = connections_.find(session);
    if (found == connections_.end()) return;
    const size_t size = head.size() + body.size();
    if (size > Transport::longest_greeting) return broken_.push_back(session);
    const auto length = static_cast<Length>(size);
    std::vector<std::byte>& unsent = found->second.unsent;
    for (const Bytes part : {Bytes(std::as_bytes(std::span(&length, 1))), head, body})
        std::copy(part.begin(), part.end(), std::back_inserter(unsent));
    flush(session);
}

void Sockets::flush(SessionId session) {
    const auto found = connections_.find(session);
    if (found == connections_.end() || found->second.unsent.empty()) return;
    auto& [socket, unsent, arrived] = found->second;
    const ssize_t sent = ::send(socket.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
    if (sent > 0) unsent.erase(unsent.begin(), unsent.begin() + sent);
    if (sent < 0 && errno != EAGAIN) broken_.push_back(session);
}

// A flood cannot hold this loop, because the owner closes a session that says more than it should.
void Sockets::read(SessionId session) {
    for (auto found = connections_.find(session); found != connections_.end();
         found = connections_.find(session)) {
        std::vector<std::byte>& arrived = found->second.arrived;
        const size_t had = arrived.size();
        Length length = 0;
        if (had >= sizeof length) std::memcpy(&length, arrived.data(), sizeof length);
        if (length > Transport::longest_greeting) return hang_up(session);
        const size_t whole = sizeof length + length;
        if (had == whole) {
            const std::vector<std::byte> message = std::exchange(arrived, {});
            owner_.received(session, Bytes(message).subspan(sizeof length));
            continue;
        }
        arrived.resize(whole);
        const ssize_t got = recv(found->second.socket.get(), &arrived[had], whole - had, 0);
        if (got < 0 && errno == EAGAIN) return arrived.resize(had);
        if (got <= 0) return hang_up(session);
        arrived.resize(had + static_cast<size_t>(got));
    }
}

void Sockets::close(SessionId session) {
    const auto closed = connections_.extract(session);
    // A child that is being spawned holds the socket too, so closing it would not be enough.
    if (closed) epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, closed.mapped().socket.get(), nullptr);
}

void Sockets::hang_up(SessionId session) {
    if (!connections_.contains(session)) return;
    close(session);
    owner_.hung_up(session);
}

bool Sockets::progress() {
    std::array<epoll_event, socket_batch> events{};
    const int count = std::max(0, epoll_wait(epoll_.get(), events.data(), events.size(), 0));
    const bool worked = count != 0 || has_chores();
    for (const epoll_event& event : std::span(events).first(static_cast<size_t>(count))) {
        const SessionId session = event.data.u64;
        if (session == listener_id) backlog_ = Backlog::waiting;
        flush(session);
        read(session);
    }
    for (const SessionId session : std::exchange(broken_, {})) hang_up(session);
    if (backlog_ != Backlog::empty) accept_callers();
    return worked;
}

}  // namespace softdpu::fabric
