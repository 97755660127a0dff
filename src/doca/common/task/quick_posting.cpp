#include "doca/common/task/quick_posting.hpp"

namespace softdpu::doca {
namespace {

/// Null unless it is a held buffer, in no list, that the device may use.
[[gnu::always_inline]] inline const Buf::View* ordinary_view(const doca_buf* handle,
                                                             const lab::Function& device) {
    const Buf* buf = find<Buf>(handle);
    return buf != nullptr && buf->references() != 0 && buf->next() == nullptr &&
                   (buf->view.devices & device_bit(device)) != 0
               ? &buf->view
               : nullptr;
}

}  // namespace

bool QuickPosting::copy(const Task& task, const lab::Function& device, device::QueuePair& queue,
                        const doca_buf* from, const doca_buf* to, uint64_t most) {
    const Buf::View* source = ordinary_view(from, device);
    const Buf::View* destination = ordinary_view(to, device);
    if (source == nullptr || destination == nullptr) return false;
    const uint64_t length = source->data.length;
    const uint64_t tail = destination->data.end();
    if (length == 0 || length > most || !destination->whole.contains(tail, length)) return false;
    const device::Segment read{source->data.begin, length, source->key};
    if (!queue.copy_at_once(read, {tail, length, destination->key})) return false;
    if (diag::checking()) {
        task.sources_.watch_only(queue.keys()[read.key], read, source->mmap);
        task.written_ = {tail, length};
    }
    task.context().engine()->queue->complete_here(task.cookie(), static_cast<uint32_t>(length));
    return true;
}

bool QuickPosting::send(const Task& task, const lab::Function& device, device::QueuePair& queue,
                        const doca_buf* from, device::Shortcut::Message& message, uint64_t most) {
    const Buf::View* source = ordinary_view(from, device);
    if (source == nullptr || source->data.length == 0 || source->data.length > most) return false;
    message.source = {source->data.begin, source->data.length, source->key};
    return queue.send_at_once(message, [&] {
        if (diag::checking()) {
            task.sources_.watch_only(queue.keys()[source->key], message.source, source->mmap);
            task.written_ = {};
        }
        task.context().engine()->queue->complete_here(task.cookie(),
                                                      static_cast<uint32_t>(source->data.length));
    });
}

bool QuickPosting::receive(const Task& task, const lab::Function& device,
                           device::ReceiveQueue& queue, const doca_buf* into) {
    const Buf::View* view = ordinary_view(into, device);
    if (view == nullptr || !view->whole.contains(view->data.end(), 1)) return false;
    const uint64_t tail = view->data.end();
    const uint64_t room = view->whole.end() - tail;
    task.written_.begin = tail;
    task.written_.length = room;
    return queue.post_plain(task.cookie(), tail, room, view->key);
}

}  // namespace softdpu::doca
