#pragma once

#include "base/relaxed.hpp"
#include "base/ring.hpp"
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

    /// The same, where `fill` writes the fields that its kind of completion has. It needs no lock,
    /// and no copy, if the caller is the reader.
    template <class Fill>
    [[gnu::always_inline]] void add(bool by_reader, Fill fill) {
        if (by_reader && ready_ != nullptr && !must_complete_.load(std::memory_order_relaxed))
            [[likely]] {
            ++added_by_reader_;
            Completion& completion = ready_->append();
            completion.immediate = 0;
            return fill(completion);
        }
        Completion completion;
        fill(completion);
        complete(completion);
    }

    /// How many completions it has been given, if it has a reader.
    uint64_t added() const { return added_by_reader_ + arrived_; }

    /// False if nobody takes completions one by one. A request's slot is then free once it is done.
    virtual bool has_reader() const { return false; }

protected:
    /// Where the reader may itself append completions, if there is such a place.
    Ring<Completion>* ready_ = nullptr;
    /// Not now: others are ahead of them, or somebody must hear of them.
    std::atomic<bool> must_complete_{false};
    Relaxed<uint64_t> added_by_reader_;
    Relaxed<uint64_t> arrived_;  ///< Through `complete`.

    /// The reader has taken `completion`. That frees its slot, and all before it in its queue.
    [[gnu::always_inline]] void free_slots(const Completion& completion) const {
        KeyEntry& queue = keys_[key_index(completion.queue)];
        if (completion.queue != 0 &&
            static_cast<Key>(queue.key.load(std::memory_order_relaxed)) == completion.queue)
            queue.tail.store(completion.index + 1, std::memory_order_relaxed);
    }

private:
    KeyEntry* keys_ = &key_entry(fabric::self(), 0);
};

}  // namespace softdpu::device
