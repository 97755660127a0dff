#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace softdpu::net {

/// Any thread may add and read. Whoever has seen a packet counted also sees its bytes.
class Counter {
public:
    void add(uint64_t packets, uint64_t bytes) {
        bytes_.fetch_add(bytes, std::memory_order_relaxed);
        packets_.fetch_add(packets, std::memory_order_release);
    }
    uint64_t packets() const { return packets_.load(std::memory_order_acquire); }
    uint64_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

private:
    std::atomic<uint64_t> packets_{0};
    std::atomic<uint64_t> bytes_{0};
};

/// Sums a run of frames for one counter, which is then touched once.
class Tally {
public:
    void count(Counter& counter, uint32_t bytes) {
        if (&counter != counter_) {
            settle();
            counter_ = &counter;
        }
        ++packets_;
        bytes_ += bytes;
    }

    void settle() {
        if (packets_ != 0) counter_->add(std::exchange(packets_, 0), std::exchange(bytes_, 0));
    }

private:
    Counter* counter_ = nullptr;
    uint32_t packets_ = 0;
    uint32_t bytes_ = 0;
};

}  // namespace softdpu::net
