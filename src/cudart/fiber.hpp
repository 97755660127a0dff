#pragma once

#include <boost/context/detail/fcontext.hpp>

#include "base/bytes.hpp"
#include "base/os.hpp"

namespace softdpu::cudart {

/// Memory for a stack, with a guard at its bottom. Those that are done with are kept for reuse,
/// since a block may need a thousand.
class Stack {
public:
    static constexpr size_t size = 512 * KiB;
    static constexpr size_t guard = 64 * KiB;

    Stack();
    Stack(const Stack&) = delete;
    ~Stack();

    std::byte* data() const { return memory_.data() + guard; }

private:
    Mapping memory_;
};

/// A stack of its own, which sanitizers are told about. It runs `body` again whenever that returns.
class Fiber {
public:
    explicit Fiber(void (*body)());
    Fiber(const Fiber&) = delete;
    ~Fiber();

    /// From the thread's own stack, until the fiber calls `suspend`.
    void resume();
    void suspend();

    bool is_guard(uint64_t address) const {
        return Range{address_of(stack_.data()) - Stack::guard, Stack::guard}.contains(address, 1);
    }

private:
    static void enter(boost::context::detail::transfer_t from);

    void (*body_)();
    Stack stack_;
    boost::context::detail::fcontext_t context_;
    boost::context::detail::fcontext_t caller_ = nullptr;
    const void* caller_stack_ = nullptr;
    size_t caller_stack_size_ = 0;
    unsigned valgrind_stack_;
    void* tsan_fiber_ = nullptr;
    void* tsan_caller_ = nullptr;
};

}  // namespace softdpu::cudart
