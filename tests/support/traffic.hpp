// Steady streams of numbered messages, through the public API alone, for benchmarks and for the
// test that counts allocations. Whoever receives a message checks it.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <stdexcept>

#include "support/comch.hpp"
#include "support/rdma.hpp"

namespace softdpu::test {

/// A ring of tasks, each with a buffer of its own, that are submitted again and again.
class Lane {
public:
    Lane(const Card& card, size_t size, size_t depth)
        : memory(card, std::string(size * depth, 0), pci_access), size_(size), slots_(depth) {}
    Lane(const Lane&) = delete;
    ~Lane() {
        for (const Slot& slot : slots_) {
            if (slot.task != nullptr) doca_task_free(slot.task);
        }
    }

    /// `make` allocates a task for a buffer.
    void make_sends(const std::function<doca_task*(doca_buf*)>& make) { make_tasks(make, false); }
    void post_receives(const std::function<doca_task*(doca_buf*)>& make) {
        make_tasks(make, true);
        for (const Slot& slot : slots_) OK(doca_task_submit(slot.task));
    }

    /// False if there is no free task, or no room at the far end.
    bool try_send() {
        if (submitted - completed == slots_.size()) return false;
        const Slot& slot = slots_[submitted & (slots_.size() - 1)];
        std::memcpy(slot.bytes, &submitted, 8);
        std::memcpy(slot.bytes + size_ - 8, &submitted, 8);
        if (doca_task_submit(slot.task) != DOCA_SUCCESS) return false;
        ++submitted;
        return true;
    }

    template <class Task>
    static void on_sent(Task* /*task*/, doca_data slot, doca_data /*context*/) {
        ++static_cast<Slot*>(slot.ptr)->lane->completed;
    }
    template <class Task>
    static void on_received(Task* /*task*/, doca_data data, doca_data /*context*/) {
        const Slot& slot = *static_cast<Slot*>(data.ptr);
        Lane& lane = *slot.lane;
        lane.wrong |= std::memcmp(slot.bytes, &lane.completed, 8) != 0 ||
                      std::memcmp(slot.bytes + lane.size_ - 8, &lane.completed, 8) != 0;
        ++lane.completed;
        if (!lane.caller_reposts) lane.repost();
    }
    template <class Task>
    static void on_failed(Task* /*task*/, doca_data slot, doca_data /*context*/) {
        static_cast<Slot*>(slot.ptr)->lane->wrong = true;
    }

    /// Posts again the receive that completed last.
    void repost() const {
        const Slot& slot = slots_[(completed - 1) & (slots_.size() - 1)];
        doca_buf_reset_data_len(slot.buf);
        doca_task_submit(slot.task);
    }

    /// Polls until `count` have completed in all.
    void await(doca_pe* pe, uint64_t count) const {
        while (completed < count && !wrong) doca_pe_progress(pe);
        if (wrong) throw std::runtime_error("a message failed, or arrived wrong");
    }

    void send_all(doca_pe* pe, uint64_t count) {
        while (submitted < count && !wrong) {
            if (!try_send()) doca_pe_progress(pe);
        }
        await(pe, count);
    }

    Memory memory;
    uint64_t submitted = 0;
    uint64_t completed = 0;
    bool wrong = false;
    bool caller_reposts = false;

private:
    struct Slot {
        Lane* lane = nullptr;
        char* bytes = nullptr;
        doca_buf* buf = nullptr;
        doca_task* task = nullptr;
    };

    void make_tasks(const std::function<doca_task*(doca_buf*)>& make, bool empty) {
        for (size_t i = 0; i < slots_.size(); ++i) {
            doca_buf* buf =
                empty ? memory.destination(i * size_, size_) : memory.source(i * size_, size_);
            slots_[i] = {this, memory.data + i * size_, buf, make(buf)};
            doca_task_set_user_data(slots_[i].task, {.ptr = &slots_[i]});
        }
    }

    size_t size_;
    std::vector<Slot> slots_;  ///< A power of two.
};

/// Few enough to stay in a processor's cache, as the one buffer that ucx_perftest uses does.
inline size_t buffers_of(size_t size, size_t most) {
    return std::clamp<size_t>((size_t{256} << 10) / size, 4, most);
}

/// One end of an RDMA connection that carries sends of one size both ways.
class RdmaTraffic {
public:
    explicit RdmaTraffic(const Card& card, uint16_t connections = 1, size_t size = 8)
        : rdma(card,
               [&](doca_rdma* made) {
                   OK(doca_rdma_task_send_set_conf(made, Lane::on_sent, Lane::on_failed, 64));
                   OK(doca_rdma_task_receive_set_conf(made, Lane::on_received, Lane::on_failed,
                                                      256));
                   OK(doca_rdma_set_max_num_connections(made, connections));
               }),
          out(card, size, buffers_of(size, 64)),
          in(card, size, buffers_of(size, 256)) {
        in.post_receives([&](doca_buf* buf) {
            return doca_rdma_task_receive_as_task(
                query(doca_rdma_task_receive_allocate_init, rdma.rdma, buf, doca_data{}));
        });
    }
    ~RdmaTraffic() { doca_ctx_stop(rdma.ctx); }

