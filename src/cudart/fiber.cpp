#include "cudart/fiber.hpp"

#include <sys/mman.h>

#include "base/fork.hpp"
#include "base/valgrind.hpp"

// Weak, because the program may have a sanitizer though we were built without.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom,
                                                  size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom,
                                                   size_t* old_size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, size_t size);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
}

namespace softdpu::cudart {
namespace {

namespace fcontext = boost::context::detail;

constexpr size_t most_spare_stacks = 4096;

struct SpareStacks {
    SpareStacks() { all.reserve(most_spare_stacks); }

    std::mutex mutex;
    std::vector<Mapping> all;
};

PerProcess<SpareStacks> spare_stacks;
// Before any thread, since a program's ThreadSanitizer cannot see how we publish it to others.
[[gnu::constructor]] void make_spare_stacks() {
    spare_stacks.get();
}

}  // namespace

Stack::Stack() {
    SpareStacks& spare = spare_stacks.get();
    if (const std::lock_guard lock(spare.mutex); !spare.all.empty()) {
        memory_ = std::move(spare.all.back());
        spare.all.pop_back();
        return;
    }
    memory_ = Mapping::anonymous(guard + size);
    checked(mprotect(memory_.data(), guard, PROT_NONE), "guard a kernel's stack");
}

Stack::~Stack() {
    if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(data(), size);
    SpareStacks& spare = spare_stacks.get();
    const std::lock_guard lock(spare.mutex);
    if (spare.all.size() < most_spare_stacks) spare.all.push_back(std::move(memory_));
}

Fiber::Fiber(void (*body)())
    : body_(body), valgrind_stack_(valgrind::add_stack({address_of(stack_.data()), Stack::size})) {
    // Staggered, or the tops of all stacks would compete for the same cache sets.
    const size_t size =
        Stack::size - address_of(stack_.data()) / (Stack::guard + Stack::size) % 64 * 320;
    context_ = fcontext::make_fcontext(stack_.data() + size, size, enter);
    if (__tsan_create_fiber != nullptr) tsan_fiber_ = __tsan_create_fiber(0);
}

Fiber::~Fiber() {
    valgrind::remove_stack(valgrind_stack_);
    if (tsan_fiber_ != nullptr) __tsan_destroy_fiber(tsan_fiber_);
}

void Fiber::enter(fcontext::transfer_t from) {
    Fiber& self = *static_cast<Fiber*>(from.data);
    self.caller_ = from.fctx;
    if (__sanitizer_finish_switch_fiber != nullptr)
        __sanitizer_finish_switch_fiber(nullptr, &self.caller_stack_, &self.caller_stack_size_);
    for (;;) self.body_();
}

void Fiber::resume() {
    void* fake_stack = nullptr;
    if (__sanitizer_start_switch_fiber != nullptr)
        __sanitizer_start_switch_fiber(&fake_stack, stack_.data(), Stack::size);
    if (tsan_fiber_ != nullptr) {
        tsan_caller_ = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(tsan_fiber_, 0);
    }
    context_ = fcontext::jump_fcontext(context_, this).fctx;
    if (__sanitizer_finish_switch_fiber != nullptr)
        __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

void Fiber::suspend() {
    void* fake_stack = nullptr;
    if (__sanitizer_start_switch_fiber != nullptr)
        __sanitizer_start_switch_fiber(&fake_stack, caller_stack_, caller_stack_size_);
    if (tsan_fiber_ != nullptr) __tsan_switch_to_fiber(tsan_caller_, 0);
    caller_ = fcontext::jump_fcontext(caller_, nullptr).fctx;
    if (__sanitizer_finish_switch_fiber != nullptr)
        __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

}  // namespace softdpu::cudart
