#include "dpdk/queues.hpp"

#include <rte_flow.h>
#include <rte_net.h>

#include "base/bytes.hpp"
#include "diag/finding.hpp"

namespace softdpu::dpdk {
namespace {

/// Set on an mbuf once we own it. Allocating it again clears the flag.
constexpr uint64_t sent_flag = RTE_MBUF_F_LAST_FREE;

bool in_dpdk_memory(const void* address) {
    return address_of(address) % RTE_CACHE_LINE_SIZE == 0 &&
           rte_mem_virt2memseg_list(address) != nullptr;
}

// Real programs pass stale and uninitialised pointers, and get away with it on the card.
bool is_live(rte_mbuf* packet) {
    return in_dpdk_memory(packet) && in_dpdk_memory(packet->pool) &&
           rte_mempool_from_obj(packet) == packet->pool && (packet->ol_flags & sent_flag) == 0 &&
           packet->pkt_len != 0;
}

void note_misuse(const char* what) {
    diag::report({.rule = diag::handle_invalid,
                  .message = what,
                  .site = 0,
                  .severity = diag::Severity::warning});
}

/// Mbufs are released without looking at completions.
struct NoCompletions final : device::CompletionQueue {
    void complete(const device::Completion& /*completion*/) override {}
};

}  // namespace

net::Drop ReceiveQueue::receive(net::Frame& frame) {
    if (waiting_.size() >= depth_) return net::Drop::queue_full;
    frame.verify_checksums();
    const net::Facts& facts = frame.facts();
    const bool has_l4_checksum =
        facts.fragmented == 0 && (facts.l4 == net::Facts::tcp || facts.l4 == net::Facts::udp);
    Waiting& slot = waiting_.append();
    slot.bytes.assign(frame.bytes().begin(), frame.bytes().end());
    slot.hash = frame.hash();
    slot.mark = static_cast<uint32_t>(net::load(frame.meta.mark.data(), 4));
    slot.metadata = static_cast<uint32_t>(net::load(frame.meta.words.data(), 4));
    slot.flags =
        RTE_MBUF_F_RX_RSS_HASH | (slot.mark != 0 ? RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID : 0);
    if (facts.l3 != net::Facts::no_l3)
        slot.flags |=
            facts.l3_checksum_ok != 0 ? RTE_MBUF_F_RX_IP_CKSUM_GOOD : RTE_MBUF_F_RX_IP_CKSUM_BAD;
    if (has_l4_checksum)
        slot.flags |=
            facts.l4_checksum_ok != 0 ? RTE_MBUF_F_RX_L4_CKSUM_GOOD : RTE_MBUF_F_RX_L4_CKSUM_BAD;
    return net::Drop::none;
}

rte_mbuf* ReceiveQueue::wrap(const Waiting& frame) const {
    rte_mbuf* head = nullptr;
    for (size_t done = 0; done < frame.bytes.size();) {
        rte_mbuf* part = rte_pktmbuf_alloc(pool_);
        if (part == nullptr) {
            rte_pktmbuf_free(head);
            return nullptr;
        }
        const auto size = static_cast<uint16_t>(
            std::min<size_t>(rte_pktmbuf_tailroom(part), frame.bytes.size() - done));
        std::memcpy(rte_pktmbuf_append(part, size), &frame.bytes[done], size);
        done += size;
        if (head != nullptr) rte_pktmbuf_chain(head, part);
        if (head == nullptr) head = part;
    }
    head->port = port_;
    head->ol_flags |= frame.flags;
    head->hash.rss = frame.hash;
    head->hash.fdir.hi = frame.mark;
    head->packet_type = rte_net_get_ptype(head, nullptr, RTE_PTYPE_ALL_MASK);
    if (rte_flow_dynf_metadata_avail() != 0) {
        *RTE_FLOW_DYNF_METADATA(head) = frame.metadata;
        if (frame.metadata != 0) head->ol_flags |= RTE_MBUF_DYNFLAG_RX_METADATA;
    }
    return head;
}

uint16_t ReceiveQueue::burst(void* queue, rte_mbuf** packets, uint16_t count) {
    if (queue == nullptr) return 0;
    auto& self = *static_cast<ReceiveQueue*>(queue);
    uint16_t taken = 0;
    for (const bool after_poll : {false, true}) {
        if (after_poll && taken == 0) self.input_->poll_for_reader();
        const std::lock_guard lock(self.outlet_lock);
        for (; taken < count && !self.waiting_.empty(); self.waiting_.pop()) {
            rte_mbuf* packet = self.wrap(self.waiting_.front());
            if (packet == nullptr) break;
            packets[taken++] = packet;
        }
    }
    taken != 0 ? self.pacer_.found_work() : self.pacer_.found_nothing();
    return taken;
}

SendQueue::SendQueue(net::Port& port)
    : port_(port),
      key_({.range = {0, UINT64_MAX}, .domains = port.domain()}, {}),
      work_queue_(std::make_shared<device::QueuePair>(device::QueuePair::Options{
          .sink = std::make_shared<NoCompletions>(),
          .domain = port.domain(),
          .polled = false,
          .accelerator = [this](const device::WorkView& work) { return execute(work); }})) {}

SendQueue::~SendQueue() {
    work_queue_->close(device::Flushed::dropped);
    release_sent();
}

// Sent mbufs are kept, with a second reference, until the next burst. So a program that also frees
// them takes only that reference, and the pool stays sound.
void SendQueue::release_sent() {
    for (rte_mbuf* packet : sent_) {
        if (rte_mbuf_refcnt_read(packet) == 1)
            note_misuse("an mbuf was freed after rte_eth_tx_burst had taken it");
        rte_mbuf_refcnt_set(packet, 1);
        rte_pktmbuf_free(packet);
    }
    sent_.clear();
}

void SendQueue::add(const rte_mbuf& packet) {
    if (packet.pkt_len > net::max_frame) return port_.count_drop(net::Drop::oversized);
    net::OutgoingFrame frame{.segments = 0,
                             .l3_checksum = (packet.ol_flags & RTE_MBUF_F_TX_IP_CKSUM) != 0,
                             .l4_checksum = (packet.ol_flags & RTE_MBUF_F_TX_L4_MASK) != 0};
    for (const rte_mbuf* part = &packet; part != nullptr && frame.length < packet.pkt_len;
         part = part->next) {
        const uint32_t length = std::min<uint32_t>(part->data_len, packet.pkt_len - frame.length);
        if (length == 0) continue;
        segments_.push_back({address_of(part->buf_addr) + part->data_off, length, key_.key()});
        frame.length += length;
        ++frame.segments;
    }
    if (frame.length != packet.pkt_len) {
        segments_.resize(segments_.size() - frame.segments);
        return port_.count_drop(net::Drop::runt);
    }
    if (rte_flow_dynf_metadata_avail() != 0 &&
        (packet.ol_flags & RTE_MBUF_DYNFLAG_TX_METADATA) != 0)
        frame.metadata = *RTE_FLOW_DYNF_METADATA(&packet);
    frames_.push_back(frame);
}

void SendQueue::post() {
    device::WorkRequest request{.op = device::Op::frames,
                                .flags = device::WorkRequest::flush | device::WorkRequest::silent,
                                .sources = static_cast<uint16_t>(segments_.size()),
                                .slots = static_cast<uint8_t>(frames_.size())};
    for (const net::OutgoingFrame& frame : frames_) request.length += frame.length;
    if (!frames_.empty()) std::ignore = work_queue_->post({request, segments_.data()});
}

// DPDK has no way to fail a send, so a frame that cannot be read is dropped and the rest go on.
device::Status SendQueue::execute(const device::WorkView& work) {
    const device::Segment* sources = work.segments;
    for (std::span rest(frames_); !rest.empty();) {
        const size_t sent = net::transmit(port_, {work.request, sources}, rest);
        if (sent == rest.size()) break;
        port_.count_drop(net::Drop::memory_gone);
        for (const net::OutgoingFrame& frame : rest.first(sent + 1)) sources += frame.segments;
        rest = rest.subspan(sent + 1);
    }
    return device::Status::ok;
}

// Returns once the outstanding request has left, if --schedule was holding it back.
void SendQueue::finish_request() {
    work_queue_->hurry();
    frames_.clear();
    segments_.clear();
}

uint16_t SendQueue::burst(void* queue, rte_mbuf** packets, uint16_t count) {
    if (queue == nullptr) return 0;
    auto& self = *static_cast<SendQueue*>(queue);
    self.finish_request();
    self.release_sent();
    for (rte_mbuf* packet : std::span(packets, count)) {
        if (!is_live(packet)) {
            note_misuse(
                "rte_eth_tx_burst was given a pointer that is not a live mbuf; it is skipped");
            continue;
        }
        self.add(*packet);
        const bool plain =
            rte_mbuf_refcnt_read(packet) == 1 && packet->next == nullptr && RTE_MBUF_DIRECT(packet);
        if (!plain || self.frames_.size() == net::burst_size) {
            self.post();
            self.finish_request();
        }
        if (plain) {
            packet->ol_flags |= sent_flag;
            rte_mbuf_refcnt_set(packet, 2);
            self.sent_.push_back(packet);
        } else {
            rte_pktmbuf_free(packet);
        }
    }
    self.post();
    return count;
}

}  // namespace softdpu::dpdk
