// A store to a doorbell costs a card nothing to notice, and would cost us a trap. So the calls of
// libmlx5 that we wrap read the rings themselves, and for programs that write rings by hand a
// thread polls the doorbell records. It is not the device thread, which attends to every queue of
// the process each time it wakes.
#pragma once

#include "base/guarded.hpp"
#include "device/format/big_endian.hpp"
#include "verbs/object.hpp"

namespace softdpu::verbs {

/// A big-endian word of the program's; `otherwise` if that memory has gone.
inline uint32_t read_record(uint64_t address, uint32_t otherwise) {
    uint32_t word = 0;
    return guarded::move(&word, pointer_to(address), sizeof word) ? device::byte_swapped(word)
                                                                  : otherwise;
}

/// Refuses a ring or a record that the card could not use.
void check_ring(Range range, uint64_t alignment, const char* name);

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
    void start_reading(std::initializer_list<uint64_t> records);
    void stop_reading();
    /// From any thread, with any lock.
    void review_at(Time when);

private:
    friend class DoorbellThread;
    std::atomic<Time> review_due_{never};
};

/// The program is likely to write a ring by hand soon. From any thread, with any lock.
void expect_doorbells();

/// A page of doorbell registers, which queue pairs share. The card calls it a UAR.
class DoorbellPage final : public Object {
public:
    static constexpr ObjectKind kind{"doorbell page", limit::doorbell_pages};
    static constexpr uint32_t register_bytes = 512;

    explicit DoorbellPage(Context& context);
    ~DoorbellPage() override;

    uint32_t index() const { return index_; }
    /// For the polling thread: the last round in which it found a register written.
    uint64_t last_rung();

private:
    uint32_t index_;
    uint64_t rung_in_round_ = 0;
};

/// How often the polling thread has gone through all records. Only it may ask.
uint64_t polling_round();

}  // namespace softdpu::verbs
