// Frames between two processes or through two ports, counted where they are received.
#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/evp.h>

#include <filesystem>
#include <future>
#include <latch>
#include <random>

#include "base/os.hpp"
#include "net/tables.hpp"
#include "peers.hpp"
#include "support/child.hpp"

namespace softdpu::bench {
namespace {

using namespace test;

constexpr uint16_t frame_batch = 64;

struct Traffic {
    uint32_t frame_bytes = 64;
    uint32_t flows = 1;  ///< Each frame's source address is one of so many, at random.
    uint8_t to_port = 0;
    bool tracked = false;    ///< The flows are connections, and not a basic pipe's entries.
    bool encrypted = false;  ///< The sender puts each frame in ESP.
    bool reflected = false;  ///< The other port sends each frame back.
};

class Generator {
public:
    Generator(const Card& card, Traffic traffic)
        : card_(card),
          traffic_(traffic),
          memory_(card, std::string(traffic.frame_bytes * frame_batch, 0)),
          sender_(card, [](doca_eth_txq* queue) {
              constexpr auto ignore = [](doca_task_batch*, uint16_t, doca_data, doca_data,
                                         doca_data*, doca_buf**, doca_error_t*) {};
              OK(doca_eth_txq_task_batch_send_set_conf(queue, DOCA_TASK_BATCH_MAX_TASKS_NUMBER_64,
                                                       1, ignore, ignore));
          }) {
        doca_buf** packets = nullptr;
        doca_data* unused = nullptr;
        batch_ = query(doca_eth_txq_task_batch_send_allocate, sender_.queue, frame_batch,
                       doca_data{}, &packets, &unused);
        std::string frame = Packet{.payload = pattern(traffic.frame_bytes - 42)}.bytes();
        frame[5] = static_cast<char>(1 + traffic.to_port);
        for (size_t i = 0; i < frame_batch; ++i) {
            frame.copy(memory_.data + frame.size() * i, frame.size());
            packets[i] = memory_.source(frame.size() * i, frame.size());
        }
    }
    Generator(const Generator&) = delete;
    ~Generator() { doca_task_batch_free(batch_); }

    void send_batch() {
        for (size_t i = 0; traffic_.flows > 1 && i < frame_batch; ++i) {
            const uint32_t source =
                DOCA_HTOBE32(static_cast<uint32_t>(1 + random_() % traffic_.flows));
            std::memcpy(memory_.data + traffic_.frame_bytes * i + 26, &source, 4);
        }
        doca_task_batch_submit(batch_);
        while (doca_task_batch_get_status(batch_) == DOCA_ERROR_IN_PROGRESS)
            doca_pe_progress(card_.pe);
    }

private:
    const Card& card_;
    Traffic traffic_;
    Memory memory_;
    Sender sender_;
    doca_task_batch* batch_ = nullptr;
    std::minstd_rand random_;
};

thread_local uint64_t frames_received = 0;

void count_in_batches(doca_eth_rxq* queue) {
    constexpr auto count = [](auto*, uint16_t frames, doca_data, doca_error_t, doca_buf** packets) {
        frames_received += frames;
        doca_eth_rxq_event_batch_managed_recv_pkt_array_free(packets);
    };
    OK(doca_eth_rxq_set_rx_hash(queue, 0));
    OK(doca_eth_rxq_event_batch_managed_recv_register(queue, DOCA_EVENT_BATCH_EVENTS_NUMBER_64,
                                                      DOCA_EVENT_BATCH_EVENTS_NUMBER_1, {}, count,
                                                      count));
}

/// Keeps each sender within the buffers of its receiver, as memif's ring does, since a queue with
/// no buffer drops. It lies in a file that both processes map.
class Window {
public:
    struct Direction {
        bool open() const { return sent - received.load(std::memory_order_relaxed) < 512; }

        alignas(64) uint64_t sent;
        alignas(64) std::atomic<uint64_t> received;
    };

