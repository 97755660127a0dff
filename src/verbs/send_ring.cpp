#include "verbs/send_ring.hpp"

#include "diag/rules/verbs.hpp"
#include "lab/settings.hpp"
#include "verbs/completion_queue.hpp"
#include "verbs/context.hpp"
#include "verbs/memory.hpp"
#include "verbs/routing_header.hpp"

namespace softdpu::verbs {

using device::Op;
using device::ReceiveOpcode;
using device::WorkRequest;
using device::mlx5::block_bytes;
using device::mlx5::Opcode;
using device::mlx5::SendWqe;
using device::mlx5::Syndrome;

namespace {

const SendRing::Layout& checked_sends(const SendRing::Layout& layout) {
    check_range(layout.blocks, 0, limit::queue_entries, "the number of blocks in the send ring");
    if (layout.blocks != 0 && !std::has_single_bit(layout.blocks))
        refuse_argument("the number of blocks in the send ring must be a power of two");
    return layout;
}

}  // namespace

struct SendRing::Draft {
    Draft() {}  // NOLINT(modernize-use-equals-default): clearing it would cost more than its use.

    void add(uint64_t address, uint64_t length, device::Key key) {
        device::copy_segment(segments[count++], {address, length, key});
    }

    WorkRequest request;
    MessageMarks marks;
    uint16_t count = 0;
    union {
        /// A header or the far end's memory, and the data, of which one piece may wrap round.
        std::array<device::Segment, device::mlx5::most_segments + 2> segments;
    };
};

SendRing::SendRing(const Layout& layout, const Owner& owner)
    : layout_(checked_sends(layout)),
      owner_(owner),
      ring_({layout.address, layout.bytes()}, 16, "the send ring"),
      record_({layout.record, 4}, 4, "the doorbell record"),
      inline_key_(inline_data_key()),
      longest_(owner.service == device::Service::datagram ? limit::datagram_bytes
                                                          : lab::limits().rdma_message_bytes) {
    if (ring_.needs_copier()) {
        if (owner.service == device::Service::datagram)
            refuse_unsupported("rings for datagrams in a GPU's memory");
        gpu_key_ = std::make_unique<device::MemoryKey>(
            device::Region{.range = {layout.address, layout.bytes()}}, device::KeyRecord{});
        inline_key_ = gpu_key_->key();
    }
    if (owner.service == device::Service::datagram && layout.blocks != 0)
        headers_ = Mapping::anonymous(layout.blocks * sizeof(RoutingHeader));
}

uint64_t SendRing::offset_of(uint16_t index, uint64_t offset) const {
    return (uint64_t{index} * block_bytes + offset) & (layout_.bytes() - 1);
}

const char* SendRing::read(uint16_t index, SendWqe& wqe) const {
    alignas(8) std::array<std::byte, device::mlx5::longest_wqe> bytes;
    uint32_t blocks = 1;
    for (uint32_t block = 0; block < blocks; ++block) {
        const uint64_t offset = uint64_t{block} * block_bytes;
        if (!ring_.read(offset_of(index, offset), &bytes[offset], block_bytes)) {
            wqe.control = {};
            return "lies in a ring that the program has unmapped";
        }
        if (block == 0) blocks = device::mlx5::Control::read(bytes.data()).blocks();
    }
    return device::mlx5::decode_send(std::span(bytes).first(size_t{blocks} * block_bytes),
                                     owner_.service, wqe);
}

std::string SendRing::mistake_in(const SendWqe& wqe, uint16_t posted, Syndrome& syndrome) const {
    const device::mlx5::Control& control = wqe.control;
    syndrome = Syndrome::local_operation;
    if (control.index != taken_)
        return fmt::format("has the index {}, but lies at {}", control.index, uint16_t{taken_});
    if (control.queue_pair != owner_.number)
        return fmt::format("names queue pair {:#x}, but lies in {:#x}", control.queue_pair,
                           owner_.number);
    if (control.blocks() > static_cast<uint16_t>(posted - taken_))
        return fmt::format("takes {} blocks, but the doorbell record counts fewer",
                           control.blocks());

    syndrome = Syndrome::local_length;
    if (wqe.length > longest_) {
        return fmt::format("has {} bytes, but a {} has at most {}", wqe.length,
                           owner_.service == device::Service::datagram ? "datagram" : "message",
                           longest_);
    }
    if ((control.opcode == Opcode::compare_swap || control.opcode == Opcode::fetch_add) &&
        (wqe.data_count == 0 || wqe.data[0].length < sizeof(uint64_t)))
        return "is an atomic, but its first segment has no room for the 8 bytes of the result";
    syndrome = Syndrome::none;
    return {};
}

bool SendRing::holds_queue(const SendWqe& wqe, std::string& mistake, Syndrome& syndrome) {
    const std::optional<bool> written =
        CompletionQueue::has_written(owner_.context, wqe.awaited_queue, wqe.awaited_index);
    if (!written) {
        syndrome = Syndrome::local_operation;
        mistake = fmt::format("names the completion queue {:#x}, which its context does not have",
                              wqe.awaited_queue);
    } else if (!*written) {
        wait_ = {wqe.awaited_queue, wqe.awaited_index};
    }
    return wait_.has_value();
}

void SendRing::translate(const SendWqe& wqe, Draft& draft) const {
    WorkRequest& request = draft.request;
    const auto add_data = [&] {
        for (const SendWqe::Data& data : std::span(wqe.data).first(wqe.data_count)) {
            if (!data.is_inline) {
                draft.add(data.address, data.length, data.key);
                continue;
            }
            const uint64_t offset = offset_of(wqe.control.index, data.address);
            const uint64_t before_end = std::min<uint64_t>(data.length, layout_.bytes() - offset);
            draft.add(layout_.address + offset, before_end, inline_key_);
            if (before_end < data.length)
                draft.add(layout_.address, data.length - before_end, inline_key_);
        }
    };
    const auto send = [&](Op op, ReceiveOpcode opcode) {
        request.op = op;
        request.opcode = opcode;
        add_data();
        request.sources = draft.count;
        if (draft.count == 1 && !wqe.data[0].is_inline) request.flags |= WorkRequest::watch;
        if (op != Op::write) return;
        draft.add(wqe.remote_address, wqe.length, wqe.remote_key);
        request.destinations = 1;
    };
    const auto atomic = [&](Op op) {
        request.op = op;
        request.length = sizeof(uint64_t);
        request.operand = wqe.swap_or_add;
        request.compare = wqe.compare;
        draft.add(wqe.remote_address, request.length, wqe.remote_key);
        draft.add(wqe.data[0].address, request.length, wqe.data[0].key);
        request.destinations = 2;
    };

    request.length += wqe.length;
    request.immediate = wqe.control.immediate;
    switch (wqe.control.opcode) {
        case Opcode::send: return send(Op::send, ReceiveOpcode::send);
        case Opcode::send_immediate: return send(Op::send, ReceiveOpcode::send_immediate);
        case Opcode::send_invalidate:
            request.immediate = device::byte_swapped(request.immediate);
            return send(Op::send, ReceiveOpcode::send_invalidate);
        case Opcode::write: return send(Op::write, ReceiveOpcode::none);
        case Opcode::write_immediate: return send(Op::write, ReceiveOpcode::write_immediate);
        case Opcode::compare_swap: return atomic(Op::compare_swap);
        case Opcode::fetch_add: return atomic(Op::fetch_add);
        case Opcode::read:
            request.op = Op::read;
            draft.add(wqe.remote_address, wqe.length, wqe.remote_key);
            add_data();
            request.sources = 1;
            request.destinations = static_cast<uint16_t>(draft.count - 1);
            return;
        case Opcode::nop:
        case Opcode::wait:
        case Opcode::dump:
        case Opcode::bind: request.op = Op::compute; request.flags |= WorkRequest::internal;
    }
}

void SendRing::address_datagram(const SendWqe& wqe, uint32_t own_q_key, Draft& draft) {
    constexpr uint32_t means_own_key = 1U << 31;
    const device::mlx5::AddressVector& to = wqe.destination;
    const auto port = device::port_at(to.gid);
    const device::QueueAddress address(port.value_or(0), port ? to.queue_pair : 0,
                                       device::Service::datagram);
    if (port) device::find_owner(address);
    draft.request.operand = address.word();
    draft.request.compare =
        device::datagram_source((to.q_key & means_own_key) != 0 ? own_q_key : to.q_key);

    RoutingHeader& header =
        reinterpret_cast<RoutingHeader*>(headers_.data())[taken_ & (layout_.blocks - 1)];
    header = routing_header(owner_.context.function, to, wqe.length);
    draft.add(address_of(&header), sizeof header, inline_key_);
    draft.request.length = sizeof header;
    draft.marks.source = header_flags(to) | owner_.number;
}

bool SendRing::drain(device::QueuePair& engine, uint32_t own_q_key, diag::Site site,
                     bool flushing) {
    const uint16_t posted = record();
    if (const auto ahead = static_cast<uint16_t>(posted - taken_);
        ahead != 0 && uint32_t{ahead} + blocks_in_flight() > layout_.blocks) {
        if (!std::exchange(overrun_, true)) {
            diag::report(
                {diag::verbs_queue_overrun,
                 fmt::format("the doorbell record counts {} blocks that have not completed, but "
                             "the send ring holds {}",
                             ahead + blocks_in_flight(), layout_.blocks),
                 site, owner_.subject});
        }
        return false;
    }
    wait_.reset();
    while (taken_ != posted) {
        SendWqe wqe;
        Draft draft;
        Syndrome refusal = Syndrome::local_operation;
        const char* malformed = read(taken_, wqe);
        std::string mistake = malformed != nullptr ? malformed : mistake_in(wqe, posted, refusal);
        const device::mlx5::Control& control = wqe.control;
        if (control.opcode == Opcode::wait && refusal == Syndrome::none && !flushing &&
            holds_queue(wqe, mistake, refusal))
            break;
        draft.request.origin = site;
        draft.request.flags = WorkRequest::flush | WorkRequest::far_key;
        if (flushing) {
            draft.request.verdict = device::Status::flushed;
        } else if (refusal != Syndrome::none) {
            draft.request.verdict = device::Status::refused;
            const char* name = to_string(control.opcode);
            diag::report(
                {diag::verbs_request_invalid,
                 fmt::format("this {} {}",
                             name != nullptr ? name
                                             : fmt::format("request with opcode {:#x}",
                                                           static_cast<unsigned>(control.opcode)),
                             mistake),
                 site, owner_.subject});
            flushing = true;
        } else {
            if (owner_.service == device::Service::datagram && control.opcode != Opcode::nop)
                address_datagram(wqe, own_q_key, draft);
            translate(wqe, draft);
        }

        const auto blocks = static_cast<uint8_t>(
            std::min<uint32_t>(control.blocks(), static_cast<uint16_t>(posted - taken_)));
        draft.request.cookie = std::bit_cast<uint64_t>(
            SendCookie{taken_, control.opcode, refusal, blocks, control.signalled});
        taken_ += blocks;
        if (taken_ != posted) draft.request.flags |= WorkRequest::chained;
        draft.marks.solicited = control.solicited ? 1 : 0;
        device::WorkView work{draft.request, draft.segments.data()};
        std::optional<device::ImmediateData> note;
        if (draft.marks.source != 0 || control.solicited) {
            work.note = &note.emplace(device::ImmediateData{.length = sizeof draft.marks});
            std::memcpy(note->bytes.data(), &draft.marks, sizeof draft.marks);
        }
        std::ignore = engine.post(work);  // The ring is what bounds its queue.
    }
    return true;
}

}  // namespace softdpu::verbs
