#include "verbs/cm/channel.hpp"

#include <fcntl.h>

#include <map>

#include "base/fork.hpp"
#include "base/guarded.hpp"
#include "verbs/cm/identifier.hpp"
#include "verbs/commands/commands.hpp"

namespace softdpu::verbs {
namespace {

struct Identifiers {
    std::map<uint32_t, std::shared_ptr<Identifier>> all;
    uint32_t last = 0;
};
PerProcess<Identifiers> identifiers;
constinit thread_local uint32_t last_named = 0;

class ConnectionChannel final : public CmEvents {
public:
    ~ConnectionChannel() override {
        preload::locked([&] {
            std::erase_if(identifiers.get().all, [&](const auto& entry) {
                if (entry.second->channel() != this) return false;
                entry.second->close();
                return true;
            });
            return 0;
        });
    }

    dev_t device_number() const override { return connection_manager_number(); }

    long write(std::span<const std::byte> bytes) override {
        for (;;) {
            // Our own sockets are cancellation points, and only the wait below may be one.
            int before = 0;
            pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
            const long result = preload::locked(
                [&] { return run_command("librdmacm", [&] { return serve(bytes); }); });
            pthread_setcancelstate(before, nullptr);
            if (result != -EAGAIN) return result < 0 ? result : static_cast<long>(bytes.size());
            if (const long error = wait(); error != 0) return error;
        }
    }

private:
    struct Request {
        template <class T>
        T as(const char* function, size_t least = sizeof(T)) const {
            diag::current_call.function = function;
            return Command::padded<T>(bytes, least);
        }
        template <class T>
        void reply(uint64_t address, const T& value) const {
            copy_out({address, std::min<uint64_t>(reply_room, sizeof value)}, value);
        }

        std::vector<std::byte> bytes;
        uint16_t reply_room = 0;
    };

    Identifier& live(uint32_t id, const CmEvents* channel = nullptr) const {
        const auto found = identifiers.get().all.find(id);
        if (found == identifiers.get().all.end() ||
            found->second->channel() != (channel != nullptr ? channel : this))
            throw Refusal(ENOENT, diag::handle_invalid,
                          "the rdma_cm_id has been destroyed, or is on another channel");
        last_named = id;
        return *found->second;
    }

    Identifier& make(uint64_t user_handle, device::PortSpace space) {
        Identifiers& ids = identifiers.get();
        ++ids.last;
        return *(ids.all[ids.last] =
                     std::make_shared<Identifier>(ids.last, user_handle, space, *this));
    }

    void create_id(const Request& request) {
        const auto command = request.as<rdma_ucm_create_id>("rdma_create_id");
        if (command.ps == RDMA_PS_IPOIB) refuse_unsupported("IP over InfiniBand");
        if (command.ps != RDMA_PS_TCP && command.ps != RDMA_PS_UDP && command.ps != RDMA_PS_IB)
            refuse_argument(fmt::format("{:#x} is no port space", command.ps));
        request.reply(command.response, rdma_ucm_create_id_resp{});
        const auto space = command.ps == RDMA_PS_UDP || command.qp_type == IBV_QPT_UD
                               ? device::PortSpace::datagrams
                               : device::PortSpace::connections;
        request.reply(command.response, rdma_ucm_create_id_resp{make(command.uid, space).id});
    }

    void destroy_id(const Request& request) const {
        const auto command = request.as<rdma_ucm_destroy_id>("rdma_destroy_id");
        Identifier& identifier = live(command.id);
        request.reply(command.response, rdma_ucm_destroy_id_resp{identifier.events_delivered});
        identifier.close();
        identifiers.get().all.erase(command.id);
    }

    void migrate_id(const Request& request) {
        const auto command = request.as<rdma_ucm_migrate_id>("rdma_migrate_id");
        const auto from = std::dynamic_pointer_cast<ConnectionChannel>(
            preload::find_file(static_cast<int>(command.fd)));
        if (!from)
            throw Refusal(ENOENT, diag::handle_invalid, "the id's channel has been destroyed");
        Identifier& identifier = live(command.id, from.get());
        request.reply(command.response, rdma_ucm_migrate_resp{identifier.events_delivered});
        identifier.migrate(*this);
    }

    void set_option(const Request& request) const {
        const auto command = request.as<rdma_ucm_set_option>("rdma_set_option");
        Identifier& identifier = live(command.id);
        if (command.level != RDMA_OPTION_ID || command.optname > RDMA_OPTION_ID_ACK_TIMEOUT)
            refuse_unsupported("this option");
        // A port is free as soon as its id has gone, and serves both families.
        if (command.optname == RDMA_OPTION_ID_REUSEADDR || command.optname == RDMA_OPTION_ID_AFONLY)
            return;
        check_range(command.optlen, 1, 1, "optlen");
        copy_in(command.optname == RDMA_OPTION_ID_TOS ? &identifier.type_of_service
                                                      : &identifier.ack_timeout,
                {command.optval, 1});
    }

    long get_event(const Request& request) {
        const auto command = request.as<rdma_ucm_get_event>("rdma_get_cm_event");
        rdma_ucm_event_resp reply{};
        request.reply(command.response, reply);
        const std::optional<CmEvent> event = pop([](const CmEvent& /*taken*/) {});
        if (!event) return -EAGAIN;
        Identifier& identifier = live(event->id);
        ++identifier.events_delivered;
        reply = {.uid = identifier.user_handle,
                 .id = identifier.id,
                 .event = static_cast<uint32_t>(event->type),
                 .status = static_cast<uint32_t>(event->status)};
        if (event->type == CmEventType::request) {
            Identifier& made = make(0, identifier.space);
            made.take_request(identifier, *event, reply);
            reply.id = made.id;
        } else {
            identifier.take_event(*event, reply);
        }
        request.reply(command.response, reply);
        return 0;
    }

