// A store to a doorbell costs a card nothing to notice, and would cost us a trap. So the calls of
// libmlx5 that we wrap read the rings themselves, and for programs that write rings by hand a
// thread polls the doorbell records. It is not the device thread, which attends to every queue of
// the process each time it wakes.
#pragma once

#include "verbs/object.hpp"
#include "verbs/ring_memory.hpp"

namespace softdpu::verbs {

/// A queue that the polling thread serves.
class RecordReader {
public:
    /// The word at `address` has changed. Returns whether the program changed it by hand, so that
    /// more may follow.
    virtual bool record_changed(uint64_t address) = 0;
    /// Does what `review_at` has asked for.
    virtual void review(Time /*now*/) {}

protected:
    ~RecordReader() = default;

    /// The next two wait for a call that is under way, so the caller holds no lock of the queue.
    void start_reading(std::initializer_list<RingMemory> records);
    void stop_reading();
    /// From any thread, with any lock.
    void review_at(Time when);

private:
    friend class DoorbellThread;
    std::atomic<Time> review_due_{never};
};

/// The program is likely to write a ring by hand soon. From any thread, with any lock.
void expect_doorbells();
/// Starts what has been rung by hand, as a card would have by now. For a command that is about to
/// take away something that such a request needs. The caller holds no lock of any queue.
void answer_doorbells();
/// Has the polling thread review every queue. From any thread, with any lock.
void review_all_queues();

/// A page of doorbell registers, which queue pairs share. The card calls it a UAR.
class DoorbellPage final : public Object {
public:
    static constexpr ObjectKind kind{"doorbell page", limit::doorbell_pages};
    static constexpr uint32_t bytes = 4096;
    static constexpr uint32_t first_register = 0x800;
    static constexpr uint32_t register_bytes = 512;

    explicit DoorbellPage(Context& context);
    ~DoorbellPage() override;

    uint32_t index() const { return index_; }
    std::byte* registers() const;

private:
    uint32_t index_;
};

/// How often all records have been gone through. Only a `RecordReader`'s calls may ask.
uint64_t polling_round();
/// The last of those rounds in which it found a register of that page written.
uint64_t last_rung(std::byte* page);

}  // namespace softdpu::verbs
