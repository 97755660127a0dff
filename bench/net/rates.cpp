// Frames of 64 bytes between two processes, counted where they are received.
#include <fmt/core.h>

#include <filesystem>
#include <random>

#include "net/support/ethernet.hpp"
#include "row.hpp"
#include "support/child.hpp"

namespace softdpu::bench {
namespace {

using namespace test;

constexpr uint16_t frame_batch = 64;

class Generator {
public:
    /// Each frame's source address is one of `flows`, at random.
    Generator(const Card& card, uint32_t flows)
        : card_(card),
          flows_(flows),
          memory_(card, std::string(64 * frame_batch, 0)),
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
        for (size_t i = 0; i < frame_batch; ++i) {
            Packet{}.bytes().copy(memory_.data + 64 * i, 64);
            packets[i] = memory_.source(64 * i, 64);
        }
    }
    Generator(const Generator&) = delete;
    ~Generator() { doca_task_batch_free(batch_); }

    void send_batch() {
        for (size_t i = 0; flows_ > 1 && i < frame_batch; ++i) {
            const uint32_t source = DOCA_HTOBE32(static_cast<uint32_t>(random_() % flows_));
            std::memcpy(memory_.data + 64 * i + 26, &source, 4);
        }
        doca_task_batch_submit(batch_);
        while (doca_task_batch_get_status(batch_) == DOCA_ERROR_IN_PROGRESS)
            doca_pe_progress(card_.pe);
    }

private:
    const Card& card_;
    uint32_t flows_;
    Memory memory_;
    Sender sender_;
    doca_task_batch* batch_ = nullptr;
    std::minstd_rand random_;
};

uint64_t frames_received = 0;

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

double received_rate(uint32_t entries) {
    const Card card;
    Receiver receiver(card, count_in_batches);
    const Pipeline flow(card);
    doca_flow_pipe* pipe =
        flow.pipe({.match = entries > 1 ? five_tuple(any_packet) : doca_flow_match{},
                   .forward = receiver.forward(),
                   .capacity = entries});
    for (uint32_t source = 0; source < entries; ++source) flow.add(pipe, five_tuple({source}));
    const Child sender([](const Channel& parent) {
        const Card own(1);
        for (Generator generator(own, static_cast<uint32_t>(std::stoul(parent.receive())));;)
            generator.send_batch();
    });
    sender.send(std::to_string(entries));
    card.progress_until([] { return frames_received != 0; });
    uint64_t awaited = frames_received;
    return frame_batch / microseconds_each([&] {
               for (awaited += frame_batch; frames_received < awaited;) doca_pe_progress(card.pe);
           });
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
    Generator generator(card, 1);
    forwarder.meet();
    for (int i = 0; i < 7; ++i) generator.send_batch();
    uint64_t awaited = 0;
    return frame_batch / microseconds_each([&] {
               generator.send_batch();
               for (awaited += frame_batch; frames_received < awaited;) doca_pe_progress(card.pe);
           });
}

/// Two testpmd processes over memif, one on each of the first two processors.
double memif_rate(const std::string& server_mode, const Command& client_mode) {
    const auto testpmd = [](int processor, const char* role, Command mode) {
        Command command{"stdbuf",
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
                        "--port-topology=loop"};
        command.insert(command.end(), mode.begin(), mode.end());
        return command;
    };
    Program server(
        testpmd(0, "server",
                {"--forward-mode=" + server_mode, "--no-lsc-interrupt", "--disable-link-check"}));
    server.await_line("Rx-pps");
    const Program client(testpmd(1, "client", client_mode));
    while (figure_in(server.await_line("Rx-pps"), "Rx-pps: +([0-9]+)") == 0) continue;
    return figure_in(server.await_line("Rx-pps"), "Rx-pps: +([0-9]+)") / 1e6;
}

const Rows rate_rows([] {
    return std::vector<Row>{
        {"M/s",
         {"Ethernet, 64 B, between processes", [] { return received_rate(1); }},
         {"DPDK memif", [] { return memif_rate("rxonly", {"--forward-mode=txonly"}); }},
         {.at_least = 1}},
        {"M/s",
         {"Flow, 5-tuple pipe of a million entries", [] { return received_rate(1'000'000); }},
         {"a thousand entries", [] { return received_rate(1000); }},
         {.at_least = 0.3}},
        {"M/s",
         {"Flow, forwarding there and back", forwarded_rate},
         {"testpmd over memif", [] { return memif_rate("io", {"--forward-mode=flowgen"}); }},
         {.at_least = 0.5}}};
});

}  // namespace
}  // namespace softdpu::bench
