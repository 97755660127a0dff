#pragma once

#include <doca_pcc.h>

#include <nlohmann/json.hpp>

#include "pcc/kernels.h"
#include "support/rdma.hpp"
#include "support/shell.hpp"

extern "C" doca_pcc_app *pcc_kernels, *pcc_deaf_kernels, *pcc_probeless_kernels;

namespace softdpu::test {

/// A started context with the tests' algorithm.
class Pcc {
public:
    struct Options {
        doca_pcc_app* app = pcc_kernels;
        bool answers_probes = false;
        std::function<void(doca_pcc*)> configure{};
    };

    explicit Pcc(const Card& card) : Pcc(card, {}) {}
    Pcc(const Card& card, const Options& options)
        : pcc(query(options.answers_probes ? doca_pcc_np_create : doca_pcc_create, card.dev),
              doca_pcc_destroy) {
        OK(doca_pcc_set_app(pcc, options.app));
        OK(doca_pcc_set_mailbox(pcc, sizeof(orders), sizeof(observed)));
        if (options.configure) options.configure(pcc);
        OK(doca_pcc_start(pcc));
    }

    /// Returns what the algorithm has seen until now.
    observed order(const orders& given = {}) {
        *static_cast<orders*>(query(doca_pcc_mailbox_get_request_buffer, pcc)) = given;
        uint32_t size = 0;
        status = query(doca_pcc_mailbox_send, pcc, sizeof given, &size);
        EXPECT_EQ(size, sizeof(observed));
        return *static_cast<observed*>(query(doca_pcc_mailbox_get_response_buffer, pcc));
    }

    doca_pcc_process_state_t state() const { return query(doca_pcc_get_process_state, pcc); }

    Own<doca_pcc> pcc;
    uint32_t status = 0;
};

/// Messages go out, or come in, with a fixed number in flight until `left` runs out.
class Stream {
public:
    static constexpr size_t message_bytes = 64 * KiB;
    enum class Part { sender, receiver };

    Stream(const Card& card, Part part)
        : card_(card),
          part_(part),
          memory_(card,
                  part == Part::sender ? pattern(message_bytes) : std::string(message_bytes, 0)),
          rdma(card) {}
    ~Stream() { left = 0; }

    void start(size_t count, size_t depth = 16) {
        left = count;
        for (size_t i = 0; i < depth; ++i) post();
    }
    void progress() const {
        while (doca_pe_progress(card_.pe) != 0) continue;
    }
    bool is_intact() const { return memory_.contents() == pattern(message_bytes); }

    size_t left = 0;
    size_t done = 0;

private:
    void post() {
        if (left == 0) return;
        --left;
        Op& op = part_ == Part::sender ? rdma.send(memory_.source())
                                       : rdma.receive(memory_.destination());
        op.on_success = [this](Op&) {
            ++done;
            post();
        };
    }

    const Card& card_;
    Part part_;
    Memory memory_;

public:
    Rdma rdma;
};

/// Both ends of a stream, in this process.
struct Flow {
    Flow(const Card& from, const Card& to)
        : sender(from, Stream::Part::sender), receiver(to, Stream::Part::receiver) {
        sender.rdma.connect(receiver.rdma);
    }

    void start(size_t count) {
        receiver.start(count, 256);
        sender.start(count);
    }
    bool progress() const {
        sender.progress();
        receiver.progress();
        return sender.left == 0 && receiver.left == 0;
    }
    void finish(size_t total) const {
        eventually([&] { return progress() && sender.done == total && receiver.done == total; });
    }
    /// Ends a flow that has no end of its own.
    void wind_down() {
        sender.left = receiver.left = 0;
        sender.rdma.stop();
    }
    void transfer(size_t count) {
        const size_t total = sender.done + count;
        start(count);
        finish(total);
    }

    Stream sender;
    Stream receiver;
};

/// For a process whose link waits for every sender, however busy the machine is.
inline std::vector<std::string> with_link(const std::string& settings = "patience_ms = 60000\n",
                                          std::vector<std::string> variables = {}) {
    variables.push_back("SOFTDPU_CONFIG=" +
                        write_file(scratch_directory() + "/link.toml", "[link]\n" + settings));
    return variables;
}

inline nlohmann::json ask_tool(const Command& arguments) {
    return nlohmann::json::parse(
        output_of(softdpu(Command{"pcc"} + arguments + Command{"--json"})));
}

}  // namespace softdpu::test
