#include "net/wire/transmit.hpp"

#include "device/observe/explain.hpp"
#include "fabric/local/peers.hpp"
#include "net/pipeline/segmentation.hpp"
#include "net/wire/burst.hpp"
#include "net/wire/datapath.hpp"
#include "net/wire/frame_memory.hpp"

namespace softdpu::net {
namespace {

class Transmission {
public:
    Transmission(Port& port, const device::WorkView& work, VerbsKeys keys, uint64_t not_before)
        : port_(port),
          memory_({port.domain(), keys.domain_number}),
          source_(work.segments),
          origin_(work.request.origin),
          fault_(keys.fault),
          not_before_(not_before) {}

    bool send_whole(const OutgoingFrame& outgoing) {
        if (!gather(outgoing, scratch_.frame.reset(outgoing.length))) return false;
        send(outgoing);
        return true;
    }

    bool send_segments(const OutgoingFrame& outgoing, Bytes headers) {
        std::vector<uint8_t>& payload = scratch_.large_payload;
        payload.resize(outgoing.length);
        if (!gather(outgoing, payload.data())) return false;
        for (size_t offset = 0; offset < payload.size(); offset += outgoing.mss) {
            make_segment(scratch_.frame, headers, payload, offset, outgoing.mss);
            send(outgoing);
        }
        return true;
    }

private:
    // The receivers that are behind may be waiting for this process, so it receives meanwhile.
    void end_burst() {
        burst_.reset();
        for (Backoff backoff; pause_ && !pause_.over();) {
            fabric::keep_serving();
            if (!scratch_.datapath.receive_on_all_ports()) backoff.pause();
        }
    }

    [[gnu::always_inline]] bool gather(const OutgoingFrame& outgoing, uint8_t* into) {
        for (unsigned i = 0; i < outgoing.segments; ++i, into += source_++->length) {
            const device::Status status = memory_.read(*source_, into);
            if (status != device::Status::ok && !read_slowly(status, into)) return false;
        }
        return true;
    }

    [[gnu::noinline]] bool read_slowly(device::Status status, uint8_t* into) {
        burst_.reset();
        if (status == device::Status::needs_owner) status = device::read_memory(*source_, into);
        if (status == device::Status::ok) return true;
        if (fault_ != nullptr) {
            *fault_ = {status, *source_};
        } else {
            diag::report(device::explain({status, *source_}, "send", origin_));
        }
        return false;
    }

    [[gnu::always_inline]] void send(const OutgoingFrame& outgoing) {
        Frame& frame = scratch_.frame;
        if (outgoing.l3_checksum || outgoing.l4_checksum)
            frame.fill_checksums(outgoing.l3_checksum, outgoing.l4_checksum);
        store(frame.meta.words.data(), 4, outgoing.metadata);
        if (!burst_) burst_.emplace(pause_);
        burst_->transmit(port_, not_before_);
        if (++count_ % burst_size == 0 || pause_) end_burst();
    }

    Port& port_;
    const FrameMemory memory_;
    const device::Segment* source_;
    diag::Site origin_;
    device::Fault* fault_;
    uint64_t not_before_;
    BurstScratch& scratch_ = BurstScratch::of_this_thread();
    Pause pause_;
    std::optional<Burst> burst_;
    size_t count_ = 0;
};

}  // namespace

size_t transmit(Port& port, const device::WorkView& work, std::span<const OutgoingFrame> frames,
                Bytes headers, VerbsKeys keys, uint64_t not_before) {
    Transmission transmission(port, work, keys, not_before);
    for (const OutgoingFrame& frame : frames) {
        if (frame.mss == 0 ? !transmission.send_whole(frame)
                           : !transmission.send_segments(frame, headers.first(frame.header_bytes)))
            return static_cast<size_t>(&frame - frames.data());
        headers = headers.subspan(frame.header_bytes);
    }
    return frames.size();
}

}  // namespace softdpu::net