    static std::optional<SocketAddress> optional(const __kernel_sockaddr_storage& address) {
        return SocketAddress::read(std::as_bytes(std::span(&address, 1)));
    }

    static SocketAddress required(const __kernel_sockaddr_storage& address) {
        const std::optional<SocketAddress> read = optional(address);
        if (!read) refuse_argument("the address has no family");
        return *read;
    }

    void query(const Request& request) const {
        const auto command = request.as<rdma_ucm_query>("librdmacm");
        const Identifier& identifier = live(command.id);
        check_range(command.option, RDMA_USER_CM_QUERY_ADDR, RDMA_USER_CM_QUERY_GID,
                    "the question");
        if (command.option != RDMA_USER_CM_QUERY_PATH)
            return request.reply(command.response,
                                 identifier.addresses(command.option == RDMA_USER_CM_QUERY_GID));
        struct Paths {
            uint64_t count;
            ibv_path_data first;
        };
        const std::optional<ibv_path_data> path = identifier.route();
        request.reply(command.response, path ? Paths{1, *path} : Paths{});
    }

    void serve_for_id(uint32_t number, const Request& request) const {
        if (number == RDMA_USER_CM_CMD_BIND) {
            const auto command = request.as<rdma_ucm_bind>("rdma_bind_addr");
            live(command.id).bind(required(command.addr));
        } else if (number == RDMA_USER_CM_CMD_LISTEN) {
            live(request.as<rdma_ucm_listen>("rdma_listen").id).listen();
        } else if (number == RDMA_USER_CM_CMD_RESOLVE_ADDR) {
            const auto command = request.as<rdma_ucm_resolve_addr>("rdma_resolve_addr");
            live(command.id)
                .resolve_address(optional(command.src_addr), required(command.dst_addr));
        } else if (number == RDMA_USER_CM_CMD_RESOLVE_ROUTE) {
            live(request.as<rdma_ucm_resolve_route>("rdma_resolve_route").id).resolve_route();
        } else if (number == RDMA_USER_CM_CMD_INIT_QP_ATTR) {
            const auto command = request.as<rdma_ucm_init_qp_attr>("rdma_init_qp_attr");
            request.reply(command.response, live(command.id).attributes_for(command.qp_state));
        } else if (number == RDMA_USER_CM_CMD_CONNECT) {
            const auto command =
                request.as<rdma_ucm_connect>("rdma_connect", offsetof(rdma_ucm_connect, ece));
            live(command.id).connect(command.conn_param);
        } else if (number == RDMA_USER_CM_CMD_ACCEPT) {
            const auto command =
                request.as<rdma_ucm_accept>("rdma_accept", offsetof(rdma_ucm_accept, ece));
            if (command.conn_param.valid != 0) live(command.id).user_handle = command.uid;
            live(command.id).accept(command.conn_param);
        } else if (number == RDMA_USER_CM_CMD_REJECT) {
            const auto command = request.as<rdma_ucm_reject>("rdma_reject");
            live(command.id)
                .reject(std::as_bytes(std::span(command.private_data, command.private_data_len)));
        } else if (number == RDMA_USER_CM_CMD_DISCONNECT) {
            live(request.as<rdma_ucm_disconnect>("rdma_disconnect").id).disconnect();
        } else if (number == RDMA_USER_CM_CMD_NOTIFY) {
            // It is for a confirmation that was lost, and ours never are.
            live(request.as<rdma_ucm_notify>("rdma_notify").id);
        } else {
            refuse_unsupported(number == RDMA_USER_CM_CMD_JOIN_MCAST
                                   ? "multicast"
                                   : fmt::format("the command {}", number));
        }
    }

    long serve(std::span<const std::byte> bytes) {
        rdma_ucm_cmd_hdr header{};
        if (bytes.size() >= sizeof header)
            copy_in(&header, {address_of(bytes.data()), sizeof header});
        if (bytes.size() < sizeof header + header.in) refuse_argument("the command is too short");
        Request request{std::vector<std::byte>(header.in), header.out};
        copy_in(request.bytes.data(), {address_of(bytes.data()) + sizeof header, header.in});
        switch (header.cmd) {
            case RDMA_USER_CM_CMD_GET_EVENT: return get_event(request);
            case RDMA_USER_CM_CMD_CREATE_ID: create_id(request); break;
            case RDMA_USER_CM_CMD_DESTROY_ID: destroy_id(request); break;
            case RDMA_USER_CM_CMD_MIGRATE_ID: migrate_id(request); break;
            case RDMA_USER_CM_CMD_QUERY: query(request); break;
            case RDMA_USER_CM_CMD_SET_OPTION: set_option(request); break;
            default: serve_for_id(header.cmd, request);
        }
        return 0;
    }
};

}  // namespace

long open_connection_channel(int flags) {
    guarded::prepare();
    return std::make_shared<ConnectionChannel>()->open((flags & O_NONBLOCK) == 0);
}

std::shared_ptr<PendingRequest> last_named_request(const lab::Function& function) {
    std::shared_ptr<PendingRequest> request;
    preload::locked([&] {
        const auto found = identifiers.get().all.find(last_named);
        if (found != identifiers.get().all.end() && found->second->has_request_for(function))
            request = found->second;
        return 0;
    });
    return request;
}

}  // namespace softdpu::verbs
