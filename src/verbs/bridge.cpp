// The verbs device's half of DOCA's bridges. It calls the libraries as a program would, but does
// not link them: --verbs loads us into processes that use neither.
#include <dlfcn.h>
#include <rdma/rdma_cma.h>

#include "base/fork.hpp"
#include "device/transport/verbs_bridge.hpp"
#include "verbs/cm/channel.hpp"
#include "verbs/direct.hpp"
#include "verbs/raw_queue_pair.hpp"

namespace softdpu::verbs {
namespace {

void* find_function(const char* library, const char* name) {
    void* loaded = dlopen(library, RTLD_NOW | RTLD_NODELETE);
    void* function = loaded != nullptr ? dlsym(loaded, name) : nullptr;
    if (function == nullptr) throw diag::Failure(diag::system_failure, dlerror());
    return function;
}

#define VERBS(function) \
    reinterpret_cast<decltype(&::function)>(find_function("libibverbs.so.1", #function))
#define RDMACM(function) \
    reinterpret_cast<decltype(&::function)>(find_function("librdmacm.so.1", #function))

class BridgedRequest final : public device::TakenRequest {
public:
    BridgedRequest(rdma_cm_id* id, std::shared_ptr<PendingRequest> pending)
        : id_(id), pending_(std::move(pending)), destroy_id_(RDMACM(rdma_destroy_id)) {}
    BridgedRequest(const BridgedRequest&) = delete;
    BridgedRequest& operator=(const BridgedRequest&) = delete;
    ~BridgedRequest() override { destroy_id_(id_); }

    const device::ConnectRequest& request() const override { return pending_->request(); }

    void accept(device::RemoteKey queue_pair, const device::PrivateData& reply,
                const device::ConnectParameters& own) override {
        pending_->accept_with(queue_pair, own);
        rdma_conn_param parameters{.private_data = reply.bytes.data(),
                                   .private_data_len = static_cast<uint8_t>(reply.length),
                                   .qp_num = own.number};
        checked(RDMACM(rdma_accept)(id_, &parameters), "accept the connection");
    }

private:
    rdma_cm_id* id_;
    std::shared_ptr<PendingRequest> pending_;
    decltype(&rdma_destroy_id) destroy_id_;
};

struct OwnDomains {
    std::mutex mutex;
    std::array<ibv_pd*, lab::max_functions> of_device{};
};
PerProcess<OwnDomains> own_domains;

ibv_context* open_device(const lab::Function& function) {
    ibv_device** list = VERBS(ibv_get_device_list)(nullptr);
    ibv_context* context = nullptr;
    for (ibv_device** device = list; device != nullptr && *device != nullptr; ++device) {
        if ((*device)->name == function.name) context = VERBS(ibv_open_device)(*device);
    }
    if (list != nullptr) VERBS(ibv_free_device_list)(list);
    if (context != nullptr) return context;
    throw diag::Failure(
        diag::system_failure,
        fmt::format("libibverbs cannot open {}; is the package ibverbs-providers installed?",
                    function.name));
}

class Bridge final : public device::VerbsBridge {
    std::optional<device::Domain> domain_of(const ibv_pd* pd) const override {
        const ProtectionDomain* found = find_domain(pd);
        return found != nullptr ? std::optional(found->domain()) : std::nullopt;
    }

    ibv_pd* own_domain(const lab::Function& function) const override {
        const std::lock_guard lock(own_domains.get().mutex);
        ibv_pd*& pd = own_domains.get().of_device.at(function.index);
        if (pd != nullptr) return pd;
        pd = VERBS(ibv_alloc_pd)(open_device(function));
        if (pd == nullptr) throw_errno("allocate a protection domain");
        preload::locked([&] {
            find_domain(pd)->become_docas();
            return 0;
        });
        return pd;
    }

    void expect_doorbells() const override { verbs::expect_doorbells(); }

    std::unique_ptr<device::RawQueuePair> make_queue_pair(
        const device::RawQueuePair::Shape& shape) const override {
        return make_raw_queue_pair(shape);
    }

    // The library keeps an id's handle to itself, but names it in each command.
    std::unique_ptr<device::TakenRequest> take_request(
        rdma_cm_id* id, const lab::Function& function) const override {
        ibv_qp_attr attributes{.qp_state = IBV_QPS_INIT};
        int mask = 0;
        if (id->qp != nullptr || RDMACM(rdma_init_qp_attr)(id, &attributes, &mask) != 0)
            return nullptr;
        std::shared_ptr<PendingRequest> pending = last_named_request(function);
        return pending ? std::make_unique<BridgedRequest>(id, std::move(pending)) : nullptr;
    }
};

[[gnu::constructor]] void offer_bridge() {
    static constinit Bridge bridge;
    device::verbs_bridge = &bridge;
}

}  // namespace
}  // namespace softdpu::verbs
