#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace softdpu {

/// A first-in, first-out queue that doubles when full and never shrinks: an idle one costs no
/// memory, and a busy one stops allocating. Slots are reused without being destroyed.
template <class T>
class Ring {
public:
    bool empty() const { return head_ == tail_; }
    size_t size() const { return tail_ - head_; }
    T& operator[](size_t index) { return slots_[(head_ + index) & mask_]; }
    T& front() { return (*this)[0]; }

    /// The new last slot, still holding whatever it held before.
    T& append() {
        if (size() == capacity_) grow();
        return slots_[tail_++ & mask_];
    }
    void push(const T& value) { append() = value; }
    void unappend() { --tail_; }
    void pop() { ++head_; }
    T take() { return std::move(slots_[head_++ & mask_]); }

    template <class Predicate>
    void erase_if(Predicate doomed) {
        size_t kept = 0;
        for (size_t i = 0; i < size(); ++i) {
            if (!doomed((*this)[i])) std::swap((*this)[kept++], (*this)[i]);
        }
        tail_ = head_ + kept;
    }

private:
    [[gnu::noinline]] void grow() {
        std::vector<T> larger(capacity_ == 0 ? 8 : 2 * capacity_);
        for (size_t i = 0; i < size(); ++i) larger[i] = std::move((*this)[i]);
        tail_ = size();
        head_ = 0;
        slots_ = std::move(larger);
        capacity_ = slots_.size();
        mask_ = capacity_ - 1;
    }

    std::vector<T> slots_;
    size_t head_ = 0;
    size_t tail_ = 0;
    size_t capacity_ = 0;
    size_t mask_ = 0;
};

}  // namespace softdpu
