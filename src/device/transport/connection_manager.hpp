// Finding a server by name within the lab, and agreeing on a connection with it.
#pragma once

#include <functional>
#include <optional>

#include "device/transport/requester.hpp"
#include "fabric/local/message.hpp"
#include "lab/directory.hpp"

namespace softdpu::device {

using fabric::PrivateData;

/// A caller that waits for an answer.
struct ConnectRequest {
    Destination far_end;
    uint64_t token = 0;
    PrivateData private_data;

    void accept(RemoteKey queue_pair, const PrivateData& reply) const;
    void reject() const;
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
                                            std::function<void(ConnectReply)> answered);
    explicit Connector(uint64_t token) : token_(token) {}
    Connector(const Connector&) = delete;
    Connector& operator=(const Connector&) = delete;
    ~Connector();

private:
    uint64_t token_;
};

}  // namespace softdpu::device
