// A 64-bit counter that any side may change and wait for: the card's half of a sync event.
#pragma once

#include <functional>

#include "device/memory/descriptor.hpp"
#include "device/queue/completion_queue.hpp"

namespace softdpu::device {

struct Condition {
    enum class Test : uint8_t { greater, at_least, equal, unequal };

    bool met_by(uint64_t counter) const;

    Test test = Test::greater;
    uint64_t value = 0;
    uint64_t mask = UINT64_MAX;
};

class Counter final : public fabric::DeviceJob {
public:
    /// The value lies in the key table, or else in the program's own `word`.
    explicit Counter(diag::Subject subject, uint64_t* word = nullptr);
    Counter(diag::Subject subject, const Import& import);

    /// The counter as memory, for requests.
    Segment segment() const { return segment_; }
    MemoryKey& memory_key() { return *memory_key_; }

    // These throw a Failure if an imported counter has gone.
    uint64_t get();
    void set(uint64_t value);
    uint64_t add(uint64_t addend);

    /// Blocks. `give_up` is asked before each sleep, and again after `wake_sleepers`. Without
    /// it, the thread can be cancelled.
    Status wait(Condition condition, const std::function<bool()>& give_up = nullptr);
    void wake_sleepers();

    /// Sends `completion` to `sink` once the condition holds, perhaps at once.
    void watch(Condition condition, std::shared_ptr<CompletionQueue> sink,
               const Completion& completion);
    /// Completes, as `flushed`, the watches that `matches` picks.
    void cancel_watches(
        const std::function<bool(const CompletionQueue&, uint64_t cookie)>& matches);

    /// Ends all unmet waits, now and in future: whoever was to change the counter cannot.
    void interrupt();
    /// Interrupts, and withdraws the counter from peers.
    void close();

private:
    struct Watch {
        Condition condition;
        std::shared_ptr<CompletionQueue> sink;
        Completion completion;
    };

    Status read(uint64_t& value);
    Status test(Condition condition);
    void changed_here();
    void check_watches();
    Time run(Time now) override;

    std::shared_ptr<fabric::Peer> owner_;
    std::unique_ptr<MemoryKey> memory_key_;
    RemoteKey key_ = 0;
    KeyEntry* entry_ = nullptr;  ///< In the owner's table.
    Segment segment_;
    bool imported_ = false;
    bool in_table_ = true;
    std::atomic<bool> interrupted_{false};

    SpinLock lock_;
    std::vector<Watch> watches_;
};

}  // namespace softdpu::device
