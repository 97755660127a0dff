// The one place where exceptions become error codes.
#pragma once

#include <concepts>

#include "doca/common/object/gaps.hpp"
#include "doca/common/object/handle.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {

/// Reports the exception in flight as a finding of `call`. Cancelling a thread unwinds through it.
doca_error_t report_exception(diag::Call call);

/// Always inlined, so that the return address is that of the entry point: the program's call.
template <std::invocable Body>
[[gnu::always_inline]] inline doca_error_t entry(const char* function, Body&& body) {
    const diag::Call call{function, address_of(__builtin_return_address(0))};
    diag::current_call = call;
    try {
        if constexpr (std::is_void_v<std::invoke_result_t<Body>>) {
            body();
            return DOCA_SUCCESS;
        } else {
            return body();  // Routine outcomes (AGAIN, EMPTY) are returned, never thrown.
        }
    } catch (...) {
        return report_exception(call);
    }
}

/// For calls that return a value in place of an error code. They give zero if they fail.
template <std::invocable Body>
[[gnu::always_inline]] inline auto entry_value(const char* function, Body&& body) {
    std::invoke_result_t<Body> result{};
    entry(function, [&] { result = body(); });
    return result;
}

/// Makes an object and hands its handle to the program, which now owns it.
template <class T, class... Arguments>
T& create(typename T::CType** handle, Arguments&&... arguments) {
    typename T::CType*& slot = out(handle);
    allow_allocation();
    T* object = new T(std::forward<Arguments>(arguments)...);
    object->handle.expect_destruction();
    slot = object->handle.get();
    return *object;
}

/// Destroys an object that `create` made, unless its `check_destroyable` objects.
template <class T>
void destroy(typename T::CType* handle) {
    T& object = live<T>(handle);
    if constexpr (requires { object.check_destroyable(); }) object.check_destroyable();
    delete &object;
}

/// Gives the program the address and length of bytes that an object keeps.
template <class Byte, size_t Size>
void hand_out(const std::array<std::byte, Size>& bytes, const Byte** address, size_t* length) {
    out(length);
    out(address) = reinterpret_cast<const Byte*>(bytes.data());
    *length = Size;
}

constexpr doca_error_t supported_if(bool supported) {
    return supported ? DOCA_SUCCESS : DOCA_ERROR_NOT_SUPPORTED;
}

}  // namespace softdpu::doca
