#include "net/rings/send_ring.hpp"

#include <fmt/format.h>

#include "base/guarded.hpp"
#include "diag/rules/verbs.hpp"
#include "net/wire/capture.hpp"

namespace softdpu::net {
namespace {

using device::load_big;
using device::mlx5::block_bytes;
using device::mlx5::Control;
using device::mlx5::Cqe;
using device::mlx5::Opcode;
using device::mlx5::segment_bytes;
using WqeSyndrome = device::mlx5::Syndrome;

constexpr auto large_send = static_cast<Opcode>(0x0e);
constexpr uint64_t longest_large_send = 256 * KiB;
constexpr size_t frames_in_batch = 64;

/// The ring tells for itself what has become of each request.
class NoCompletions final : public device::CompletionQueue {
    void complete(const device::Completion& /*completion*/) override {}
};

}  // namespace

SendRing::SendRing(RingOwner owner, Range ring)
    : owner_(std::move(owner)), ring_(ring), ring_key_({.range = ring}, {}) {
    const auto execute = [this](const device::WorkView& work) {
        sent_ = transmit(*owner_.port, work, frames_, headers_, {owner_.domain_number, &fault_});
        return sent_ == frames_.size() ? device::Status::ok : device::Status::refused;
    };
    engine_ = std::make_shared<device::QueuePair>(
        device::QueuePair::Options{.sink = std::make_shared<NoCompletions>(),
                                   .subject = owner_.subject,
                                   .polled = false,
                                   .accelerator = execute});
}

SendRing::~SendRing() {
    engine_->close(device::Flushed::dropped);
}

bool SendRing::holds_unrung_request() const {
    std::array<std::byte, segment_bytes> first{};
    if (rung_ || !guarded::move(first.data(), pointer_to(ring_.begin), first.size())) return false;
    const Control control = Control::read(first.data());
    // Some kernels prepare every block at the start, and fill in the length when they send.
    uint32_t length = 0;
    return control.queue_pair == owner_.number && control.opcode == Opcode::send &&
           guarded::move(&length, pointer_to(ring_.begin + 2 * first.size()), sizeof length) &&
           length != 0;
}

void SendRing::ring(uint16_t produced, diag::Site site) {
    const std::lock_guard lock(lock_);
    rung_ = true;
    site_ = site;
    if (const auto ahead = static_cast<uint16_t>(produced - taken_); ahead > blocks()) {
        if (std::exchange(failed_, true)) return;
        diag::report({.rule = diag::verbs_queue_overrun,
                      .message = fmt::format("the doorbell counts {} blocks, which is {} more than "
                                             "the last one, but the send ring holds {}",
                                             produced, ahead, blocks()),
                      .site = site,
                      .subject = owner_.subject,
                      .fix = "ring with the number of blocks written since the queue was made, in "
                             "the DPA's own byte order, and before the ring is full"});
        return;
    }
    while (taken_ != produced) {
        take_request(produced);
        if (frames_.size() == frames_in_batch) send_batch();
    }
    send_batch();
    if (completions_.empty()) return;
    const uint64_t now = card_time();
    for (Cqe& entry : completions_) entry.time = now;
    owner_.sink(completions_);
    completions_.clear();
}

void SendRing::take_request(uint16_t produced) {
    alignas(8) std::array<std::byte, device::mlx5::longest_wqe> wqe;
    const auto read_block = [&](uint32_t block) {
        const uint64_t offset = uint64_t{(taken_ + block) & (blocks() - 1)} * block_bytes;
        std::byte* into = &wqe[size_t{block} * block_bytes];
        if (!guarded::move(into, pointer_to(ring_.begin + offset), block_bytes))
            std::memset(into, 0, block_bytes);
    };
    read_block(0);
    const Control control = Control::read(wqe.data());
    for (uint32_t block = 1; block < control.blocks(); ++block) read_block(block);
    constexpr uint8_t completion_mode = 0x0c, first_error_only = 0x04;
    const Request request{taken_, control.opcode, control.signalled,
                          (load_big<uint8_t>(&wqe[11]) & completion_mode) != first_error_only};

    Mistake mistake = check_control(control, produced);
    const bool is_frame =
        !failed_ && mistake.syndrome == WqeSyndrome::none && control.opcode != Opcode::nop;
    if (is_frame) {
        mistake = add_frame(std::span(wqe).first(size_t{control.segments} * segment_bytes),
                            control.opcode == large_send);
    }
    taken_ += static_cast<uint16_t>(
        std::min<uint32_t>(control.blocks(), static_cast<uint16_t>(produced - taken_)));
    if (is_frame && mistake.syndrome == WqeSyndrome::none) return requests_.push_back(request);

    send_batch();
    if (failed_) return complete(request, WqeSyndrome::flushed);
    if (mistake.syndrome != WqeSyndrome::none) {
        diag::report({diag::verbs_request_invalid,
                      fmt::format("the send at block {} {}", request.index, mistake.text), site_,
                      owner_.subject});
    }
    complete(request, mistake.syndrome);
}

SendRing::Mistake SendRing::check_control(const Control& control, uint16_t produced) const {
    constexpr WqeSyndrome invalid = WqeSyndrome::local_operation;
    if (control.queue_pair != owner_.number) [[unlikely]] {
        const uint32_t word = control.queue_pair << 8 | control.segments;
        return {invalid, fmt::format("names queue {:#x}, but lies in {:#x}{}", control.queue_pair,
                                     owner_.number,
                                     device::byte_swapped(word) >> 8 == owner_.number
                                         ? "; its control segment is in the wrong byte order"
                                         : "")};
    }
    // Programs that run on cards write each control segment once, and use it on every lap.
    if (((control.index - taken_) & (blocks() - 1)) != 0) [[unlikely]]
        return {invalid, fmt::format("has the index {}", control.index)};
    if (control.blocks() > static_cast<uint16_t>(produced - taken_)) [[unlikely]] {
        return {invalid,
                fmt::format("takes {} blocks, but the doorbell counts fewer", control.blocks())};
    }
    if (control.opcode != Opcode::send && control.opcode != large_send &&
        control.opcode != Opcode::nop) [[unlikely]] {
        return {invalid, fmt::format("has the opcode {:#x}, and an Ethernet queue takes only "
                                     "sends, large sends and no-ops here",
                                     static_cast<unsigned>(control.opcode))};
    }
    return {};
}

void SendRing::add_inline(uint64_t offset, uint64_t length) {
    offset = (uint64_t{taken_} * block_bytes + offset) & (ring_.length - 1);
    const uint64_t before_end = std::min(length, ring_.length - offset);
    sources_.push_back({ring_.begin + offset, before_end, ring_key_.key()});
    if (before_end < length)
        sources_.push_back({ring_.begin, length - before_end, ring_key_.key()});
}

// After the control segment: checksum flags at 4, the segment size at 6, the count of header bytes
// at 12, and those bytes from 14. Data segments follow them.
SendRing::Mistake SendRing::add_frame(std::span<const std::byte> wqe, bool large) {
    constexpr size_t first_header_byte = segment_bytes + 14;
    constexpr uint32_t inline_bit = 1U << 31;
    constexpr uint8_t l3_checksum = 0x40, l4_checksum = 0x80;
    const size_t first_source = sources_.size();
    const auto refuse = [&](WqeSyndrome syndrome, std::string text) {
        sources_.resize(first_source);
        return Mistake{syndrome, std::move(text)};
    };
    if (wqe.size() < first_header_byte)
        return refuse(WqeSyndrome::local_operation, "counts too few segments to hold a frame");
    const std::byte* ethernet = &wqe[segment_bytes];
    const auto header_bytes = static_cast<uint16_t>(load_big<uint16_t>(ethernet + 12) & 0x3ff);
    if (first_header_byte + header_bytes > wqe.size())
        return refuse(WqeSyndrome::local_operation, "has more inline bytes than its segments hold");
    if (header_bytes != 0 && !large) add_inline(first_header_byte, header_bytes);

    uint64_t length = large ? 0 : header_bytes;
    uint32_t count = 0;
    for (size_t at = align_up(first_header_byte + header_bytes, segment_bytes); at < wqe.size();) {
        count = load_big<uint32_t>(&wqe[at]);
        const uint32_t bytes = count & ~inline_bit;
        length += bytes;
        if (count == bytes) {
            const auto address = load_big<uint64_t>(&wqe[at + 8]);
            if (bytes != 0)
                device::copy_segment(sources_.emplace_back(),
                                     {address, bytes, load_big<uint32_t>(&wqe[at + 4])});
            at += segment_bytes;
        } else if (at + sizeof count + bytes <= wqe.size()) {
            if (bytes != 0) add_inline(at + sizeof count, bytes);
            at = align_up(at + sizeof count + bytes, segment_bytes);
        } else {
            length = UINT32_MAX;
            break;
        }
    }

    const uint16_t mss = large ? load_big<uint16_t>(ethernet + 6) : 0;
    if (large && (mss == 0 || header_bytes < min_frame || header_bytes + mss > max_frame)) {
        return refuse(WqeSyndrome::local_operation,
                      fmt::format("is a large one with {} header bytes and segments of {}",
                                  header_bytes, mss));
    }
    const uint64_t least = large ? 1 : min_frame, most = large ? longest_large_send : max_frame;
    if (length < least || length > most) [[unlikely]] {
        const uint32_t swapped = device::byte_swapped(count);
        std::string text = fmt::format("has {} bytes, but must have {} to {}", length, least, most);
        if (swapped != 0 && swapped <= most) {
            text = fmt::format("has a length that would be {} in the other byte order", swapped);
        } else if ((count & inline_bit) != 0 && length == UINT32_MAX) {
            text = "has more inline bytes than its segments hold";
        }
        return refuse(WqeSyndrome::local_length, std::move(text));
    }
    if (large) {
        const auto* headers = reinterpret_cast<const uint8_t*>(&wqe[first_header_byte]);
        headers_.insert(headers_.end(), headers, headers + header_bytes);
    }
    const auto checksums = load_big<uint8_t>(ethernet + 4);
    frames_.push_back({.length = static_cast<uint32_t>(length),
                       .segments = static_cast<uint16_t>(sources_.size() - first_source),
                       .header_bytes = large ? header_bytes : uint16_t{0},
                       .mss = mss,
                       .l3_checksum = (checksums & l3_checksum) != 0,
                       .l4_checksum = (checksums & l4_checksum) != 0});
    return {};
}

void SendRing::send_batch() {
    if (frames_.empty()) return;
    device::WorkRequest request{.origin = site_,
                                .op = device::Op::frames,
                                .flags = device::WorkRequest::flush | device::WorkRequest::silent,
                                .sources = static_cast<uint16_t>(sources_.size())};
    for (const OutgoingFrame& frame : frames_) request.length += frame.length;
    sent_ = 0;
    fault_ = {};
    std::ignore = engine_->post({request, sources_.data()});
    engine_->hurry();

    for (size_t i = 0; i < sent_; ++i) complete(requests_[i], WqeSyndrome::none);
    if (fault_.status != device::Status::ok) {
        diag::report({diag::verbs_key,
                      fmt::format("the send at block {} failed: {}", requests_[sent_].index,
                                  describe_key_problem(fault_.status, fault_.segment)),
                      site_, owner_.subject});
    }
    // Without a fault of its own, it is --fault that has struck the batch.
    for (size_t i = sent_; i < requests_.size(); ++i)
        complete(requests_[i], i == sent_ ? WqeSyndrome::local_protection : WqeSyndrome::flushed);
    requests_.clear();
    frames_.clear();
    sources_.clear();
    headers_.clear();
}

void SendRing::complete(const Request& request, WqeSyndrome syndrome) {
    const bool succeeded = syndrome == WqeSyndrome::none;
    if (succeeded ? !request.signalled : syndrome == WqeSyndrome::flushed && !request.wants_flushes)
        return;
    failed_ = failed_ || !succeeded;
    completions_.push_back({.kind = succeeded ? Cqe::Kind::request : Cqe::Kind::request_error,
                            .syndrome = syndrome,
                            .opcode = request.opcode,
                            .index = request.index,
                            .queue_pair = owner_.number,
                            .user_index = owner_.user_index});
}

}  // namespace softdpu::net
