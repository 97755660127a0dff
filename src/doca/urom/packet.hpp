// What a host program, the UROM service and its workers say to each other over their sockets.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/os.hpp"
#include "base/wait.hpp"

namespace softdpu::urom {

enum class Verb : uint8_t {
    // Between a host and the service.
    describe,  ///< Answered with a Catalogue.
    group,     ///< A group's number; answered with the ids of its workers.
    attach,  ///< A Wish and a Geometry, with AttachFile. The socket is then a lease on the worker.
    detach,
    ended,  ///< Why the worker went; empty if it was asked to. A worker says it to the service too.

    // From the service to a worker.
    connect,  ///< The worker's id and a Geometry, with the channel's memory and socket.

    // Between a host and a worker.
    ready,      ///< The worker's id, and the Addresses of its plugins.
    wake,       ///< Look at the channel.
    complaint,  ///< Text for a finding.
    install,    ///< A domain's serial and its Members; answered with the serial.
    forget,     ///< A domain's serial.
};

enum AttachFile { channel_memory, channel_socket, standard_output, standard_error, attach_files };

/// Values in the byte order of the machine. A struct takes part by having `fields`.
class Encoder {
public:
    template <class... Values>
    void operator()(const Values&... values) {
        (put(values), ...);
    }

    std::string bytes;

private:
    void put(const std::string& text) {
        put(uint64_t{text.size()});
        bytes += text;
    }
    template <class T>
    void put(const T& value) {
        if constexpr (std::is_integral_v<T>) {
            bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
        } else if constexpr (requires { value.size(); }) {
            put(uint64_t{value.size()});
            for (const auto& element : value) put(element);
        } else {
            T::fields(value, *this);
        }
    }
};

/// Throws std::runtime_error if the bytes run out.
class Decoder {
public:
    explicit Decoder(std::string_view bytes) : left_(bytes) {}

    template <class... Values>
    void operator()(Values&... values) {
        (get(values), ...);
    }
    template <class T>
    T next() {
        T value{};
        get(value);
        return value;
    }

private:
    std::string_view take(uint64_t count);
    void get(std::string& text) { text = take(next<uint64_t>()); }
    template <class T>
    void get(T& value) {
        if constexpr (std::is_integral_v<T>) {
            take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
        } else if constexpr (requires { value.size(); }) {
            for (auto count = next<uint64_t>(); count != 0; --count) get(value.emplace_back());
        } else {
            T::fields(value, *this);
        }
    }

    std::string_view left_;
};

template <class... Values>
std::string encode(const Values&... values) {
    Encoder encoder;
    encoder(values...);
    return std::move(encoder.bytes);
}

struct Packet {
    Verb verb = Verb::ended;
    std::string body;
    std::vector<Fd> files;
};

/// Never blocks, whatever the size of `body`. False if the socket is closed or full.
bool send_packet(const Fd& socket, Verb verb, std::string_view body = {},
                 std::span<const int> files = {});

/// Nothing if none comes within `patience`. A closed socket, or a malformed packet, reads as
/// `ended` with no body.
std::optional<Packet> receive_packet(const Fd& socket, Duration patience = {});

}  // namespace softdpu::urom
