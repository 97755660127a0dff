// What FlexIO's device calls share. All of it is for use inside a device call.
#pragma once

#include "doca/dpa/device_call.hpp"
#include "doca/flexio/directory.hpp"
#include "doca/flexio/process.hpp"

namespace softdpu::doca::flexio {

/// Null for a kernel that DOCA has started.
inline ThreadContext* context_of(const Activation& activation) {
    return static_cast<ThreadContext*>(activation.identity.flexio);
}

inline ThreadContext& own_context() {
    ThreadContext* context = context_of(*Activation::current());
    if (context == nullptr)
        throw diag::Failure(diag::object_state, "only a kernel of a FlexIO process can do this");
    return *context;
}

/// The object that a kernel means. The card ignores a number that names nothing, so that gives a
/// finding and null, and the kernel goes on.
template <class T>
T* named_by_kernel(uint32_t number) {
    const Process& process = own_context().process;
    T* object = Directory<T>::find(number);
    if (object != nullptr && &object->process == &process) [[likely]]
        return object;
    if (Directory<T>::had(number))
        throw StaleHandle(diag::handle_invalid,
                          fmt::format("the host has destroyed {:#x}", number));
    const bool swapped = Directory<T>::find(__builtin_bswap32(number)) != nullptr;
    diag::report(
        {.rule = diag::handle_invalid,
         .message = fmt::format("{}: {:#x} is none of the process's {}{}; the call does nothing",
                                diag::current_call.function, number, T::numbers.kind,
                                swapped ? ", but would be in the other byte order" : ""),
         .subject = process.handle.subject(),
         .fix = "pass the kernel the number that the host's call gave for that object",
         .hardware = "nothing happens, or the call acts on another object"});
    return nullptr;
}

}  // namespace softdpu::doca::flexio
