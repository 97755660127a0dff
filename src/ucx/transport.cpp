// The transport between machines, as UCX active messages.
#include "fabric/transport.hpp"

#include <fmt/core.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <ucp/api/ucp.h>

#include <bit>
#include <cstring>
#include <map>

#include "base/os.hpp"
#include "base/scope_exit.hpp"
#include "diag/finding.hpp"
#include "fabric/network.hpp"

namespace softdpu::fabric {
namespace {

void require(ucs_status_t status, const char* action) {
    if (status == UCS_OK) return;
    throw diag::Failure(diag::system_failure,
                        fmt::format("UCX cannot {}: {}", action, ucs_status_string(status)));
}

struct SocketAddress : sockaddr_in {
    explicit SocketAddress(lab::NetAddress address)
        : sockaddr_in{.sin_family = AF_INET,
                      .sin_port = htons(address.port),
                      .sin_addr = std::bit_cast<in_addr>(address.ipv4)} {}
    ucs_sock_addr_t get() const { return {reinterpret_cast<const sockaddr*>(this), sizeof *this}; }
};

std::string interface_with(lab::NetAddress address) {
    ifaddrs* all = nullptr;
    checked(getifaddrs(&all), "list the network interfaces");
    const ScopeExit release([&] { freeifaddrs(all); });
    for (const ifaddrs* entry = all; entry != nullptr; entry = entry->ifa_next) {
        if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET) continue;
        sockaddr_in found{};
        std::memcpy(&found, entry->ifa_addr, sizeof found);
        if (found.sin_addr.s_addr == std::bit_cast<uint32_t>(address.ipv4)) return entry->ifa_name;
    }
    throw diag::Failure(diag::config_invalid,
                        fmt::format("[network.nodes] puts this node at {}, which is not an address "
                                    "of this machine; is --node right?",
                                    address.text()));
}

class UcxTransport final : public Transport {
public:
    UcxTransport(lab::NetAddress own, Events& events) : events_(events) {
        open_context(interface_with(own));
        ucp_worker_params_t worker_params{};
        worker_params.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
        worker_params.thread_mode = UCS_THREAD_MODE_SERIALIZED;
        ucp_worker_h worker = nullptr;
        require(ucp_worker_create(context_.get(), &worker_params, &worker), "create a worker");
        worker_.reset(worker);
        require(ucp_worker_get_efd(worker, &descriptor_), "wait for events");

        ucp_am_handler_param_t handler{};
        handler.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                             UCP_AM_HANDLER_PARAM_FIELD_ARG;
        handler.cb = on_message;
        handler.arg = this;
        require(ucp_worker_set_am_recv_handler(worker, &handler), "receive messages");
    }

    ~UcxTransport() override {
        listener_.reset();
        while (!endpoints_.empty()) close(endpoints_.begin()->first);
        while (progress()) continue;
    }

    bool listen(lab::NetAddress address) override {
        // UCX would print an error for each port that is taken.
        const SocketAddress where(address);
        Fd probe(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "create a socket"));
        const int reuse = 1;
        setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
        if (bind(probe.get(), where.get().addr, where.get().addrlen) != 0) {
            if (errno == EADDRINUSE) return false;
            throw_errno("listen at " + address.text());
        }
        probe.reset();

        ucp_listener_params_t params{};
        params.field_mask =
            UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | UCP_LISTENER_PARAM_FIELD_CONN_HANDLER;
        params.sockaddr = where.get();
        params.conn_handler = {on_request, this};
        ucp_listener_h listener = nullptr;
        const ucs_status_t status = ucp_listener_create(worker_.get(), &params, &listener);
        if (status == UCS_ERR_BUSY) return false;
        require(status, "listen");
        listener_.reset(listener);
        return true;
    }

    LineId dial(lab::NetAddress address) override {
        const SocketAddress where(address);
        ucp_ep_params_t params{};
        params.field_mask = UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_SOCK_ADDR;
        params.flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER;
        params.sockaddr = where.get();
        if (!open_endpoint(params)) failed_.push_back(last_line_);
        return last_line_;
    }

    void send(LineId line, Bytes head, Bytes body) override {
        const auto endpoint = endpoints_.find(line);
        if (endpoint == endpoints_.end()) return;
        const size_t length = head.size() + body.size();
        Copy* copy = take_copy(length);
        std::copy(body.begin(), body.end(),
                  std::copy(head.begin(), head.end(), copy->bytes.begin()));

        ucp_request_param_t params{};
        params.op_attr_mask =
            UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
        params.flags = UCP_AM_SEND_FLAG_REPLY | UCP_AM_SEND_FLAG_EAGER;
        params.user_data = copy;
        params.cb.send = [](void* request, ucs_status_t /*status*/, void* sent) {
            static_cast<Copy*>(sent)->home->give_back(static_cast<Copy*>(sent));
            ucp_request_free(request);
        };
        void* request =
            ucp_am_send_nbx(endpoint->second, 0, nullptr, 0, copy->bytes.data(), length, &params);
        if (!UCS_PTR_IS_PTR(request)) give_back(copy);
        if (UCS_PTR_IS_ERR(request)) failed_.push_back(line);
    }

    // An endpoint cannot be closed from inside one of UCX's callbacks.
    void close(LineId line) override {
        const auto endpoint = endpoints_.extract(line);
        if (!endpoint) return;
        lines_.erase(endpoint.mapped());
        closing_.push_back(endpoint.mapped());
    }

    bool progress() override {
        const bool worked = ucp_worker_progress(worker_.get()) != 0 || has_chores();
        for (const LineId line : std::exchange(failed_, {})) events_.failed(line);
        for (ucp_ep_h endpoint : std::exchange(closing_, {})) {
            ucp_request_param_t params{};
            params.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
            params.flags = UCP_EP_CLOSE_FLAG_FORCE;
            if (void* request = ucp_ep_close_nbx(endpoint, &params); UCS_PTR_IS_PTR(request))
                ucp_request_free(request);
        }
        return worked;
    }