    Window() {
        const Fd file(checked(open("window", O_RDWR | O_CREAT | O_CLOEXEC, 0600), "open a file"));
        checked(ftruncate(file.get(), 2 * sizeof(Direction)), "size a file");
        memory_ = Mapping::shared(file.get(), 0, 2 * sizeof(Direction));
    }
    Direction& to(unsigned port) const {
        return reinterpret_cast<Direction*>(memory_.data())[port];
    }

private:
    Mapping memory_;
};

void encrypt_egress(const Pipeline& flow) {
    std::array<uint32_t, 4> key{1, 2, 3, 4};
    share(flow.port, DOCA_FLOW_SHARED_RESOURCE_IPSEC_SA, 1,
          {.ipsec_sa_cfg = {.key_cfg = {DOCA_FLOW_CRYPTO_KEY_128, key.data()},
                            .icv_len = DOCA_FLOW_CRYPTO_ICV_LENGTH_16}});
    const doca_flow_actions actions{
        .has_crypto_encap = true,
        .crypto_encap = {DOCA_FLOW_CRYPTO_REFORMAT_ENCAP,
                         DOCA_FLOW_CRYPTO_HEADER_ESP_OVER_IPV4,
                         16,
                         16,
                         {0, 0, 0, 5}},
        .crypto = {
            DOCA_FLOW_CRYPTO_ACTION_ENCRYPT, DOCA_FLOW_CRYPTO_RESOURCE_IPSEC_SA, {{true}}, 1}};
    flow.add(flow.pipe({.actions = actions, .configure = [](auto* config) {
                            OK(doca_flow_pipe_cfg_set_domain(config,
                                                             DOCA_FLOW_PIPE_DOMAIN_SECURE_EGRESS));
                        }}));
}

/// Messages of that length, each with its own nonce, associated data and tag.
double openssl_rate(size_t bytes) {
    const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> context(EVP_CIPHER_CTX_new(),
                                                                             EVP_CIPHER_CTX_free);
    std::array<uint8_t, 16> key{}, nonce{}, tag{};
    std::vector<uint8_t> text(bytes);
    EVP_EncryptInit_ex(context.get(), EVP_aes_128_gcm(), nullptr, key.data(), nullptr);
    return 1 / microseconds_each([&] {
               int length = 0;
               ++nonce[0];
               EVP_EncryptInit_ex(context.get(), nullptr, nullptr, nullptr, nonce.data());
               EVP_EncryptUpdate(context.get(), nullptr, &length, nonce.data(), 8);
               EVP_EncryptUpdate(context.get(), text.data(), &length, text.data(),
                                 static_cast<int>(bytes));
               EVP_EncryptFinal_ex(context.get(), tag.data(), &length);
               if (EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_GCM_GET_TAG, 16, tag.data()) != 1)
                   throw std::runtime_error("OpenSSL gave no tag");
           });
}

/// One process's port, which receives everything and may send to the other port.
class Station {
public:
    Station(uint8_t port, Traffic traffic, bool sends)
        : port_(port),
          target_(traffic.reflected ? port : 1 - port),
          card_(port),
          receiver_(card_, count_in_batches),
          flow_(card_) {
        const uint32_t flows = port == 0 ? traffic.flows : 1;
        if (traffic.flows == 1) {
            flow_.add(flow_.pipe({.forward = receiver_.forward()}));
        } else {
            FlowTable(card_, flow_, {.tracked = traffic.tracked, .size = flows},
                      receiver_.forward())
                .fill();
        }
        if (sends && traffic.encrypted) encrypt_egress(flow_);
        traffic.to_port = 1 - port;
        if (sends) generator_.emplace(card_, traffic);
    }

    void step() {
        if (Window::Direction& out = window_.to(target_); generator_ && out.open()) {
            generator_->send_batch();
            out.sent += frame_batch;
        }
        doca_pe_progress(card_.pe);
        if (std::exchange(reported_, frames_received) != frames_received)
            window_.to(port_).received.store(frames_received, std::memory_order_relaxed);
    }

