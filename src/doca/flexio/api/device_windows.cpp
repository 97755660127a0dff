// The names in parentheses are also macros, which take either generation's arguments.
#include <libflexio-dev/flexio_dev.h>

#include "diag/rules/verbs.hpp"
#include "doca/flexio/device_call.hpp"
#include "doca/flexio/memory.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::flexio;

namespace {

/// `entity` is one of the thread's two, or the older generation's pointer to its context.
size_t window_index(uintptr_t entity) {
    return entity == FLEXIO_DEV_WINDOW_ENTITY_1 ? 1 : 0;
}

void report_window_problem(const diag::Rule& rule, const std::string& problem, const char* fix) {
    diag::report({.rule = rule,
                  .message = fmt::format("{}: {}", diag::current_call.function, problem),
                  .subject = own_context().process.handle.subject(),
                  .fix = fix,
                  .hardware = "the kernel faults at its first access through the window"});
}

/// Makes `wanted` the thread's window, and gives the kernel's pointer for `bytes`. With no length,
/// that is for the start of the key's memory. 0 if it cannot.
uint64_t open_flexio_window(uintptr_t entity, ThreadContext::Window wanted, Range bytes) {
    const Window* window = named_by_kernel<Window>(wanted.id);
    if (window == nullptr) return 0;
    if (const auto problem = window->problem_with({bytes.begin, bytes.length, wanted.key})) {
        report_window_problem(diag::verbs_key, *problem,
                              "register the memory in the window's protection domain, and give "
                              "the kernel its lkey and its address");
        return 0;
    }
    auto& windows = own_context().windows;
    windows[window_index(entity)] = wanted;
    Activation& activation = *Activation::current();
    activation.keep_window(windows[1 - window_index(entity)].key);
    return activation.open_window(
        wanted.key,
        bytes.length != 0 ? bytes.begin : device::key_history(wanted.key).region.range.begin);
}

std::optional<ThreadContext::Window> configured_window(uintptr_t entity) {
    const ThreadContext::Window window = own_context().windows[window_index(entity)];
    if (window.id != 0) return window;
    report_window_problem(diag::object_state, "this thread has configured no window",
                          "call flexio_dev_window_config first, in the same RPC, task or handler");
    return std::nullopt;
}

uint64_t pointer_through_window(uintptr_t entity, Range bytes) {
    const auto window = configured_window(entity);
    return window ? open_flexio_window(entity, *window, bytes) : 0;
}

flexio_dev_status_t unless_null(uint64_t pointer) {
    return pointer != 0 ? FLEXIO_DEV_STATUS_SUCCESS : FLEXIO_DEV_STATUS_FAILED;
}

/// As the kernel's own memmove, between an invalidate and a write-back.
void copy_for_kernel(uint64_t to, uint64_t from, uint32_t size) {
    Activation& activation = *Activation::current();
    const diag::Site site = diag::current_call.site;
    activation.order_accesses(__DPA_MMIO, __DPA_R);
    Activation::access_for_kernel({from, size}, SOFTDPU_DPA_LOAD | SOFTDPU_DPA_UNUSED, site);
    Activation::access_for_kernel({to, size}, SOFTDPU_DPA_STORE, site);
    std::memmove(pointer_to(to), pointer_to(from), size);
    activation.fence();
    activation.order_accesses(__DPA_MMIO, __DPA_W);
}

}  // namespace

flexio_dev_status_t(flexio_dev_window_config)(uintptr_t entity, uint16_t window_id, uint32_t mkey) {
    return unless_null(device_call_value(__func__, [&] {
        return open_flexio_window(entity, {window_id, mkey}, {});
    }));
}

flexio_dev_status_t(flexio_dev_window_mkey_config)(uintptr_t entity, uint32_t mkey) {
    return unless_null(device_call_value(__func__, [&] {
        const auto window = configured_window(entity);
        return window ? open_flexio_window(entity, {window->id, mkey}, {}) : 0;
    }));
}

flexio_dev_status_t(flexio_dev_window_ptr_acquire)(uintptr_t entity, uint64_t host_address,
                                                   flexio_uintptr_t* pointer) {
    const uint64_t acquired = device_call_value(__func__, [&] {
        return pointer_through_window(entity, {host_address, 1});
    });
    if (acquired != 0) store_for_kernel(pointer, acquired);
    return unless_null(acquired);
}

flexio_dev_status_t(flexio_dev_window_copy_to_host)(uintptr_t entity, uint64_t host_address,
                                                    const void* from, uint32_t size) {
    const uint64_t to = device_call_value(__func__, [&] {
        return pointer_through_window(entity, {host_address, size});
    });
    if (to != 0) copy_for_kernel(to, address_of(from), size);
    return unless_null(to);
}

flexio_dev_status_t(flexio_dev_window_copy_from_host)(uintptr_t entity, void* to,
                                                      uint64_t host_address, uint32_t size) {
    const uint64_t from = device_call_value(__func__, [&] {
        return pointer_through_window(entity, {host_address, size});
    });
    if (from != 0) copy_for_kernel(address_of(to), from, size);
    return unless_null(from);
}