    /// Sends then go to the newest connection.
    void open() {
        out.make_sends([&](doca_buf* buf) {
            return doca_rdma_task_send_as_task(query(doca_rdma_task_send_allocate_init, rdma.rdma,
                                                     rdma.connection, buf, doca_data{}));
        });
    }
    void send() {
        while (!out.try_send()) out.await(rdma.card.pe, out.completed + 1);
    }

    /// Waits for a message and answers it. As in ucx_perftest, the next receive is posted while
    /// the answer is on its way.
    void answer() {
        in.caller_reposts = true;
        in.await(rdma.card.pe, in.completed + 1);
        send();
        in.repost();
    }

    Rdma rdma;
    Lane out;
    Lane in;
};

/// Numbered local copies, in batches.
class DmaTraffic : public Context {
public:
    DmaTraffic(const Card& card, size_t size)
        : Context(card),
          dma_(query(doca_dma_create, card.dev), doca_dma_destroy),
          size_(size),
          from_(card, std::string(size * depth, 0)),
          to_(card, std::string(size * depth, 0)) {
        OK(doca_dma_task_memcpy_set_conf(
            dma_, on_copied, [](auto*, doca_data, doca_data) { std::abort(); }, depth));
        start(doca_dma_as_ctx(dma_));
        for (uint64_t i = 0; i < depth; ++i) {
            destinations_[i] = to_.destination(i * size, size);
            tasks_[i] = doca_dma_task_memcpy_as_task(query(doca_dma_task_memcpy_alloc_init, dma_,
                                                           from_.source(i * size, size),
                                                           destinations_[i], doca_data{.u64 = i}));
        }
    }
    ~DmaTraffic() {
        for (doca_task* task : tasks_) doca_task_free(task);
        stop();
    }

    static constexpr uint64_t depth = 16;

    /// Makes `depth` copies.
    void copy_batch() {
        const uint64_t first = verified_;
        for (uint64_t i = 0; i < depth; ++i) {
            const uint64_t number = first + i;
            std::memcpy(from_.data + (i + 1) * size_ - 8, &number, 8);
            doca_buf_reset_data_len(destinations_[i]);
            doca_task_submit(tasks_[i]);
        }
        while (verified_ != first + depth) doca_pe_progress(card.pe);
    }

private:
    static void on_copied(doca_dma_task_memcpy* /*task*/, doca_data index, doca_data context) {
        auto& self = *static_cast<DmaTraffic*>(static_cast<Context*>(context.ptr));
        if (std::memcmp(self.to_.data + (index.u64 + 1) * self.size_ - 8, &self.verified_, 8) != 0)
            std::abort();
        ++self.verified_;
    }

    Own<doca_dma> dma_;
    size_t size_;
    Memory from_;
    Memory to_;
    std::array<doca_buf*, depth> destinations_{};
    std::array<doca_task*, depth> tasks_{};
    uint64_t verified_ = 0;
};

/// One end of a Comch data path that carries 64-byte messages.
class ComchTraffic : public Context {
public:
    enum class End { producer, consumer };

    ComchTraffic(const Comch& comch, End end)
        : Context(comch.card),
          lane(std::in_place, comch.card, 64, end == End::producer ? 64 : 256) {
        if (end == End::producer) {
            const uint32_t id = comch.await_consumer();
            producer_ = {query(doca_comch_producer_create, comch.connection),
                         doca_comch_producer_destroy};
            OK(doca_comch_producer_task_send_set_conf(producer_, Lane::on_sent, Lane::on_failed,
                                                      64));
            start(doca_comch_producer_as_ctx(producer_));
            lane->make_sends([&](doca_buf* buf) {
                return doca_comch_producer_task_send_as_task(query(
                    doca_comch_producer_task_send_alloc_init, producer_, buf, nullptr, 0, id));
            });
        } else {
            consumer_ = {query(doca_comch_consumer_create, comch.connection, lane->memory.mmap),
                         doca_comch_consumer_destroy};
            OK(doca_comch_consumer_task_post_recv_set_conf(consumer_, Lane::on_received,
                                                           Lane::on_failed, 256));
            start(doca_comch_consumer_as_ctx(consumer_));
            lane->post_receives([&](doca_buf* buf) {
                return doca_comch_consumer_task_post_recv_as_task(
                    query(doca_comch_consumer_task_post_recv_alloc_init, consumer_, buf));
            });
        }
    }
    ~ComchTraffic() {
        doca_ctx_stop(ctx);
        lane.reset();
        stop();
    }

    std::optional<Lane> lane;

private:
    Own<doca_comch_producer> producer_;
    Own<doca_comch_consumer> consumer_;
};

}  // namespace softdpu::test
