#include "doca/common/task/request_builder.hpp"

namespace softdpu::doca {

RequestBuilder::RequestBuilder(const Task& task, const Submission& submission,
                               const lab::Function& device, device::Op op)
    : request{.cookie = task.cookie(),
              .origin = diag::current_call.site,
              .op = op,
              .flags = submission.flush ? uint8_t{device::WorkRequest::flush} : uint8_t{0}},
      task_(task),
      device_(device),
      validate_(submission.validate) {
    task.sources_.clear();
    task.written_ = {};
}

void RequestBuilder::refuse(const diag::Rule& rule, const std::string& why, diag::Subject subject) {
    if (validate_) throw Violation(rule, DOCA_ERROR_INVALID_VALUE, why, subject);
    if (!refused()) diag::report({rule, why, request.origin, subject});
    request.verdict = device::Status::refused;
}

Buf* RequestBuilder::first_of(const doca_buf* list, Use use) {
    Buf& head = live<Buf>(list).held();
    if (use.remote || head.next() == nullptr) return &head;
    size_t length = 0;
    for (const Buf* buf = &head; buf != nullptr; buf = buf->next()) ++length;
    if (length <= use.list_limit) return &head;
    refuse(
        diag::argument_invalid,
        fmt::format("the buffer list has {} elements, and the limit is {}", length, use.list_limit),
        head.handle.subject());
    return nullptr;
}

void RequestBuilder::add(const Buf& buf, Range range, Use use, bool destination) {
    if (!use.remote && (buf.view.devices & device_bit(device_)) == 0) {
        refuse(diag::mmap_permission,
               fmt::format("the context's device, {}, was not added to the buffer's mmap",
                           device_.name),
               device::key_history(buf.view.key).subject);
    }
    if (validate_) {
        const device::KeyHistory key = device::key_history(buf.view.key);
        if (!key.live) refuse(diag::mmap_gone, "the buffer's mmap is not started", key.subject);
        if (!buf.view.whole.contains(range.begin, range.length)) {
            refuse(diag::mmap_range, "the data section is not inside the buffer",
                   buf.handle.subject());
        }
        if (destination && !use.remote &&
            (key.region.rights & (device::local_write | device::pci_write)) == 0) {
            refuse(diag::mmap_permission, "the destination's mmap does not allow writing",
                   key.subject);
        }
    }
    const device::Segment segment{range.begin, range.length, buf.view.key};
    add_segment(segment, destination);
    if (!diag::checking()) return;
    if (destination) {
        const Range before = task_.written_.length != 0 ? task_.written_ : range;
        const uint64_t begin = std::min(before.begin, range.begin);
        task_.written_ = {begin, std::max(before.end(), range.end()) - begin};
    } else if (request.op != device::Op::none && !refused()) {
        task_.sources_.add(segment, buf.view.mmap);
    }
}

void RequestBuilder::add_segment(device::Segment segment, bool destination) {
    storage_.segments[count_++] = segment;
    ++(destination ? request.destinations : request.sources);
}

uint64_t RequestBuilder::add_sources(const doca_buf* list, Use use) {
    uint64_t total = 0;
    for (const Buf* buf = first_of(list, use); buf != nullptr;
         buf = use.remote ? nullptr : buf->next()) {
        if (buf->view.data.length != 0) add(*buf, buf->view.data, use, false);
        if (__builtin_add_overflow(total, buf->view.data.length, &total)) total = UINT64_MAX;
    }
    return total;
}

uint64_t RequestBuilder::add_tails(const doca_buf* list, Use use, uint64_t needed) {
    uint64_t total = 0;
    for (const Buf* buf = first_of(list, use); buf != nullptr;
         buf = use.remote ? nullptr : buf->next()) {
        const uint64_t part = std::min(buf->tail().length, needed - total);
        if (part != 0) add(*buf, {buf->tail().begin, part}, use, true);
        total += part;
    }
    return total;
}

void RequestBuilder::add_destinations(const doca_buf* list, Use use, uint64_t needed) {
    const uint64_t room = add_tails(list, use, needed);
    if (room == needed) return;
    const Buf& head = live<Buf>(list);
    refuse(diag::buf_destination_full,
           fmt::format(
               "{} bytes do not fit: the destination has room for {} after its {} bytes of data",
               needed, room, head.view.data.length),
           head.handle.subject());
}

void RequestBuilder::add_word(const doca_buf* buf, bool remote) {
    const Buf& head = live<Buf>(buf).held();
    if (!head.view.whole.contains(head.view.data.begin, 8)) {
        refuse(diag::buf_destination_full, "an atomic needs 8 bytes at the buffer's data address",
               head.handle.subject());
    }
    add(head, {head.view.data.begin, 8}, {.remote = remote}, true);
}

void RequestBuilder::limit_length(uint64_t most) {
    if (request.length <= most) return;
    refuse(diag::limit_exceeded,
           fmt::format("the task has {} bytes, and the limit is {}", request.length, most));
}

doca_error_t RequestBuilder::post_to(device::QueuePair& queue) const {
    return queue.post({request, storage_.segments.data()}) ? DOCA_SUCCESS : DOCA_ERROR_FULL;
}

doca_error_t RequestBuilder::post_to(device::ReceiveQueue& queue,
                                     device::CompletionQueue& sink) const {
    if (refused()) {
        sink.complete({.cookie = request.cookie, .status = request.verdict});
        return DOCA_SUCCESS;
    }
    if ((request.flags & device::WorkRequest::flush) == 0) task_.context().note_unflushed();
    return queue.post({request.cookie, request.origin}, {storage_.segments.data(), count_})
               ? DOCA_SUCCESS
               : DOCA_ERROR_FULL;
}

void append_result(const doca_buf* list, uint64_t length) {
    Buf* head = find<Buf>(list);
    if (head == nullptr || head->references() == 0) return;
    Buf::View& view = head->view;
    if (!view.whole.contains(view.data.end(), length)) return head->append_to_list(length);
    view.data.length += length;
}

}  // namespace softdpu::doca
