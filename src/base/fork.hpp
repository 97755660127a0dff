// State that a forked child must not inherit.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace softdpu {

/// Changes in the child at every fork. Never 0.
extern uint32_t fork_epoch;

namespace detail {
std::recursive_mutex& per_process_mutex();
}

/// One T for each process, made on first use. It is never destroyed, because our threads and the
/// program's may outlive static destructors. A forked child abandons its parent's and starts anew.
template <class T>
class PerProcess {
public:
    T& get() {
        T* value = find();
        return value != nullptr ? *value : create();
    }

    /// The value if this process has made it.
    T* find() {
        return epoch_.load(std::memory_order_acquire) == fork_epoch ? &node_->value : nullptr;
    }

private:
    struct Node {
        T value;
        Node* abandoned = nullptr;  // Kept reachable, for leak checkers.
    };

    [[gnu::noinline]] T& create() {
        const std::lock_guard lock(detail::per_process_mutex());
        if (find() == nullptr) {
            auto* node = new Node;
            node->abandoned = node_;
            node_ = node;
            epoch_.store(fork_epoch, std::memory_order_release);
        }
        return node_->value;
    }

    Node* node_ = nullptr;
    std::atomic<uint32_t> epoch_{0};
};

}  // namespace softdpu
