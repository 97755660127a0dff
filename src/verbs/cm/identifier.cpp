#include "verbs/cm/identifier.hpp"

#include "lab/settings.hpp"
#include "verbs/device.hpp"
#include "verbs/refusal.hpp"

namespace softdpu::verbs {
namespace {

// The room for private data in InfiniBand's messages. The reader gets all of it, padded.
constexpr size_t request_room = 92;
constexpr size_t reply_room = 196;
constexpr size_t rejection_room = 148;
constexpr size_t datagram_request_room = 216;
constexpr size_t datagram_reply_room = 136;
constexpr uint32_t datagram_q_key = 0x01234567;

uint16_t ephemeral_port() {
    return static_cast<uint16_t>(32768 + random_word() % 28232);
}

device::PrivateData private_data_of(std::span<const std::byte> bytes, size_t room) {
    check_range(bytes.size(), 0, std::min(room, device::PrivateData::capacity), "private_data_len");
    return device::PrivateData(bytes);
}

device::PrivateData private_data_of(const rdma_ucm_conn_param& parameters, size_t room) {
    return private_data_of(
        std::as_bytes(std::span(parameters.private_data, parameters.private_data_len)), room);
}

}  // namespace

void CmEvent::discard() const {
    if (type == CmEventType::request) request.reject();
    if (type == CmEventType::response && reply.far_end.peer) reply.reject({});
}

Identifier::Identifier(uint32_t id, uint64_t user_handle, device::PortSpace space,
                       CmEvents& channel)
    : id(id),
      space(space),
      user_handle(user_handle),
      subject_{"rdma_cm_id", id, diag::current_call.site},
      channel_(&channel),
      status_(subject_, [this](diag::StatusReport& report) { describe(report); }) {}

Identifier::~Identifier() {
    close();
}

void Identifier::close() {
    listeners_.clear();
    connector_.reset();
    watch_.reset();
    if (state_ == State::requested) request_.reject();
    if (state_ == State::responded) response_.reject({});
    state_ = State::ended;
    disconnect_quietly();
    if (channel_ == nullptr) return;
    for (const CmEvent& event :
         std::exchange(channel_, nullptr)->remove_if([&](const CmEvent& any) {
             return any.id == id;
         }))
        event.discard();
}

void Identifier::post(CmEvent event) {
    event.id = id;
    const std::lock_guard lock(channel_mutex_);
    channel_->push(std::move(event));
}

void Identifier::migrate(CmEvents& channel) {
    const std::lock_guard lock(channel_mutex_);
    for (CmEvent& event : channel_->remove_if([&](const CmEvent& any) { return any.id == id; }))
        channel.push(std::move(event));
    channel_ = &channel;
}

const char* Identifier::to_string(State state) {
    static constexpr std::array names{"new",
                                      "bound",
                                      "listening",
                                      "resolved to an address",
                                      "resolved to a route",
                                      "connecting",
                                      "answered",
                                      "asked to connect",
                                      "accepted",
                                      "established",
                                      "ended"};
    return names.at(static_cast<size_t>(state));
}

void Identifier::require(std::initializer_list<State> states) const {
    if (std::ranges::find(states, State{state_}) != states.end()) return;
    throw Refusal(
        EINVAL, diag::object_state,
        fmt::format("the id is {}, but must be {}", to_string(state_), to_string(*states.begin())),
        subject_,
        "a client resolves an address, then a route, and connects; a server binds, listens and "
        "accepts");
}

bool Identifier::claim_port(uint16_t port) {
    for (const lab::Function& function : devices()) {
        if (device_ != nullptr && device_ != &function) continue;
        const auto called = [this, &function](device::ConnectRequest request) {
            if (state_ != State::listening)
                return request.reject(device::ConnectParameters::nobody_listens);
            post(
                {.type = CmEventType::request, .request = std::move(request), .device = &function});
        };
        listeners_.push_back(device::Listener::open(listener_name(function, port, space), called,
                                                    device::Listener::Reach::network));
        if (listeners_.back()) continue;
        listeners_.clear();
        return false;
    }
    shown_port_ = source_.port = port;
    return true;
}

void Identifier::bind(SocketAddress address) {
    require({State::idle});
    device_ = address.device();
    if (device_ == nullptr && address.is_machines()) device_ = &devices().front();
    if (device_ == nullptr && !address.is_wildcard() && !address.is_loopback()) {
        throw Refusal(
            ENODEV, diag::argument_invalid,
            fmt::format("{} is not the address of a device of this side", address_text(address.ip)),
            subject_, "use 0.0.0.0, 127.0.0.1, or an address that `softdpu devices` lists");
    }
    source_ = address;
    constexpr unsigned most_tries = 100;
    for (unsigned tries = 0; !claim_port(address.port != 0 ? address.port : ephemeral_port());
         ++tries) {
        if (address.port != 0 || tries == most_tries) {
            device_ = nullptr;
            throw Refusal(EADDRINUSE, diag::object_state,
                          fmt::format("port {} is taken in this lab", address.port), subject_,
                          "choose another port, or give each test a --lab of its own");
        }
    }
    state_ = State::bound;
}

void Identifier::listen() {
    if (state_ == State::idle) bind({});
    require({State::bound, State::listening});
    state_ = State::listening;
}

void Identifier::resolve_address(const std::optional<SocketAddress>& source,
                                 const SocketAddress& destination) {
    if (state_ == State::idle && source) bind(*source);
    require({State::idle, State::bound});
    destination_ = destination;
    if (destination.is_wildcard()) destination_.ip = SocketAddress::loopback(destination.is_ipv6());
    if (device::nodes_at(destination_.ip).empty() && !destination_.is_machines()) {
        diag::report(
            {diag::peer_not_found,
             fmt::format("{} is no address in lab '{}'; 127.0.0.1 reaches any listener, and "
                         "`softdpu devices` lists the other addresses",
                         address_text(destination.ip), lab::settings().lab),
             diag::current_call.site, subject_});
        return post({.type = CmEventType::address_error, .status = -EHOSTUNREACH});
    }
    if (device_ == nullptr)
        device_ = destination_.device() != nullptr ? destination_.device() : &devices().front();
    const device::IpAddress own_gid = device::gid_at(*device_, destination_.is_ipv6() ? 1 : 3);
    source_.service = destination_.service;
    if (source_.is_wildcard() || source_.is_ipv6() != destination_.is_ipv6())
        source_.ip = destination_.is_loopback() ? destination_.ip : own_gid;
    if (source_.port == 0) source_.port = ephemeral_port();
    far_gid_ =
        device::port_at(destination_.ip) ? destination_.ip : own_gid;  // Until the answer says.
    state_ = State::address_resolved;
    post({.type = CmEventType::address_resolved});
}

void Identifier::resolve_route() {
    require({State::address_resolved});
    state_ = State::route_resolved;
    post({.type = CmEventType::route_resolved});
}

device::ConnectParameters Identifier::introduce(const rdma_ucm_conn_param& parameters) {
    connection_.emplace(device::Region{.kind = device::Region::Kind::queue},
                        device::KeyRecord{.subject = subject_});
    return {.number = parameters.qp_num,
            .q_key = datagram_q_key,
            .ipv4 = device_->ipv4(),
            .source_port = source_.port,
            .by_number = 1,
            .to_loopback = destination_.is_loopback(),
            .over_ipv6 = destination_.is_ipv6(),
            .responder_resources = parameters.responder_resources,
            .initiator_depth = parameters.initiator_depth,
            .retry_count = std::min<uint8_t>(parameters.retry_count, 7),
            .rnr_retry_count = std::min<uint8_t>(parameters.rnr_retry_count, 7),
            .shares_receives = parameters.srq,
            .flow_control = parameters.flow_control};
}

// An IP address takes a part of it.
size_t Identifier::room_in_request() const {
    constexpr size_t ip_header = 36;
    return (carries_datagrams() ? datagram_request_room : request_room) -
           (source_.service ? 0 : ip_header);
}

void Identifier::connect(const rdma_ucm_conn_param& parameters) {
    require({State::route_resolved});
    const device::PrivateData data = private_data_of(parameters, room_in_request());
    own_ = introduce(parameters);
    is_client_ = true;
    shown_port_ = destination_.port;
    state_ = State::connecting;
    const auto answered = [this](device::ConnectReply reply) {
        post({.type = CmEventType::response, .reply = std::move(reply)});
    };
    const bool in_lab = !device::nodes_at(destination_.ip).empty();
    connector_ =
        device::place_call({in_lab ? destination_.ip : SocketAddress::loopback(false),
                            destination_.port, space, connection_->remote_key(), data, own_},
                           address_text(destination_.ip), answered);
    if (!connector_) answered({});
}

void Identifier::meet(const device::Destination& far_end, const device::ConnectParameters& theirs) {
    far_end_ = far_end;
    theirs_ = theirs;
    far_gid_ = device::mapped_address(theirs.ipv4);
    if (!source_.is_ipv6()) return;
    far_gid_ = device_->ipv6();  // Our addresses of both kinds end in the same two bytes.
    std::copy_n(&theirs.ipv4[2], 2, &far_gid_[14]);
}

void Identifier::take_request(const Identifier& listener, const CmEvent& event,
                              rdma_ucm_event_resp& reply) {
    request_ = event.request;
    const device::ConnectParameters& theirs = request_.parameters;
    const bool ipv6 = theirs.over_ipv6 != 0;
    device_ = event.device;
    source_ = {theirs.to_loopback != 0 ? SocketAddress::loopback(ipv6)
                                       : device::gid_at(*device_, ipv6 ? 1 : 3),
               listener.source_.port, listener.source_.service};
    meet(request_.far_end, theirs);
    destination_ = {theirs.to_loopback != 0 ? source_.ip : far_gid_, theirs.source_port,
                    source_.service};
    type_of_service = listener.type_of_service;
    ack_timeout = listener.ack_timeout;
    shown_port_ = source_.port;
    state_ = State::requested;
    describe_far_end(request_.private_data, room_in_request(), reply);
}

void Identifier::accept(const rdma_ucm_conn_param& parameters) {
    if (is_client_) {
        require({State::responded});
        response_.confirm();
        return establish();
    }
    require({State::requested});
    const device::PrivateData data =
        private_data_of(parameters, carries_datagrams() ? datagram_reply_room : reply_room);
    own_ = delegate_ ? delegate_->second : introduce(parameters);
    const device::RemoteKey offered = delegate_ ? delegate_->first : connection_->remote_key();
    state_ = carries_datagrams() ? State::ended : State::accepted;
    if (carries_datagrams()) return request_.accept(offered, data, own_);
    connector_ = request_.accept(offered, data, own_, [this](device::ConnectReply reply) {
        post({.type = CmEventType::established, .reply = std::move(reply)});
    });
}

void Identifier::reject(std::span<const std::byte> private_data) {
    require({State::requested, State::responded});
    const device::PrivateData data = private_data_of(private_data, rejection_room);
    is_client_ ? response_.reject(data)
               : request_.reject(device::ConnectParameters::program_rejects, data);
    state_ = State::ended;
}

void Identifier::establish() {
    state_ = State::established;
    watch_.emplace(far_end_, [this] {
        if (was_killed(far_end_)) {
            diag::report(
                {diag::peer_lost,
                 fmt::format("process {} died with a connection open", far_end_.peer->pid()),
                 subject_.created, subject_});
        }
        if (!disconnected_.exchange(true)) post({.type = CmEventType::disconnected});
    });
}

void Identifier::disconnect_quietly() {
    if (!connection_) return;
    connection_.reset();
    if (far_end_.peer) far_end_.peer->kick(fabric::news_closure);
}

// Both ends make this call, and each gets one event, whichever was first.
void Identifier::disconnect() {
    // Programs disconnect in their clean-up whatever has happened, so this gets no finding.
    if (!far_end_.peer || carries_datagrams() || state_ == State::requested)
        throw QuietRefusal{EINVAL};
    if (state_ == State::ended) return;
    watch_.reset();
    if (state_ == State::responded) response_.reject({});
    state_ = State::ended;
    disconnect_quietly();
    if (!disconnected_.exchange(true)) post({.type = CmEventType::disconnected});
}

void Identifier::take_event(const CmEvent& event, rdma_ucm_event_resp& reply) {
    if (event.type != CmEventType::response && event.type != CmEventType::established) return;
    connector_.reset();
    if (!event.reply.far_end.peer) {
        reply.event = static_cast<uint32_t>(carries_datagrams() ? CmEventType::unreachable
                                                                : CmEventType::rejected);
        reply.status = event.reply.parameters.reason;
        if (!carries_datagrams()) describe_far_end(event.reply.private_data, rejection_room, reply);
        state_ = State::ended;
        return disconnect_quietly();
    }
    if (event.type == CmEventType::established)
        return state_ == State::accepted ? establish() : void();

    response_ = event.reply;
    meet(response_.far_end, response_.parameters);
    state_ = carries_datagrams() ? State::ended : State::responded;
    if (carries_datagrams()) reply.event = static_cast<uint32_t>(CmEventType::established);
    describe_far_end(response_.private_data, carries_datagrams() ? datagram_reply_room : reply_room,
                     reply);
}

// What one end can answer is what the other may ask, so the two depths change places.
void Identifier::describe_far_end(const device::PrivateData& data, size_t padded_length,
                                  rdma_ucm_event_resp& reply) const {
    if (carries_datagrams()) {
        reply.param.ud = {.qp_num = theirs_.number,
                          .qkey = theirs_.q_key,
                          .ah_attr = path(),
                          .private_data_len = static_cast<uint8_t>(padded_length)};
        std::copy_n(data.bytes.begin(), data.length, reply.param.ud.private_data);
        return;
    }
    reply.param.conn = {.qp_num = theirs_.number,
                        .private_data_len = static_cast<uint8_t>(padded_length),
                        .srq = theirs_.shares_receives,
                        .responder_resources = theirs_.initiator_depth,
                        .initiator_depth = theirs_.responder_resources,
                        .flow_control = theirs_.flow_control,
                        .retry_count = theirs_.retry_count,
                        .rnr_retry_count = theirs_.rnr_retry_count};
    std::copy_n(data.bytes.begin(), data.length, reply.param.conn.private_data);
}

ib_uverbs_ah_attr Identifier::path() const {
    ib_uverbs_ah_attr path{.grh = {.sgid_index = static_cast<uint8_t>(source_.is_ipv6() ? 1 : 3),
                                   .hop_limit = 64,
                                   .traffic_class = type_of_service},
                           .is_global = 1,
                           .port_num = 1};
    std::ranges::copy(far_gid_, path.grh.dgid);
    return path;
}

rdma_ucm_query_addr_resp Identifier::addresses(bool as_gids) const {
    rdma_ucm_query_addr_resp reply{.ibdev_index =
                                       UINT32_MAX};  // The library then goes by the GUID.
    if (device_ != nullptr) {
        reply.node_guid = node_guid(*device_);
        reply.port_num = 1;
        reply.pkey = 0xffff;
    }
    SocketAddress source = source_;
    SocketAddress destination = destination_;
    if (as_gids) {
        source.ip = device_ != nullptr ? device::gid_at(*device_, path().grh.sgid_index)
                                       : device::IpAddress{};
        destination.ip = far_gid_;
        source.service = destination.service =
            source_.service.value_or(carries_datagrams() ? RDMA_PS_UDP : RDMA_PS_TCP);
    }
    if (state_ != State::idle)
        reply.src_size = source.write(std::as_writable_bytes(std::span(&reply.src_addr, 1)));
    if (state_ >= State::address_resolved)
        reply.dst_size = destination.write(std::as_writable_bytes(std::span(&reply.dst_addr, 1)));
    return reply;
}

std::optional<ibv_path_data> Identifier::route() const {
    if (device_ == nullptr || state_ < State::route_resolved) return std::nullopt;
    constexpr uint8_t exactly = 2 << 6;
    constexpr uint8_t one_reversible = 0x81;
    return ibv_path_data{
        .flags = IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL,
        .path = {.dgid = std::bit_cast<ibv_gid>(far_gid_),
                 .sgid = std::bit_cast<ibv_gid>(device::gid_at(*device_, path().grh.sgid_index)),
                 .flowlabel_hoplimit = htobe32(path().grh.hop_limit),
                 .tclass = type_of_service,
                 .reversible_numpath = one_reversible,
                 .pkey = 0xffff,
                 .mtu = exactly | IBV_MTU_4096,
                 .packetlifetime = static_cast<uint8_t>(exactly | (ack_timeout - 1))}};
}

// Both ends number their packets from 0.
ib_uverbs_qp_attr Identifier::attributes_for(uint32_t state) const {
    if (device_ == nullptr)
        refuse_argument("the id has no device yet; resolve an address first", subject_);
    ib_uverbs_qp_attr attributes{.qp_attr_mask = IBV_QP_STATE, .qp_state = state, .port_num = 1};
    if (state == IBV_QPS_INIT || carries_datagrams()) {
        attributes.qp_attr_mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT |
                                   (carries_datagrams() ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
        attributes.qkey = datagram_q_key;
        if (far_end_.peer) {
            attributes.qp_access_flags =
                IBV_ACCESS_REMOTE_WRITE |
                (theirs_.initiator_depth != 0 ? IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC
                                              : 0);
        }
        return attributes;
    }
    check_range(state, IBV_QPS_RTR, IBV_QPS_RTS, "qp_state", subject_);
    if (!far_end_.peer) refuse_argument("the id has no far end yet", subject_);
    attributes.qp_attr_mask |= state == IBV_QPS_RTR
                                   ? IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                         IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER
                                   : IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                                         IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
    attributes.path_mtu = IBV_MTU_4096;
    attributes.dest_qp_num = theirs_.number;
    attributes.ah_attr = path();
    attributes.max_rd_atomic = theirs_.responder_resources;
    attributes.max_dest_rd_atomic = theirs_.initiator_depth;
    attributes.timeout = ack_timeout;
    attributes.retry_cnt = is_client_ ? own_.retry_count : theirs_.retry_count;
    attributes.rnr_retry = theirs_.rnr_retry_count;
    return attributes;
}

void Identifier::describe(diag::StatusReport& report) const {
    const State state = state_;
    report.text("state", to_string(state));
    if (shown_port_ != 0) report.count("port", shown_port_);
    if (state == State::connecting)
        report.waits_for("the server's rdma_accept, and then rdma_get_cm_event here");
    if (state == State::requested) report.waits_for("rdma_accept or rdma_reject");
    if (state == State::accepted)
        report.waits_for("the client to read its event, and then rdma_get_cm_event here");
}

}  // namespace softdpu::verbs
