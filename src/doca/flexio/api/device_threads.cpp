// The names in parentheses are also macros, which take either generation's arguments.
#include <libflexio-dev/flexio_dev_err.h>

#include "diag/rules/dpa.hpp"
#include "doca/dpa/kernel_text.hpp"
#include "doca/flexio/device_call.hpp"
#include "doca/flexio/threads.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::flexio;

namespace {

void leave_handler(Activation* activation, Activation::Exit exit) {
    if (activation == nullptr) return;
    activation->guarded([&] {
        if (activation->identity.kind != Activation::Kind::thread)
            throw diag::Failure(diag::dpa_fault, "only an event handler can make this call");
        const ThreadContext* context = context_of(*activation);
        if (context != nullptr && !activation->retriggers) context->handler->linger();
    });
    activation->leave(exit);
}

}  // namespace

int flexio_dev_get_thread_ctx(flexio_dev_thread_ctx** context) {
    store_for_kernel(reinterpret_cast<void**>(context),
                     device_call_value(__func__, []() -> void* { return &own_context(); }));
    return 0;
}

uint32_t(flexio_dev_get_thread_id)(uintptr_t /*context*/) {
    return device_call_value(__func__, [] { return own_context().id; });
}

flexio_uintptr_t(flexio_dev_get_thread_local_storage)(uintptr_t /*context*/) {
    return device_call_value(__func__,
                             [] { return Activation::current()->identity.local_storage; });
}

void flexio_dev_thread_reschedule() {
    leave_handler(begin_device_call(__func__), Activation::Exit::returned);
}

void flexio_dev_thread_retrigger() {
    Activation* activation = begin_device_call(__func__);
    if (activation != nullptr) activation->retriggers = true;
    leave_handler(activation, Activation::Exit::returned);
}

void flexio_dev_thread_finish() {
    leave_handler(begin_device_call(__func__), Activation::Exit::finished);
}

void flexio_dev_event_handler_activate(uint32_t activation_id) {
    device_call(__func__, [&] {
        before_signalling();
        Activation::current()->tell();
        if (const auto* handler = named_by_kernel<EventHandler>(activation_id))
            handler->runner->trigger();
    });
}

void flexio_dev_error(uint64_t code) {
    device_call(__func__, [&] {
        own_context().process.error = static_cast<int>(code);
        throw diag::Failure(diag::dpa_fault,
                            fmt::format("the kernel gives up with the code {}", code));
    });
}

// Formatted on the stack and outside the device call proper, since a bad %s is the kernel's fault.
int flexio_dev_msg(int stream_id, flexio_msg_dev_level level, const char* format, ...) {
    Activation* activation = begin_device_call(__func__);
    if (activation == nullptr || level == FLEXIO_MSG_DEV_NO_PRINT) return 0;
    std::array<char, 4096> text;
    va_list arguments;
    va_start(arguments, format);
    read_format(format, arguments, diag::current_call.site);
    const int length = std::vsnprintf(text.data(), text.size(), format, arguments);
    va_end(arguments);
    if (length < 0) return length;
    activation->guarded([&] {
        if (ThreadContext* context = context_of(*activation)) {
            context->process.print(stream_id, level, text.data());
        } else {
            activation->program.config.log.write(text.data());
        }
    });
    return length;
}

flexio_dev_status_t flexio_dev_outbox_config(flexio_dev_thread_ctx* /*context*/, uint16_t /*id*/) {
    IGNORE_SETTING("the outbox; a kernel can ring any queue of its process");
    begin_device_call(__func__);
    return FLEXIO_DEV_STATUS_SUCCESS;
}
