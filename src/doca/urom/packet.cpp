#include "doca/urom/packet.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <stdexcept>

namespace softdpu::urom {
namespace {

constexpr size_t longest_inline_body = 4096;
constexpr size_t most_files = attach_files + 1;

struct PacketHeader {
    static constexpr uint16_t current_version = 1;

    uint16_t version = current_version;
    Verb verb = Verb::ended;
    uint8_t spilled = 0;  ///< The body is the last of the files.
};

struct alignas(cmsghdr) FileList {
    std::array<char, CMSG_SPACE(most_files * sizeof(int))> bytes{};
};

std::vector<Fd> files_of(msghdr& message) {
    std::vector<Fd> files;
    const cmsghdr* rights = CMSG_FIRSTHDR(&message);
    if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) return files;
    for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= rights->cmsg_len; at += sizeof(int)) {
        int number = -1;
        std::memcpy(&number, CMSG_DATA(rights) + at, sizeof number);
        files.emplace_back(number);
    }
    return files;
}

std::string contents_of(const Fd& file) {
    struct stat info {};
    checked(fstat(file.get(), &info), "read a UROM packet");
    const Mapping body = Mapping::shared(file.get(), 0, static_cast<size_t>(info.st_size));
    return {reinterpret_cast<const char*>(body.data()), body.size()};
}

bool readable_by(const Fd& socket, Time deadline) {
    pollfd input{.fd = socket.get(), .events = POLLIN, .revents = 0};
    for (Time now = Clock::now(); now < deadline; now = Clock::now()) {
        if (poll(&input, 1, static_cast<int>((deadline - now) / 1ms) + 1) > 0) return true;
    }
    return false;
}

}  // namespace

std::string_view Decoder::take(uint64_t count) {
    if (count > left_.size()) throw std::runtime_error("a UROM message is cut short");
    const std::string_view taken = left_.substr(0, count);
    left_.remove_prefix(count);
    return taken;
}

bool send_packet(const Fd& socket, Verb verb, std::string_view body, std::span<const int> files) {
    PacketHeader header{.verb = verb};
    std::vector<int> numbers(files.begin(), files.end());
    Fd spill;
    if (body.size() > longest_inline_body) {
        spill = make_memory_file("softdpu-urom-packet", body.size());
        if (!write_all(spill.get(), std::exchange(body, {}))) throw_errno("write a UROM packet");
        numbers.push_back(spill.get());
        header.spilled = 1;
    }
    std::array parts{iovec{&header, sizeof header},
                     iovec{const_cast<char*>(body.data()), body.size()}};
    msghdr message{};
    message.msg_iov = parts.data();
    message.msg_iovlen = parts.size();
    FileList list;
    if (const size_t size = std::min(numbers.size(), most_files) * sizeof(int); size != 0) {
        message.msg_control = list.bytes.data();
        message.msg_controllen = CMSG_SPACE(size);
        cmsghdr* rights = CMSG_FIRSTHDR(&message);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(size);
        std::memcpy(CMSG_DATA(rights), numbers.data(), size);
    }
    return sendmsg(socket.get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

std::optional<Packet> receive_packet(const Fd& socket, Duration patience) {
    if (patience != Duration{} && !readable_by(socket, Clock::now() + patience))
        return std::nullopt;
    PacketHeader header;
    std::array<char, longest_inline_body> body;
    std::array parts{iovec{&header, sizeof header}, iovec{body.data(), body.size()}};
    FileList list;
    msghdr message{};
    message.msg_iov = parts.data();
    message.msg_iovlen = parts.size();
    message.msg_control = list.bytes.data();
    message.msg_controllen = list.bytes.size();
    ssize_t length = 0;
    // A reset comes once, ahead of what the peer sent before it went.
    do {
        length = recvmsg(socket.get(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    } while (length < 0 && (errno == EINTR || errno == ECONNRESET));
    if (length < 0 && errno == EAGAIN) return std::nullopt;
    if (length <= 0) return Packet{};

    Packet packet{header.verb, {}, files_of(message)};
    if (static_cast<size_t>(length) < sizeof header ||
        header.version != PacketHeader::current_version ||
        (message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) != 0 ||
        (header.spilled != 0 && packet.files.empty())) {
        return Packet{};
    }
    if (header.spilled != 0) {
        packet.body = contents_of(packet.files.back());
        packet.files.pop_back();
    } else {
        packet.body.assign(body.data(), static_cast<size_t>(length) - sizeof header);
    }
    return packet;
}

}  // namespace softdpu::urom
