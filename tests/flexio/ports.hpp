// FlexIO's Ethernet queues on the first port, and DOCA Eth's on the second.
#pragma once

#include "flexio/fixture.hpp"
#include "net/support/ethernet.hpp"

namespace softdpu::test {

/// The parts of a mask or value that are not 0, by their offsets.
using MatchParts = std::map<size_t, std::string>;

class FlexioPorts : public Flexio {
protected:
    struct Receives {
        flexio_rq* rq = nullptr;
        Completions completions;
        flexio_event_handler* handler = nullptr;
        uint64_t buffers = 0;
        handler_state state{};
        uint64_t argument = 0;
    };

    class Match {
    public:
        Match(const MatchParts& parts) : words_{192} {
            for (const auto& [offset, bytes] : parts)
                bytes.copy(reinterpret_cast<char*>(&words_[1]) + offset, bytes.size());
        }
        mlx5dv_flow_match_parameters* get() {
            return reinterpret_cast<mlx5dv_flow_match_parameters*>(words_.data());
        }

    private:
        std::array<uint64_t, 25> words_;
    };

    FlexioPorts() {
        doca_flow_match to_second{};
        std::ranges::copy(std::array{2, 0x5d, 0, 0, 0, 2}, to_second.outer.eth.dst_mac);
        flow.add(flow.pipe({.match = to_second, .forward = receiver.forward()}));
        flexio_wq_attr attributes{.log_wq_depth = LOG_DEPTH,
                                  .user_index = 9,
                                  .wq_ring_qmem = {.daddr = send_ring},
                                  .wq_dbr_qmem = {.daddr = send_record}};
        DONE(flexio_sq_create(process, nullptr, sent.number, &attributes, &sq));
        sq_number = flexio_sq_get_wq_num(sq);
    }

    ~FlexioPorts() override {
        for (; !undoings_.empty(); undoings_.pop_back()) EXPECT_EQ(undoings_.back()(), 0);
    }

    /// It is destroyed at the end of the test.
    template <class T>
    T* kept(T* object, int (*destroy)(T*)) {
        EXPECT_NE(object, nullptr);
        undoings_.emplace_back([=] { return destroy(object); });
        return object;
    }

    mlx5dv_dr_domain* domain(mlx5dv_dr_domain_type type = MLX5DV_DR_DOMAIN_TYPE_NIC_RX) {
        return kept(mlx5dv_dr_domain_create(context, type), mlx5dv_dr_domain_destroy);
    }
    mlx5dv_dr_table* table(mlx5dv_dr_domain* in, uint32_t level = 0) {
        return kept(mlx5dv_dr_table_create(in, level), mlx5dv_dr_table_destroy);
    }
    mlx5dv_dr_action* action(mlx5dv_dr_action* made) {
        return kept(made, mlx5dv_dr_action_destroy);
    }
    mlx5dv_dr_action* leading_to(const Receives& queue) {
        return action(mlx5dv_dr_action_create_dest_devx_tir(flexio_rq_get_tir(queue.rq)));
    }

    /// The mask has all the bits of the bytes that `value` gives.
    mlx5dv_dr_matcher* matcher(mlx5dv_dr_table* in, MatchParts value, uint16_t priority = 0) {
        for (auto& part : value) part.second.assign(part.second.size(), '\xff');
        return kept(mlx5dv_dr_matcher_create(in, priority, 5, Match(value).get()),
                    mlx5dv_dr_matcher_destroy);
    }
    void rule(mlx5dv_dr_table* in, const MatchParts& value, mlx5dv_dr_action* to,
              uint16_t priority = 0) {
        kept(mlx5dv_dr_rule_create(matcher(in, value, priority), Match(value).get(), 1, &to),
             mlx5dv_dr_rule_destroy);
    }

    /// A full ring, and a handler for it that has not been run.
    Receives receives(char preset = 1) {
        Receives made{.handler = handler_for(take_frames),
                      .buffers = zeroes(size_t{DEPTH} * BUFFER_BYTES)};
        made.completions = completions(made.handler, preset);
        made.state = {.completions = made.completions.ring,
                      .completion_record = made.completions.record,
                      .receives = zeroes(DEPTH * sizeof(mlx5_wqe_data_seg)),
                      .receive_record = zeroes(8),
                      .cq = made.completions.number,
                      .sq = sq_number,
                      .key = key_for(made.buffers, size_t{DEPTH} * BUFFER_BYTES)};
        for (size_t i = 0; i < DEPTH; ++i) post_receive(made, i, made.state.key);
        const flexio_wq_attr attributes{.log_wq_depth = LOG_DEPTH,
                                        .wq_ring_qmem = {.daddr = made.state.receives},
                                        .wq_dbr_qmem = {.daddr = made.state.receive_record}};
        DONE(flexio_rq_create(process, nullptr, made.state.cq, &attributes, &made.rq));
        store(made.state.receive_record, htobe32(DEPTH));
        return made;
    }

    void post_receive(const Receives& queue, size_t index, uint32_t key) const {
        mlx5_wqe_data_seg entry{};
        mlx5dv_set_data_seg(&entry, BUFFER_BYTES, key, queue.buffers + index * BUFFER_BYTES);
        store(queue.state.receives + index * sizeof entry, entry);
    }

    void run(Receives& queue, uint32_t omissions = 0) const {
        queue.state.omissions = omissions;
        queue.argument = block(as_text(&queue.state, sizeof queue.state));
        DONE(flexio_event_handler_run(queue.handler, queue.argument));
    }

    uint64_t taken(const Receives& queue) const {
        return call(load_word, queue.argument + offsetof(handler_state, taken));
    }

    /// Sends a frame from the second port, and waits until that handler has taken it.
    void deliver(const std::string& frame, const Receives& queue) {
        const uint64_t before = taken(queue);
        OK(sender.send(frame));
        eventually([&] { return taken(queue) != before; });
        EXPECT_EQ(taken(queue), before + 1);
        EXPECT_EQ(call(load_word, queue.argument + offsetof(handler_state, last_length)),
                  frame.size());
    }

    static std::string to_second_port(std::string frame) {
        frame[5] = 2;
        return frame;
    }

    Card card{1};
    Receiver receiver{card};
    Sender sender{card};
    Pipeline flow{card};

    Completions sent = completions();
    uint64_t send_ring = zeroes(size_t{DEPTH} * MLX5_SEND_WQE_BB);
    uint64_t send_record = zeroes(8);
    flexio_sq* sq = nullptr;
    uint32_t sq_number = 0;

private:
    std::vector<std::function<int()>> undoings_;
};

}  // namespace softdpu::test
