#include "device/queue/send_queue.hpp"

#include "device/transport/requester.hpp"

namespace softdpu::device {

void SendQueue::store_rest(Entry& entry, const WorkView& work) try {
    /// Past this, sources are read at execution, as the card reads them.
    constexpr uint64_t most_captured_bytes = 64 * MiB;
    const WorkRequest& request = work.request;
    const size_t count = size_t{request.sources} + request.destinations;
    entry.spilled = count > entry.segments.size();
    if (entry.spilled) entry.many_segments.assign(work.segments, work.segments + count);

    if (work.payload != nullptr) {
        entry.payload.assign(work.payload, work.payload + request.length);
        entry.captured = true;
    } else if ((request.flags & WorkRequest::capture) != 0 && request.sources == 1 &&
               captured_bytes_ + request.length <= most_captured_bytes) {
        entry.payload.resize(request.length);
        // If this fails, execution will find the same fault, and report it.
        entry.captured = read_memory(work.sources()[0], entry.payload.data()) == Status::ok;
    }
    if (entry.captured) captured_bytes_ += request.length;
} catch (...) {
    waiting_.unappend();
    throw;
}

void SendQueue::release_payload(Entry& entry) {
    captured_bytes_ -= entry.request.length;
    if (entry.payload.size() > 64 * KiB) entry.payload = std::vector<std::byte>();
}

}  // namespace softdpu::device
