#pragma once

#include <atomic>

namespace softdpu {

/// A value that one thread at a time changes and any thread may look at, such as a counter for
/// `softdpu status`. It costs what a plain variable costs, and orders nothing.
template <class T>
class Relaxed {
public:
    Relaxed(T value = {}) : value_(value) {}
    operator T() const { return value_.load(std::memory_order_relaxed); }
    Relaxed& operator=(T value) {
        value_.store(value, std::memory_order_relaxed);
        return *this;
    }
    Relaxed& operator+=(T change) { return *this = *this + change; }
    Relaxed& operator-=(T change) { return *this = *this - change; }
    Relaxed& operator++() { return *this += 1; }
    Relaxed& operator--() { return *this -= 1; }

private:
    std::atomic<T> value_;
};

}  // namespace softdpu
