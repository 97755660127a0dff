#pragma once

#include <boost/context/detail/fcontext.hpp>

#include "base/os.hpp"

namespace softdpu::cuda {

/// A stack of its own, which sanitizers are told about. It runs `body` again whenever that returns.
class Fiber {
public:
    explicit Fiber(void (*body)());
    Fiber(const Fiber&) = delete;
    ~Fiber();

    /// From the thread's own stack, until the fiber calls `suspend`.
    void resume();
    void suspend();

private:
    static void enter(boost::context::detail::transfer_t from);

    void (*body_)();
    Mapping stack_;
    boost::context::detail::fcontext_t context_;
    boost::context::detail::fcontext_t caller_ = nullptr;
    const void* caller_stack_ = nullptr;
    size_t caller_stack_size_ = 0;
    void* tsan_fiber_ = nullptr;
    void* tsan_caller_ = nullptr;
};

}  // namespace softdpu::cuda
