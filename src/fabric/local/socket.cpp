#include "fabric/local/socket.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

#include "diag/finding.hpp"

namespace softdpu::fabric {
namespace {

using FileNumbers = std::array<int, 2>;

struct Control {
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(FileNumbers))> bytes{};
};

Fd new_socket(int flags) {
    return Fd(
        checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0), "create a socket"));
}

sockaddr_un socket_address(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return address;
}

}  // namespace

Fd listen_at(const std::string& path) {
    Fd listener = new_socket(SOCK_NONBLOCK);
    const sockaddr_un address = socket_address(path);
    checked(bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
            "create a socket in the lab's directory");
    checked(listen(listener.get(), SOMAXCONN), "listen in the lab's directory");
    return listener;
}

Fd connect_to(const std::string& path) {
    Fd caller = new_socket(0);
    const sockaddr_un address = socket_address(path);
    while (connect(caller.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) !=
           0) {
        if (errno == ENOENT || errno == ECONNREFUSED) return {};
        if (errno != EINTR) throw_errno("connect to a process of the lab");
    }
    return caller;
}

std::array<Fd, 2> socket_pair() {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "create a socket");
    return {Fd(ends[0]), Fd(ends[1])};
}

std::string ask_for_text(const Fd& socket, std::string_view question, std::string_view whom) {
    const timeval limit{5, 0};
    setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    checked(send(socket.get(), question.data(), question.size(), MSG_NOSIGNAL),
            fmt::format("ask {}", whom));
    std::string answer;
    std::string part(64 * KiB, 0);
    while (const ssize_t length = checked(recv(socket.get(), part.data(), part.size(), 0),
                                          fmt::format("hear {}, which may be stopped", whom))) {
        answer.append(part, 0, static_cast<size_t>(length));
    }
    return answer;
}

bool send_message(const Fd& socket, const Message& message, const Peer::Files* files) {
    iovec body{const_cast<Message*>(&message), sizeof message};
    msghdr header{};
    header.msg_iov = &body;
    header.msg_iovlen = 1;
    Control control;
    if (files != nullptr) {
        const FileNumbers numbers{files->arena.get(), files->doorbell.get()};
        header.msg_control = control.bytes.data();
        header.msg_controllen = control.bytes.size();
        cmsghdr* rights = CMSG_FIRSTHDR(&header);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(sizeof numbers);
        std::memcpy(CMSG_DATA(rights), numbers.data(), sizeof numbers);
    }
    return sendmsg(socket.get(), &header, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

Received receive_message(const Fd& socket) {
    std::array<std::byte, sizeof(Message) + 1> bytes{};
    iovec body{bytes.data(), bytes.size()};
    Control control;
    msghdr header{};
    header.msg_iov = &body;
    header.msg_iovlen = 1;
    header.msg_control = control.bytes.data();
    header.msg_controllen = control.bytes.size();

    Received result;
    const ssize_t length = recvmsg(socket.get(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    // A reset comes once, ahead of the messages that the peer sent before it died.
    if (length < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNRESET)) return result;
    result.state = Received::State::closed;
    if (length <= 0) return result;

    if (const cmsghdr* rights = CMSG_FIRSTHDR(&header); rights && rights->cmsg_type == SCM_RIGHTS) {
        FileNumbers numbers{-1, -1};
        std::memcpy(numbers.data(), CMSG_DATA(rights),
                    std::min(sizeof numbers, rights->cmsg_len - CMSG_LEN(0)));
        result.files = {Fd(numbers[0]), Fd(numbers[1])};
    }
    if (const auto message = decode_message({bytes.data(), static_cast<size_t>(length)})) {
        result.state = Received::State::message;
        result.message = *message;
    }
    return result;
}

std::shared_ptr<Peer> peer_from_hello(const Fd& socket, Received hello) {
    ucred who{};
    socklen_t size = sizeof who;
    checked(getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &who, &size), "identify a peer");
    if (who.uid != geteuid()) {
        throw diag::Failure(diag::config_invalid,
                            fmt::format("process {} belongs to another user", who.pid));
    }
    if (hello.message.version != protocol_version) {
        throw diag::Failure(diag::config_invalid,
                            fmt::format("process {} uses SoftDPU protocol {}, and this one uses {}",
                                        who.pid, hello.message.version, protocol_version));
    }
    if (hello.message.type != MessageType::hello || !hello.files.doorbell) {
        throw diag::Failure(diag::system_failure,
                            fmt::format("the files of process {} did not arrive", who.pid));
    }
    return std::make_shared<Peer>(hello.message.value, who.pid, std::move(hello.files),
                                  Peer::Where::local);
}

}  // namespace softdpu::fabric
