#include "scarcity/start_up.hpp"

#include <doca_argp.h>
#include <doca_eth_txq_cpu_data_path.h>
#include <doca_flow.h>

#include "dpa/fixture.hpp"
#include "support/comch.hpp"
#include "support/rdma.hpp"

namespace softdpu::test {
namespace {

#define STEP(...) step(#__VA_ARGS__, [&] { return __VA_ARGS__; })
#define UNDO(...) \
    undo_.emplace_back([=, this] { EXPECT_EQ(__VA_ARGS__, DOCA_SUCCESS) << #__VA_ARGS__; })

class StartUp {
public:
    explicit StartUp(Bracket bracket) : bracket_(bracket) {}
    StartUp(const StartUp&) = delete;
    ~StartUp() {
        for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
    }

    void arguments() {
        std::array<char*, 3> words{const_cast<char*>("program"), const_cast<char*>("-l"),
                                   const_cast<char*>("40")};
        STEP(doca_argp_init("program", nullptr));
        undo_.emplace_back(doca_argp_destroy);
        STEP(doca_argp_start(words.size(), words.data()));
    }

    void device() {
        doca_devinfo** list = nullptr;
        uint32_t count = 0;
        STEP(doca_devinfo_create_list(&list, &count));
        undo_.emplace_back([list] { doca_devinfo_destroy_list(list); });
        STEP(doca_dev_open(list[0], &dev_));
        UNDO(doca_dev_close(dev_));
        STEP(doca_pe_create(&pe_));
        UNDO(doca_pe_destroy(pe_));
        STEP(doca_buf_inventory_create(4, &inventory_));
        UNDO(doca_buf_inventory_destroy(inventory_));
        STEP(doca_buf_inventory_start(inventory_));
    }

    void memory() {
        static std::array<char, 64 * KiB> bytes;
        const void* descriptor = nullptr;
        size_t length = 0;
        STEP(doca_mmap_create(&mmap_));
        UNDO(doca_mmap_destroy(mmap_));
        STEP(doca_mmap_set_memrange(mmap_, bytes.data(), bytes.size()));
        STEP(doca_mmap_set_permissions(mmap_, pci_access));
        STEP(doca_mmap_add_dev(mmap_, dev_));
        STEP(doca_mmap_start(mmap_));
        STEP(doca_mmap_export_pci(mmap_, dev_, &descriptor, &length));
    }

    void dma() {
        STEP(doca_dma_create(dev_, &dma_));
        UNDO(doca_dma_destroy(dma_));
        STEP(doca_dma_task_memcpy_set_conf(dma_, finish_op, finish_op, 4));
        start(doca_dma_as_ctx(dma_));
    }

    void rdma() {
        const void* descriptor = nullptr;
        size_t length = 0;
        doca_rdma_connection* connection = nullptr;
        STEP(doca_rdma_create(dev_, &rdma_));
        UNDO(doca_rdma_destroy(rdma_));
        STEP(doca_rdma_task_receive_set_conf(rdma_, finish_op, finish_op, 4));
        constexpr auto ignore = [](auto...) {};
        STEP(doca_rdma_set_connection_state_callbacks(rdma_, ignore, ignore, ignore, ignore));
        start(doca_rdma_as_ctx(rdma_));
        STEP(doca_rdma_start_listen_to_port(rdma_, 4791));
        STEP(doca_rdma_export(rdma_, &descriptor, &length, &connection));
        STEP(doca_rdma_connect(rdma_, descriptor, length, connection));
    }

    void peer(const std::string& descriptor) {
        STEP(doca_mmap_create_from_export(nullptr, descriptor.data(), descriptor.size(), dev_,
                                          &import_));
        UNDO(doca_mmap_destroy(import_));
        STEP(doca_comch_client_create(dev_, "service", &client_));
        UNDO(doca_comch_client_destroy(client_));
        STEP(doca_comch_client_task_send_set_conf(client_, finish_op, finish_op, 4));
        STEP(doca_comch_client_event_msg_recv_register(client_, [](auto...) {}));
        start(doca_comch_client_as_ctx(client_));
    }

    void dpa() {
        uint64_t word = 0;
        STEP(doca_dpa_create(dev_, &dpa_));
        UNDO(doca_dpa_destroy(dpa_));
        STEP(doca_dpa_set_app(dpa_, test_kernels));
        STEP(doca_dpa_start(dpa_));
        STEP(doca_dpa_rpc(dpa_, count_calls, &word));
        STEP(doca_dpa_mem_alloc(dpa_, 64, &block_));
        UNDO(doca_dpa_mem_free(dpa_, block_));
        STEP(doca_dpa_thread_create(dpa_, &thread_));
        UNDO(doca_dpa_thread_destroy(thread_));
        STEP(doca_dpa_thread_set_func_arg(thread_, count_activations, block_));
        STEP(doca_dpa_thread_start(thread_));
        STEP(doca_dpa_thread_run(thread_));
        STEP(doca_sync_event_create(&event_));
        UNDO(doca_sync_event_destroy(event_));
        STEP(doca_sync_event_add_publisher_location_dpa(event_, dpa_));
        STEP(doca_sync_event_add_subscriber_location_cpu(event_, dev_));
        STEP(doca_sync_event_start(event_));
    }

    void ethernet() {
        STEP(doca_flow_cfg_create(&flow_));
        UNDO(doca_flow_cfg_destroy(flow_));
        STEP(doca_flow_cfg_set_mode_args(flow_, "vnf"));
        STEP(doca_flow_init(flow_));
        undo_.emplace_back(doca_flow_destroy);
        STEP(doca_flow_port_cfg_create(&port_plan_));
        UNDO(doca_flow_port_cfg_destroy(port_plan_));
        STEP(doca_flow_port_cfg_set_dev(port_plan_, dev_));
        STEP(doca_flow_port_start(port_plan_, &port_));
        UNDO(doca_flow_port_stop(port_));
        STEP(doca_eth_txq_create(dev_, 16, &queue_));
        UNDO(doca_eth_txq_destroy(queue_));
        STEP(doca_eth_txq_task_send_set_conf(queue_, finish_op, finish_op, 4));
        start(doca_eth_txq_as_doca_ctx(queue_));
    }

private:
    template <class Call>
    void step(const char* text, Call call) {
        bracket_(true);
        const doca_error_t error = call();
        bracket_(false);
        if (error != DOCA_SUCCESS && error != DOCA_ERROR_IN_PROGRESS) throw Outcome{error, text};
    }

    void start(doca_ctx* context) {
        STEP(doca_pe_connect_ctx(pe_, context));
        STEP(doca_ctx_start(context));
        undo_.emplace_back([this, context] {
            doca_ctx_stop(context);
            eventually([&] {
                doca_pe_progress(pe_);
                return query(doca_ctx_get_state, context) == DOCA_CTX_STATE_IDLE;
            });
        });
    }

    Bracket bracket_;
    std::vector<std::function<void()>> undo_;
    doca_dev* dev_ = nullptr;
    doca_pe* pe_ = nullptr;
    doca_buf_inventory* inventory_ = nullptr;
    doca_mmap* mmap_ = nullptr;
    doca_mmap* import_ = nullptr;
    doca_dma* dma_ = nullptr;
    doca_rdma* rdma_ = nullptr;
    doca_comch_client* client_ = nullptr;
    doca_dpa* dpa_ = nullptr;
    uint64_t block_ = 0;
    doca_dpa_thread* thread_ = nullptr;
    doca_sync_event* event_ = nullptr;
    doca_flow_cfg* flow_ = nullptr;
    doca_flow_port_cfg* port_plan_ = nullptr;
    doca_flow_port* port_ = nullptr;
    doca_eth_txq* queue_ = nullptr;
};

}  // namespace

Outcome start_up(const std::string& descriptor, Bracket bracket) try {
    StartUp program(bracket);
    program.arguments();
    program.device();
    program.memory();
    program.dma();
    program.rdma();
    if (!descriptor.empty()) program.peer(descriptor);
    program.dpa();
    program.ethernet();
    return {};
} catch (const Outcome& outcome) {
    return outcome;
}

}  // namespace softdpu::test
