// The requests that a program posts to a queue pair. The program writes a WQE, and then counts its
// blocks in the record. It leaves the WQE alone until that, or a later one, has completed.
#pragma once

#include "base/relaxed.hpp"
#include "device/format/mlx5_cqe.hpp"
#include "device/queue/queue_pair.hpp"
#include "verbs/doorbells.hpp"

namespace softdpu::verbs {

/// What a request's completion needs of its WQE. It travels as the cookie.
struct SendCookie {
    uint16_t index;
    device::mlx5::Opcode opcode;
    device::mlx5::Syndrome refusal;  ///< If the WQE itself was wrong.
    uint8_t blocks;
    bool signalled;
    uint16_t unused = 0;
};

/// What a receive's completion needs beyond a message's own fields. It travels as immediate data.
struct MessageMarks {
    uint32_t source = 0;  ///< As in a Cqe.
    uint32_t solicited = 0;
};

/// Turns WQEs into the engine's work requests.
class SendRing {
public:
    struct Layout {
        uint64_t address = 0;
        uint64_t record = 0;
        uint32_t blocks = 0;  ///< A power of two, or 0.

        uint64_t bytes() const { return uint64_t{blocks} * device::mlx5::block_bytes; }
    };

    struct Owner {
        const Context& context;
        diag::Subject subject;
        uint32_t number;
        device::Service service;
    };

    SendRing(const Layout& layout, const Owner& owner);

    /// These three need no lock.
    uint16_t record() const { return static_cast<uint16_t>(record_.word(0, taken_)); }
    bool has_new() const { return record() != taken_; }
    uint16_t blocks_in_flight() const { return static_cast<uint16_t>(taken_ - completed_); }

    const RingMemory& record_memory() const { return record_; }

    struct Wait {
        uint32_t queue;
        uint32_t index;
    };
    /// The wait request at which `drain` last stopped, if it did.
    const std::optional<Wait>& wait() const { return wait_; }

    /// Posts all that is new. False if the record makes no sense, which is fatal.
    bool drain(device::QueuePair& engine, uint32_t own_q_key, diag::Site site, bool flushing);
    void count_completion(const SendCookie& cookie) {
        completed_ = static_cast<uint16_t>(cookie.index + cookie.blocks);
    }
    /// Reads a WQE that is in flight again. Returns what is wrong with it, or else null.
    const char* read(uint16_t index, device::mlx5::SendWqe& wqe) const;
    void reset() {
        taken_ = 0;
        completed_ = 0;
        wait_.reset();
    }

private:
    struct Draft;

    uint64_t offset_of(uint16_t index, uint64_t offset) const;
    std::string mistake_in(const device::mlx5::SendWqe& wqe, uint16_t posted,
                           device::mlx5::Syndrome& syndrome) const;
    bool holds_queue(const device::mlx5::SendWqe& wqe, std::string& mistake,
                     device::mlx5::Syndrome& syndrome);
    void translate(const device::mlx5::SendWqe& wqe, Draft& draft) const;
    void address_datagram(const device::mlx5::SendWqe& wqe, uint32_t own_q_key, Draft& draft);

    const Layout layout_;
    const Owner owner_;
    const RingMemory ring_;
    const RingMemory record_;
    std::unique_ptr<device::MemoryKey> gpu_key_;  ///< For inline data, if a copier must reach it.
    device::Key inline_key_;
    const uint64_t longest_;
    Relaxed<uint16_t> taken_;
    Relaxed<uint16_t> completed_;
    bool overrun_ = false;
    std::optional<Wait> wait_;
    /// For datagrams: what each receive finds in its first 40 bytes, by the index of the WQE.
    Mapping headers_;
};

}  // namespace softdpu::verbs
