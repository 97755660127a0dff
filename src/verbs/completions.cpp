// What becomes of a queue pair's completions, from the engine's form to the card's.
#include "diag/rules/verbs.hpp"
#include "verbs/queue_pair.hpp"

namespace softdpu::verbs {
namespace {

using device::Status;
using device::mlx5::Cqe;
using device::mlx5::Opcode;
using device::mlx5::Syndrome;

Syndrome syndrome_of_receive(Status status) {
    switch (status) {
        case Status::ok: return Syndrome::none;
        case Status::flushed: return Syndrome::flushed;
        case Status::receive_too_small: return Syndrome::local_length;
        case Status::peer_lost: return Syndrome::remote_aborted;
        default: return Syndrome::local_protection;
    }
}

Cqe::Kind kind_of_receive(device::ReceiveOpcode opcode) {
    switch (opcode) {
        case device::ReceiveOpcode::send_immediate: return Cqe::Kind::send_immediate;
        case device::ReceiveOpcode::write_immediate: return Cqe::Kind::write_immediate;
        case device::ReceiveOpcode::send_invalidate: return Cqe::Kind::send_invalidate;
        default: return Cqe::Kind::send;
    }
}

}  // namespace

void QueuePair::fail() {
    failed_ = true;
    review_at({});
}

void QueuePair::add(CompletionQueue& queue, Cqe& entry, bool solicited) {
    entry.queue_pair = number;
    entry.user_index = options_.user_index;
    if (!queue.add(entry, solicited)) {
        overran_ = true;
        fail();
    }
    if (last_send_ == 0 && !queue.reader->polls.load(std::memory_order_relaxed)) expect_doorbells();
}

void QueuePair::complete_send(const device::Completion& completion) {
    const auto cookie = std::bit_cast<SendCookie>(completion.cookie);
    sends_.count_completion(cookie);
    if (drains_.load(std::memory_order_relaxed)) review_at({});
    if (completion.status == Status::ok && !cookie.signalled) return;

    Cqe entry{.opcode = cookie.opcode, .index = cookie.index, .length = completion.length};
    if (completion.status != Status::ok) {
        entry.kind = Cqe::Kind::request_error;
        entry.syndrome = std::exchange(last_fault_, Syndrome::none);
        if (completion.status == Status::flushed || completion.status == Status::queue_error) {
            entry.syndrome = Syndrome::flushed;
        } else if (cookie.refusal != Syndrome::none) {
            entry.syndrome = cookie.refusal;
        } else if (entry.syndrome == Syndrome::none) {
            entry.syndrome = Syndrome::retries_exceeded;  // --fault has struck it.
        }
        // The program may ask for the state as soon as it sees the entry.
        if (options_.service == device::Service::reliable) {
            fail();
        } else if (entry.syndrome != Syndrome::flushed) {
            sends_failed_ = true;
            review_at({});
        }
    }
    add(*send_cq_, entry, false);
}

void QueuePair::complete_receive(const device::Completion& completion, const ReceiveRing& ring) {
    Cqe entry{.kind = Cqe::Kind::receive_error,
              .syndrome = syndrome_of_receive(completion.status),
              .index = static_cast<uint16_t>(completion.cookie)};
    MessageMarks marks;
    std::array<std::byte, Cqe::longest_message> room;
    if (completion.status == Status::ok) {
        if (completion.note.length == sizeof marks)
            std::memcpy(&marks, completion.note.bytes.data(), sizeof marks);
        entry.kind = kind_of_receive(completion.opcode);
        entry.length = completion.length;
        entry.source = marks.source;
        if (entry.kind != Cqe::Kind::send) entry.immediate = completion.immediate;
        if (options_.scatters_to_completions && entry.kind != Cqe::Kind::write_immediate &&
            entry.length <= room.size()) {
            const auto message = std::span(room).first(entry.length);
            if (read_back(ring, completion.cookie, message)) entry.message = message;
        }
        if (entry.kind == Cqe::Kind::send_invalidate) {
            // The responder has checked it. If it has been invalidated since, there is nothing to
            // do.
            MemoryWindow::change(
                {.window = completion.immediate, .unbinds = true, .of_type_2 = true}, pd_->domain(),
                number);
            entry.immediate = device::byte_swapped(completion.immediate);
        }
        if (awaits_first_message_.load(std::memory_order_relaxed) &&
            awaits_first_message_.exchange(false))
            raise(IBV_EVENT_COMM_EST);
    } else if (completion.status == Status::flushed) {
        if (fails_next_receive_.exchange(false)) entry.syndrome = Syndrome::local_access;
    } else {
        explain_receive(completion, ring);
        if (entry.syndrome != Syndrome::remote_aborted) {
            receive_failed_ = true;
            fail();
        }
    }
    add(*receive_cq_, entry, marks.solicited != 0);
}

bool QueuePair::read_back(const ReceiveRing& ring, uint64_t index,
                          std::span<std::byte> message) const {
    for (device::Segment segment : ring.segments_at(index)) {
        segment.length = std::min<uint64_t>(segment.length, message.size());
        device::Access access;
        if (resolve(access, fabric::self(), pd_->domain(), segment, 0) != Status::ok ||
            access.copy(false, message.data(), segment.length) != Status::ok)
            return false;
        message = message.subspan(segment.length);
    }
    return message.empty();
}

// Our writes have always arrived by now, so only its key is left to check.
device::Status QueuePair::execute_dump(const device::mlx5::SendWqe& wqe, diag::Site site) {
    for (const auto& data : std::span(wqe.data).first(wqe.data_count)) {
        const device::Segment segment{data.address, data.length, data.key};
        device::Access access;
        const Status status = resolve(access, fabric::self(), pd_->domain(), segment, 0);
        if (status == Status::ok) continue;
        diag::report({diag::verbs_key, "this dump failed: " + local_key_problem({status, segment}),
                      site, subject});
        last_fault_ = Syndrome::local_protection;
        return Status::refused;
    }
    return Status::ok;
}

device::Status QueuePair::execute_locally(const device::WorkView& work) {
    const auto cookie = std::bit_cast<SendCookie>(work.request.cookie);
    if (cookie.opcode == Opcode::nop || cookie.opcode == Opcode::wait) return Status::ok;
    device::mlx5::SendWqe wqe;
    const bool intact =
        sends_.read(cookie.index, wqe) == nullptr && wqe.control.opcode == cookie.opcode;
    if (cookie.opcode == Opcode::dump)
        return intact ? execute_dump(wqe, work.request.origin) : Status::ok;
    const std::optional<std::string> mistake =
        intact ? MemoryWindow::change(wqe.binding, pd_->domain(), number)
               : "the program overwrote it before its completion";
    if (!mistake) return Status::ok;
    diag::report({diag::verbs_key,
                  fmt::format("this {} failed: {}",
                              intact && wqe.binding.unbinds ? "invalidation" : "bind", *mistake),
                  work.request.origin, subject});
    last_fault_ = Syndrome::bind;
    return Status::refused;
}

}  // namespace softdpu::verbs
