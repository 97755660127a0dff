// Finding a server by name within the lab, and agreeing on a connection with it.
#pragma once

#include <functional>
#include <optional>

#include "device/transport/requester.hpp"
#include "fabric/local/message.hpp"
#include "lab/directory.hpp"

namespace softdpu::device {

using fabric::PrivateData;

/// What RDMA's connection manager exchanges beside the program's private data.
struct ConnectParameters {
    /// InfiniBand's reasons for a rejection.
    static constexpr uint8_t nobody_listens = 8;
    static constexpr uint8_t program_rejects = 28;

    uint32_t number = 0;  ///< Of the queue pair.
    uint32_t q_key = 0;
    std::array<uint8_t, 4> ipv4{};  ///< Of the sender's port.
    uint16_t source_port = 0;
    uint16_t doca_path = 0;
    /// Unless 0, the sender uses librdmacm. Its queue pair is then known only by `number`, and the
    /// key in the message just stands for the connection, which ends when the key is revoked.
    uint8_t by_number = 0;
    uint8_t to_loopback = 0;  ///< The caller asked for 127.0.0.1 or ::1.
    uint8_t over_ipv6 = 0;
    uint8_t responder_resources = 16;
    uint8_t initiator_depth = 16;
    uint8_t retry_count = 7;
    uint8_t rnr_retry_count = 7;
    uint8_t shares_receives = 0;
    uint8_t flow_control = 0;
    uint8_t reason = program_rejects;
    std::array<uint8_t, 6> reserved{};
};

class Connector;
struct ConnectReply;

/// A caller that waits for an answer.
struct ConnectRequest {
    Destination far_end;
    uint64_t token = 0;
    PrivateData private_data;
    ConnectParameters parameters{};

    void accept(RemoteKey queue_pair, const PrivateData& reply,
                const ConnectParameters& own = {}) const;
    /// The same, and the caller then says whether its own end has become ready.
    [[nodiscard]] std::unique_ptr<Connector> accept(
        RemoteKey queue_pair, const PrivateData& reply, const ConnectParameters& own,
        std::function<void(ConnectReply)> confirmed) const;
    void reject(uint8_t reason = ConnectParameters::program_rejects,
                const PrivateData& reply = {}) const;
};

/// Holds a name. Callbacks here run on the device thread, and never after their owner's destructor.
class Listener {
public:
    enum class Reach { machine, network };

    /// Null if a live process already holds `name`.
    static std::unique_ptr<Listener> open(const std::string& name,
                                          std::function<void(ConnectRequest)> called,
                                          Reach reach = Reach::machine);
    Listener(uint64_t service, lab::Directory::Claim claim)
        : service_(service), claim_(std::move(claim)) {}
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

private:
    uint64_t service_;
    lab::Directory::Claim claim_;
};

struct ConnectReply {
    Destination far_end;  ///< Has no peer if the call was rejected or the server died.
    PrivateData private_data;
    ConnectParameters parameters{.reason = ConnectParameters::nobody_listens};
    uint64_t token = 0;  ///< Unless 0, the server waits for an answer to this.

    /// Tells a server which waits for it that the caller's end is ready.
    void confirm() const;
    void reject(const PrivateData& reply) const;
};

/// A call in progress.
class Connector {
public:
    /// Null if nobody holds `name`.
    static std::unique_ptr<Connector> place(const std::string& name, RemoteKey queue_pair,
                                            const PrivateData& private_data,
                                            std::function<void(ConnectReply)> answered);
    /// Calls the first of `names` that is held on the machine of `node`, which may be this one.
    static std::unique_ptr<Connector> place(unsigned node, const std::vector<std::string>& names,
                                            RemoteKey queue_pair, const PrivateData& private_data,
                                            const ConnectParameters& parameters,
                                            std::function<void(ConnectReply)> answered);
    explicit Connector(uint64_t token) : token_(token) {}
    Connector(const Connector&) = delete;
    Connector& operator=(const Connector&) = delete;
    ~Connector();

private:
    uint64_t token_;
};

}  // namespace softdpu::device
