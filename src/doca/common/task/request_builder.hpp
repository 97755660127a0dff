// Turns a task's buffers into a request.
#pragma once

#include "device/queue/queue_pair.hpp"
#include "device/queue/receive_queue.hpp"
#include "doca/common/memory/buf.hpp"
#include "doca/common/task/task.hpp"

namespace softdpu::doca {

class RequestBuilder {
public:
    /// How a task uses one of its buffer lists.
    struct Use {
        size_t list_limit = 1;
        bool remote = false;  ///< It is the peer's, and only its head counts.
    };

    RequestBuilder(const Task& task, const Submission& submission, const lab::Function& device,
                   device::Op op);

    /// Adds the data sections, and returns their length. Sources come before destinations.
    uint64_t add_sources(const doca_buf* list, Use use);
    /// Adds the room after the data, as far as `needed` bytes, and returns how much that is.
    uint64_t add_tails(const doca_buf* list, Use use, uint64_t needed = UINT64_MAX);
    /// As `add_tails`, but all of `needed` must fit.
    void add_destinations(const doca_buf* list, Use use, uint64_t needed);
    /// Adds the first 8 bytes of the data section as a destination.
    void add_word(const doca_buf* buf, bool remote);
    void add_segment(device::Segment segment, bool destination);
    void limit_length(uint64_t most);

    /// Says what is wrong with the task. `try_submit` then refuses it, and after a plain submit it
    /// fails in its turn, as on the card.
    void refuse(const diag::Rule& rule, const std::string& why, diag::Subject subject = {});
    bool refused() const { return request.verdict != device::Status::ok; }

    doca_error_t post_to(device::QueuePair& queue) const;

    /// Posts the destinations as a receive. One that was refused fails through `sink`.
    doca_error_t post_to(device::ReceiveQueue& queue, device::CompletionQueue& sink) const;

    device::WorkRequest request;

private:
    Buf* first_of(const doca_buf* list, Use use);
    void add(const Buf& buf, Range range, Use use, bool destination);

    // Left uninitialised: clearing it would cost more than the rest of a submit.
    union Storage {
        Storage() {}  // NOLINT(modernize-use-equals-default)
        std::array<device::Segment, 2 * device::max_list_length> segments;
    } storage_;
    size_t count_ = 0;
    const Task& task_;
    const lab::Function& device_;
    bool validate_;
};

/// Checks a buffer argument that may be null, and passes it on.
template <class B>
B* optional_buf(B* buf) {
    if (buf != nullptr) live<Buf>(buf).held();
    return buf;
}

/// Grows the data of a task's destination, unless the program has let go of it meanwhile.
void append_result(const doca_buf* list, uint64_t length);

}  // namespace softdpu::doca