    bool arm() override { return !has_chores() && ucp_worker_arm(worker_.get()) != UCS_ERR_BUSY; }
    int descriptor() const override { return descriptor_; }

    Signature sign(std::string_view secret, Bytes text) const override {
        Signature signature{};
        if (HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
                 reinterpret_cast<const unsigned char*>(text.data()), text.size(),
                 reinterpret_cast<unsigned char*>(signature.data()), nullptr) == nullptr) {
            throw diag::Failure(diag::system_failure, "OpenSSL cannot compute HMAC-SHA-256");
        }
        return signature;
    }

    bool verify(std::string_view secret, Bytes text, const Signature& signature) const override {
        return CRYPTO_memcmp(sign(secret, text).data(), signature.data(), signature.size()) == 0;
    }

private:
    /// A message that UCX may still be reading.
    struct Copy {
        UcxTransport* home = nullptr;
        std::vector<std::byte> bytes;
    };
    template <auto destroy>
    struct Destroy {
        void operator()(auto* object) const { destroy(object); }
    };

    void open_context(const std::string& interface) {
        ucp_config_t* config = nullptr;
        require(ucp_config_read(nullptr, nullptr, &config), "read its configuration");
        const ScopeExit release([&] { ucp_config_release(config); });
        // UCX listens on every device that it uses.
        if (environment("UCX_NET_DEVICES").empty())
            ucp_config_modify(config, "NET_DEVICES", interface.c_str());
        if (environment("UCX_TLS").empty()) ucp_config_modify(config, "TLS", "^sm,self");
        ucp_config_modify(config, "MAX_EAGER_RAILS", "1");  // Two would reorder messages.
        ucp_config_modify(config, "CM_REUSEADDR", "y");

        // Without UCX's own RMA, every access to memory goes through our checks.
        ucp_params_t params{};
        params.field_mask = UCP_PARAM_FIELD_FEATURES;
        params.features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP;
        ucp_context_h context = nullptr;
        require(ucp_init(&params, config, &context), "start");
        context_.reset(context);
    }

    /// Its line is `last_line_`, whether or not this succeeds.
    bool open_endpoint(ucp_ep_params_t& params) {
        params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
        params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
        params.err_handler = {on_failure, this};
        ++last_line_;
        ucp_ep_h endpoint = nullptr;
        if (ucp_ep_create(worker_.get(), &params, &endpoint) != UCS_OK) return false;
        endpoints_[last_line_] = endpoint;
        lines_[endpoint] = last_line_;
        return true;
    }

    static void on_request(ucp_conn_request_h request, void* transport) {
        auto& self = *static_cast<UcxTransport*>(transport);
        ucp_ep_params_t params{};
        params.field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST;
        params.conn_request = request;
        if (self.open_endpoint(params)) self.events_.accepted(self.last_line_);
    }

    static void on_failure(void* transport, ucp_ep_h endpoint, ucs_status_t /*status*/) {
        auto& self = *static_cast<UcxTransport*>(transport);
        if (const auto line = self.lines_.find(endpoint); line != self.lines_.end())
            self.failed_.push_back(line->second);
    }

    static ucs_status_t on_message(void* transport, const void* /*header*/,
                                   size_t /*header_length*/, void* data, size_t length,
                                   const ucp_am_recv_param_t* how) {
        auto& self = *static_cast<UcxTransport*>(transport);
        if ((how->recv_attr & (UCP_AM_RECV_ATTR_FIELD_REPLY_EP | UCP_AM_RECV_ATTR_FLAG_RNDV)) !=
            UCP_AM_RECV_ATTR_FIELD_REPLY_EP)
            return UCS_OK;
        if (const auto line = self.lines_.find(how->reply_ep); line != self.lines_.end()) {
            self.events_.received(line->second, {static_cast<const std::byte*>(data), length});
        }
        return UCS_OK;
    }

    bool has_chores() const { return !failed_.empty() || !closing_.empty(); }

    Copy* take_copy(size_t length) {
        if (spare_.empty()) spare_.push_back(std::make_unique<Copy>(Copy{this, {}}));
        if (spare_.back()->bytes.size() < length) spare_.back()->bytes.resize(length);
        Copy* copy = spare_.back().release();
        spare_.pop_back();
        return copy;
    }

    void give_back(Copy* copy) {
        constexpr size_t most_spare = 64;
        std::unique_ptr<Copy> owned(copy);
        if (spare_.size() < most_spare) spare_.push_back(std::move(owned));
    }

    Events& events_;
    std::vector<std::unique_ptr<Copy>> spare_;
    std::map<LineId, ucp_ep_h> endpoints_;
    std::map<ucp_ep_h, LineId> lines_;
    std::vector<LineId> failed_;
    std::vector<ucp_ep_h> closing_;
    LineId last_line_ = 0;
    int descriptor_ = -1;
    std::unique_ptr<ucp_context, Destroy<ucp_cleanup>> context_;
    std::unique_ptr<ucp_worker, Destroy<ucp_worker_destroy>> worker_;
    std::unique_ptr<ucp_listener, Destroy<ucp_listener_destroy>> listener_;
};

// Here, because this runs after the program's exit handlers and before UCX's own destructors.
[[gnu::destructor]] void leave_before_ucx_ends() {
    leave_network();
}

}  // namespace
}  // namespace softdpu::fabric

softdpu::fabric::Transport* softdpu_make_transport(softdpu::lab::NetAddress own,
                                                   softdpu::fabric::Transport::Events& events) {
    return new softdpu::fabric::UcxTransport(own, events);
}
