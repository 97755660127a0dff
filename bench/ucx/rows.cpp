// A UROM command and RDMA between machines, beside ucx_perftest.
#include <fmt/format.h>

#include <fstream>

#include "../peers.hpp"
#include "support/rdma.hpp"
#include "urom/fixture.hpp"

namespace softdpu::bench {
namespace {

enum PerftestColumn { overall_microseconds = 3, overall_mebibytes_per_second = 5 };

double perftest(const std::vector<std::string>& variables, const char* test, uint64_t size,
                int count, PerftestColumn column) {
    enter_private_network();
    const test::Program server({"ucx_perftest"}, variables);
    test::eventually([] { return !capture({"ss", "-Hltn"}).output.empty(); });
    const Captured client =
        capture({"ucx_perftest", "127.0.0.1", "-t", test, "-s", std::to_string(size), "-n",
                 std::to_string(count), "-w", std::to_string(count / 10)},
                {.variables = variables});
    return figure_in(client.output,
                     fmt::format("Final:(?: +[0-9.]+){{{}}} +([0-9.]+)", static_cast<int>(column)));
}

double command_round_trip() {
    const test::Card card;
    const test::Service service(card);
    const test::Worker worker(service);
    return microseconds_each([&] {
        test::Reply reply;
        worker.post(reply, puppet_echo, "7 bytes");
        while (doca_pe_progress(card.pe) == 0) continue;
        OK(reply.status);
    });
}

double writes_over_tcp() {
    enter_private_network();
    std::ofstream("lab.toml") << "[network]\nsecret = 'for this benchmark only'\n"
                                 "nodes = {0 = '127.0.0.1:17000', 1 = '127.0.0.1:18000'}\n";
    setenv("SOFTDPU_CONFIG", "lab.toml", 1);
    const test::Child responder(
        [](const test::Channel& parent) {
            const test::Card card;
            const test::Memory memory(card, std::string(MiB, 0), test::rdma_access);
            parent.send(memory.export_rdma());
            test::Rdma rdma(card);
            rdma.connect(parent);
            parent.receive_or_end();
        },
        {"SOFTDPU_NODE=1"});
    const test::Card card;
    test::Memory theirs(card, test::Imported{responder.receive()});
    test::Memory ours(card, test::pattern(MiB));
    test::Rdma rdma(card);
    rdma.connect(responder);
    constexpr int depth = 16;
    return depth * 1e6 / microseconds_each([&] {
               const test::Op* last = nullptr;
               for (int i = 0; i < depth; ++i)
                   last = &rdma.write(ours.source(), theirs.destination());
               while (!last->done) doca_pe_progress(card.pe);
               OK(last->status);
               ours.release_buffers();
               theirs.release_buffers();
           });
}

const Rows ucx_rows([] {
    const std::vector<std::string> tcp{"UCX_TLS=tcp", "UCX_NET_DEVICES=lo"};
    // ucx_perftest reports half of a round trip.
    const auto active_message = [] {
        return 2 * perftest({"UCX_TLS=sm"}, "ucp_am_lat", 8, 100000, overall_microseconds);
    };
    const auto stream = [=] {
        return perftest(tcp, "ucp_am_bw", MiB, 1000, overall_mebibytes_per_second);
    };
    return std::vector<Row>{
        {"µs",
         {"UROM command round trip", command_round_trip},
         {"UCX active message, shared memory", active_message},
         {.at_most = 2}},
        {"MiB/s",
         {"RDMA write of 1 MiB over TCP", writes_over_tcp, tcp},
         {"UCX active messages over TCP", stream},
         {.at_least = 0.9}},
    };
});

}  // namespace
}  // namespace softdpu::bench
