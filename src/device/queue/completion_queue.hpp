#pragma once

#include "device/memory/keys.hpp"
#include "device/queue/work_request.hpp"
#include "fabric/poller.hpp"

namespace softdpu::device {

/// What becomes of the work that closing a queue cuts off. A task needs its callback, but a kernel
/// must not be woken, nor its queue overrun, by the host's teardown.
enum class Flushed { reported, dropped };

/// Where a queue's completions go. `complete` is called from any thread, with queue locks held.
class CompletionQueue : public fabric::PollSet {
public:
    virtual void complete(const Completion& completion) = 0;

    /// The same, where `make` returns the completion. It needs no lock if the caller is the reader.
    template <class Make>
    [[gnu::always_inline]] void add(bool by_reader, Make make) {
        Completion* place = by_reader ? place_for_reader() : nullptr;
        if (place == nullptr) return complete(make());
        new (place) Completion(make());
    }

    /// False if nobody takes completions one by one. A request's slot is then free once it is done.
    virtual bool has_reader() const { return false; }

protected:
    /// Where to write the next completion. Null if it must go through `complete`.
    virtual Completion* place_for_reader() { return nullptr; }

    /// The reader has taken `completion`. That frees its slot, and all before it in its queue.
    [[gnu::always_inline]] void free_slots(const Completion& completion) const {
        KeyEntry& queue = keys_[completion.queue % max_keys];
        if (completion.queue != 0 &&
            static_cast<Key>(queue.key.load(std::memory_order_relaxed)) == completion.queue)
            queue.tail.store(completion.index + 1, std::memory_order_relaxed);
    }

private:
    KeyEntry* keys_ = &key_entry(fabric::self(), 0);
};

}  // namespace softdpu::device
