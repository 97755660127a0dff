// An rdma_cm_id. The library moves the queue pair itself; we only carry the numbers between the two
// ends. What comes from the far end waits in the channel, and takes effect when the program reads
// it.
#pragma once

#include <infiniband/sa.h>
#include <netinet/in.h>
#include <rdma/rdma_user_cm.h>

#include "base/relaxed.hpp"
#include "device/queue/destination_watch.hpp"
#include "diag/status.hpp"
#include "verbs/cm/channel.hpp"
#include "verbs/cm/socket_address.hpp"
#include "verbs/event_file.hpp"

namespace softdpu::verbs {

/// With the numbers of librdmacm's rdma_cm_event_type.
enum class CmEventType : uint32_t {
    address_resolved = 0,
    address_error = 1,
    route_resolved = 2,
    request = 4,
    response = 5,
    unreachable = 7,
    rejected = 8,
    established = 9,
    disconnected = 10,
};

struct CmEvent {
    uint32_t id = 0;
    CmEventType type{};
    int status = 0;
    // Of a request.
    device::ConnectRequest request{};
    const lab::Function* device = nullptr;
    // Of a response or a confirmation, either of which may be a rejection.
    device::ConnectReply reply{};

    /// Nobody will read it, so a far end that waits for an answer is rejected.
    void discard() const;
};

using CmEvents = EventQueue<CmEvent>;

/// Its calls come under the lock that commands take. The device thread only posts its events.
class Identifier final : public PendingRequest {
public:
    Identifier(uint32_t id, uint64_t user_handle, device::PortSpace space, CmEvents& channel);
    ~Identifier() override;

    void bind(SocketAddress address);
    void listen();
    void resolve_address(const std::optional<SocketAddress>& source,
                         const SocketAddress& destination);
    void resolve_route();
    void connect(const rdma_ucm_conn_param& parameters);
    void accept(const rdma_ucm_conn_param& parameters);
    void reject(std::span<const std::byte> private_data);
    void disconnect();
    /// Ends everything, and takes its events out of the channel.
    void close();
    /// Moves it, with its unread events.
    void migrate(CmEvents& channel);

    rdma_ucm_query_addr_resp addresses(bool as_gids) const;
    std::optional<ibv_path_data> route() const;
    ib_uverbs_qp_attr attributes_for(uint32_t state) const;

    /// Makes this, which is new, the server's end of the request in `event`.
    void take_request(const Identifier& listener, const CmEvent& event, rdma_ucm_event_resp& reply);
    /// Acts on any other event as the program reads it.
    void take_event(const CmEvent& event, rdma_ucm_event_resp& reply);

    bool has_request_for(const lab::Function& function) const {
        return state_ == State::requested && device_ == &function && !carries_datagrams();
    }
    const device::ConnectRequest& request() const override { return request_; }
    void accept_with(device::RemoteKey queue_pair, const device::ConnectParameters& own) override {
        delegate_ = {queue_pair, own};
    }

    const CmEvents* channel() const { return channel_; }

    const uint32_t id;
    const device::PortSpace space;
    uint64_t user_handle;
    uint32_t events_delivered = 0;
    uint8_t type_of_service = 0;
    uint8_t ack_timeout = 19;

private:
    enum class State {
        idle,
        bound,
        listening,
        address_resolved,
        route_resolved,
        connecting,
        responded,  // The client's.
        requested,
        accepted,  // The server's.
        established,
        ended,
    };

    static const char* to_string(State state);
    bool carries_datagrams() const { return space == device::PortSpace::datagrams; }
    void require(std::initializer_list<State> states) const;
    bool claim_port(uint16_t port);
    void post(CmEvent event);
    device::ConnectParameters introduce(const rdma_ucm_conn_param& parameters);
    void meet(const device::Destination& far_end, const device::ConnectParameters& theirs);
    size_t room_in_request() const;
    void establish();
    void disconnect_quietly();
    void describe_far_end(const device::PrivateData& data, size_t padded_length,
                          rdma_ucm_event_resp& reply) const;
    ib_uverbs_ah_attr path() const;
    void describe(diag::StatusReport& report) const;

    const diag::Subject subject_;
    Relaxed<State> state_ = State::idle;
    Relaxed<uint16_t> shown_port_;
    std::mutex channel_mutex_;
    CmEvents* channel_;

    const lab::Function* device_ = nullptr;  ///< Null while it stands for all of them.
    SocketAddress source_;
    SocketAddress destination_;
    device::IpAddress far_gid_{};
    device::ConnectParameters own_;
    device::ConnectParameters theirs_;
    bool is_client_ = false;
    std::atomic<bool> disconnected_{false};  ///< That event has been posted.
    device::ConnectRequest request_;
    device::ConnectReply response_;
    device::Destination far_end_;
    std::optional<std::pair<device::RemoteKey, device::ConnectParameters>> delegate_;

    std::optional<device::MemoryKey> connection_;  ///< The far end watches it.
    std::vector<std::unique_ptr<device::Listener>> listeners_;
    std::unique_ptr<device::Connector> connector_;
    std::optional<device::DestinationWatch> watch_;
    diag::StatusEntry status_;
};

}  // namespace softdpu::verbs
