#include "ucx/sockets.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>

#include <bit>
#include <cstring>

namespace softdpu::fabric {
namespace {

constexpr Transport::LineId listener_id = 0;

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
bool Sockets::watch(const Fd& socket, LineId line) const {
    epoll_event event{.events = EPOLLIN | EPOLLOUT | EPOLLET, .data = {.u64 = line}};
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

Sockets::LineId Sockets::dial(lab::NetAddress address) {
    Fd socket = make_tcp_socket();
    const LineId line = ++last_line_;
    const sockaddr where = socket_address(address);
    const bool calling = connect(socket.get(), &where, sizeof where) == 0 || errno == EINPROGRESS;
    if (!calling || !watch(socket, line)) broken_.push_back(line);
    connections_[line] = {std::move(socket)};
    return line;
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
        const LineId line = ++last_line_;
        if (!watch(socket, line)) continue;
        connections_[line] = {std::move(socket)};
        owner_.accepted(line);
    }
    backlog_ = Backlog::waiting;
}

void Sockets::send(LineId line, Bytes head, Bytes body) {
    const auto found = connections_.find(line);
    if (found == connections_.end()) return;
    const size_t size = head.size() + body.size();
    if (size > Transport::longest_greeting) return broken_.push_back(line);
    const auto length = static_cast<Length>(size);
    std::vector<std::byte>& unsent = found->second.unsent;
    for (const Bytes part : {Bytes(std::as_bytes(std::span(&length, 1))), head, body})
        std::copy(part.begin(), part.end(), std::back_inserter(unsent));
    flush(line);
}

void Sockets::flush(LineId line) {
    const auto found = connections_.find(line);
    if (found == connections_.end() || found->second.unsent.empty()) return;
    auto& [socket, unsent, arrived] = found->second;
    const ssize_t sent = ::send(socket.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
    if (sent > 0) unsent.erase(unsent.begin(), unsent.begin() + sent);
    if (sent < 0 && errno != EAGAIN) broken_.push_back(line);
}

// A flood cannot hold this loop, because the owner closes a line that says more than it should.
void Sockets::read(LineId line) {
    for (auto found = connections_.find(line); found != connections_.end();
         found = connections_.find(line)) {
        std::vector<std::byte>& arrived = found->second.arrived;
        const size_t had = arrived.size();
        Length length = 0;
        if (had >= sizeof length) std::memcpy(&length, arrived.data(), sizeof length);
        if (length > Transport::longest_greeting) return hang_up(line);
        const size_t whole = sizeof length + length;
        if (had == whole) {
            const std::vector<std::byte> message = std::exchange(arrived, {});
            owner_.received(line, Bytes(message).subspan(sizeof length));
            continue;
        }
        arrived.resize(whole);
        const ssize_t got = recv(found->second.socket.get(), &arrived[had], whole - had, 0);
        if (got < 0 && errno == EAGAIN) return arrived.resize(had);
        if (got <= 0) return hang_up(line);
        arrived.resize(had + static_cast<size_t>(got));
    }
}

void Sockets::close(LineId line) {
    const auto closed = connections_.extract(line);
    // A child that is being spawned holds the socket too, so closing it would not be enough.
    if (closed) epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, closed.mapped().socket.get(), nullptr);
}

void Sockets::hang_up(LineId line) {
    if (!connections_.contains(line)) return;
    close(line);
    owner_.hung_up(line);
}

bool Sockets::progress() {
    std::array<epoll_event, socket_batch> events{};
    const int count = std::max(0, epoll_wait(epoll_.get(), events.data(), events.size(), 0));
    const bool worked = count != 0 || has_chores();
    for (const epoll_event& event : std::span(events).first(static_cast<size_t>(count))) {
        const LineId line = event.data.u64;
        if (line == listener_id) backlog_ = Backlog::waiting;
        flush(line);
        read(line);
    }
    for (const LineId line : std::exchange(broken_, {})) hang_up(line);
    if (backlog_ != Backlog::empty) accept_callers();
    return worked;
}

}  // namespace softdpu::fabric