    /// Throws if a frame that was sent here is lost.
    void finish(const Channel& other) {
        other.meet();
        card_.progress_until([&] { return frames_received == window_.to(port_).sent; });
    }

private:
    uint8_t port_;
    uint8_t target_;  ///< Where its frames end up.
    Card card_;
    Receiver receiver_;
    Pipeline flow_;
    Window window_;
    std::optional<Generator> generator_;
    uint64_t reported_ = 0;
};

/// What one of the two processes receives.
double received_rate(Traffic traffic, bool both_ways = false) {
    Station station(0, traffic, both_ways);
    const Child sender([](const Channel& parent) {
        Traffic asked;
        parent.receive().copy(reinterpret_cast<char*>(&asked), sizeof asked);
        Station own(1, asked, true);
        parent.meet();
        while (!parent.has_message()) {
            for (int i = 0; i < 1000; ++i) own.step();
        }
        own.finish(parent);
    });
    sender.send(as_text(&traffic, sizeof traffic));
    sender.meet();
    uint64_t awaited = 0;
    const double each = microseconds_each([&] {
        for (awaited += frame_batch; frames_received < awaited;) station.step();
    });
    station.finish(sender);
    return frame_batch / each;
}

#ifdef REFLECTOR
/// The frames that come back from examples/reflector.
double reflected_rate() {
    const std::string command = SOFTDPU_SDK "/bin/softdpu";
    Program reflector({command, "run", "--verbs", "--", REFLECTOR, "serve"});
    reflector.await_line("reflecting");
    Station station(1, {.reflected = true}, true);
    uint64_t awaited = 0;
    return frame_batch / microseconds_each([&] {
               for (awaited += frame_batch; frames_received < awaited;) station.step();
           });
}

const Rows reflector_rows([] {
    return std::vector<Row>{
        {"M/s",
         {"FlexIO, 64 B, through the reflector", reflected_rate},
         {"Ethernet, between processes", [] { return received_rate({}); }},
         {.at_least = 0.5}},
        {"M/s",
         {"FlexIO, 64 B, the same", reflected_rate},
         {"Ethernet, both ways at once", [] { return received_rate({}, true); }},
         {.at_least = 0.5}}};
});
#endif

// Each thread sends to its own port, whose pipe rewrites the frames and forwards them to a queue.
double rate_of_threads(uint8_t threads) {
    const std::array<Card, 2> cards{Card(0), Card(1)};
    const Pipeline flow(cards[0]);
    const std::array ports{flow.port, Pipeline::start_port(cards[1], 1)};
    std::mutex setting_up;
    std::latch ready(threads);
    const auto work = [&](uint8_t port) {
        std::unique_lock lock(setting_up);
        Receiver receiver(cards[port], count_in_batches);
        flow.add(flow.pipe({.match = five_tuple(any_packet),
                            .actions = {.outer = {.eth = {.src_mac = {2, 0, 0, 0, 0, 9}}}},
                            .forward = receiver.forward()},
                           ports[port]),
                 five_tuple({}));
        OK(doca_flow_entries_process(ports[port], 0, 0, 0));
        Generator generator(cards[port], {.to_port = port});
        lock.unlock();
        ready.arrive_and_wait();
        uint64_t awaited = 0;
        return frame_batch / microseconds_each([&] {
                   generator.send_batch();
                   for (awaited += frame_batch; frames_received < awaited;)
                       doca_pe_progress(cards[port].pe);
               });
    };
    std::future<double> second;
    if (threads == 2) second = std::async(std::launch::async, work, 1);
    const double first = work(0);
    return first + (second.valid() ? second.get() : 0);
}

// The frames go to a forwarding process and come back, with a few batches under way.
double forwarded_rate() {
    const Child forwarder([](const Channel& parent) {
        const Card first(0);
        const Pipeline flow(first);
        doca_flow_fwd back{.type = DOCA_FLOW_FWD_PORT};
        back.port_id = 0;
        flow.add(flow.pipe({.match = five_tuple(any_packet),
                            .actions = {.outer = {.eth = {.dst_mac = {2, 0x5d, 0, 0, 0, 2}}}},
                            .forward = back}),
                 five_tuple({}));
        parent.meet();
        parent.receive();
    });
    const Card card(1);
    Receiver receiver(card, count_in_batches);
    const Pipeline flow(card);
    flow.add(flow.pipe({.forward = receiver.forward()}));
    Generator generator(card, {});
    forwarder.meet();
    for (int i = 0; i < 7; ++i) generator.send_batch();
    uint64_t awaited = 0;
    return frame_batch / microseconds_each([&] {
               generator.send_batch();
               for (awaited += frame_batch; frames_received < awaited;) doca_pe_progress(card.pe);
           });
}

/// Two testpmd processes over memif, one on each of the first two processors.
double memif_rate(const std::string& server_mode, const std::string& client_mode,
                  uint32_t frame_bytes = 64) {
    const auto testpmd = [&](int processor, const char* role, Command mode) {
        Command command{"env",
                        "SOFTDPU_DPDK=stock",
                        "stdbuf",
                        "-oL",
                        "dpdk-testpmd",
                        fmt::format("--lcores=(0,1)@{}", processor),
                        "--no-huge",
                        "-m",
                        "512",
                        "--no-pci",
                        "--no-shconf",
                        "--no-telemetry",
                        fmt::format("--vdev=net_memif,role={},socket={}/memif", role,
                                    std::filesystem::current_path().string()),
                        "--",
                        "--total-num-mbufs=8192",
                        "--stats-period=1",
                        "--port-topology=loop",
                        fmt::format("--txpkts={}", frame_bytes)};
        command.insert(command.end(), mode.begin(), mode.end());
        return command;
    };
    Program server(
        testpmd(0, "server",
                {"--forward-mode=" + server_mode, "--no-lsc-interrupt", "--disable-link-check"}));
    server.await_line("Rx-pps");
    const Program client(testpmd(1, "client", {"--forward-mode=" + client_mode}));
    while (figure_in(server.await_line("Rx-pps"), "Rx-pps: +([0-9]+)") == 0) continue;
    return figure_in(server.await_line("Rx-pps"), "Rx-pps: +([0-9]+)") / 1e6;
}

Row frames_row(uint32_t bytes, bool both_ways) {
    return {"M/s",
            {fmt::format("Ethernet, {} B, {}", bytes,
                         both_ways ? "both ways at once" : "between processes"),
             [=] { return received_rate({.frame_bytes = bytes}, both_ways); }},
            {"DPDK memif",
             [=] {
                 return both_ways ? memif_rate("flowgen", "flowgen", bytes)
                                  : memif_rate("rxonly", "txonly", bytes);
             }},
            {.at_least = 0.5}};
}

const Rows rate_rows([] {
    std::vector<Row> rows{frames_row(64, false), frames_row(1500, false), frames_row(64, true),
                          frames_row(1500, true)};
    const std::vector<Row> flow{
        {"M/s",
         {"Flow, 5-tuple pipe of a million entries",
          [] { return received_rate({.flows = 1'000'000}); }},
         {"a thousand entries", [] { return received_rate({.flows = 1000}); }},
         {.at_least = 0.3}},
        {"M/s",
         {"Flow, forwarding there and back", forwarded_rate},
         {"testpmd over memif", [] { return memif_rate("io", "flowgen"); }},
         {.at_least = 0.5}},
        {"M/s",
         {"Flow, two ports on two threads", [] { return rate_of_threads(2); }},
         {"one port", [] { return rate_of_threads(1); }},
         {.at_least = 1.6}}};
    rows.push_back(
        {"M/s",
         {"Flow, lookups among a million connections",
          [] { return received_rate({.flows = 1'000'000, .tracked = true}); }},
         {"a thousand connections", [] { return received_rate({.flows = 1000, .tracked = true}); }},
         {.at_least = 0.5}});
    rows.push_back({"M/s",
                    {"Flow, ESP at 1400 bytes",
                     [] { return received_rate({.frame_bytes = 1400, .encrypted = true}); }},
                    {"OpenSSL's AES-128-GCM", [] { return openssl_rate(1400); }},
                    {.at_least = 0.6}});
    for (Row& row : and_with_checks(flow, 1.25)) rows.push_back(std::move(row));
    return rows;
});

}  // namespace
}  // namespace softdpu::bench
