#include <cstring>

#include "base/guarded.hpp"
#include "base/scope_exit.hpp"
#include "doca/dpa/protection.hpp"
#include "doca/flexio/memory.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::flexio;

namespace {

void copy_to_heap(Program& program, uint64_t to, const void* from, size_t size) {
    const protection::DeviceRights rights;
    program.before_host_write({to, size});
    move_bytes(pointer_to(to), static_cast<const std::byte*>(non_null(from, "the source")), size);
}

}  // namespace

flexio_status flexio_process_create(ibv_context* context, flexio_app* app,
                                    const flexio_process_attr* attributes,
                                    flexio_process** process) {
    LACKS("congestion control in a FlexIO process");
    return status_of(__func__, [&] {
        create<Process>(process, context, app,
                        attributes != nullptr ? *attributes : flexio_process_attr{});
    });
}

flexio_status flexio_process_destroy(flexio_process* process) {
    return status_of(__func__, [&] { delete live_or_null<Process>(process); });
}

// The kernel runs on the calling thread, which would otherwise only wait for it.
flexio_status flexio_process_call(flexio_process* process, flexio_func_t* function,
                                  uint64_t* result, ...) {
    va_list arguments;
    va_start(arguments, result);
    const ScopeExit end([&] { va_end(arguments); });
    std::optional<uint64_t> returned;
    const flexio_status status = status_of(__func__, [&] {
        Process& own = live<Process>(process);
        const Kernel& kernel = own.healthy_program().image.kernel(function, true);
        PackedArguments packed;
        kernel.entry->pack(&arguments, packed.bytes.data());
        returned = own.run(kernel, packed, {.kind = Activation::Kind::rpc, .owner = &own});
        if (returned) own.program->show_host(*returned);
    });
    if (status != FLEXIO_STATUS_SUCCESS) return status;
    if (!returned) return FLEXIO_STATUS_FATAL_ERR;
    if (result != nullptr) *result = *returned;
    return status;
}

ibv_pd* flexio_process_get_pd(flexio_process* process) {
    return entry_value(__func__, [&] { return live<Process>(process).pd(); });
}

flexio_uar* flexio_process_get_uar(flexio_process* process) {
    return entry_value(__func__, [&] { return live<Process>(process).uar.handle.get(); });
}

flexio_status flexio_process_mem_info_get(const flexio_process* process,
                                          flexio_heap_mem_info* info) {
    return status_of(__func__, [&] {
        const DpaHeap& heap = live<Process>(process).program->heap;
        const uint64_t used = heap.used();
        out(info) = {heap.shadowed().begin, heap.capacity(), used, used};
    });
}

uint64_t flexio_process_udbg_token_get(flexio_process* process) {
    return entry_value(__func__, [&] {
        live<Process>(process);
        return uint64_t{0};
    });
}

int flexio_err_status_get(flexio_process* process) {
    return entry_value(__func__, [&] {
        const Process& own = live<Process>(process);
        const int error = own.error;
        return error != 0 ? error : static_cast<int>(own.program->fatal());
    });
}

int flexio_err_handler_fd(flexio_process* /*process*/) {
    UNSUPPORTED("a descriptor for a process's faults; ask flexio_err_status_get");
    return -1;
}

flexio_status flexio_coredump_create(flexio_process* /*process*/, const char* /*path*/) {
    UNSUPPORTED("core dumps of the DPA; gdb works in device code");
    return FLEXIO_STATUS_FAILED;
}

flexio_status flexio_buf_dev_alloc(flexio_process* process, size_t size,
                                   flexio_uintptr_t* address) {
    return status_of(__func__, [&] {
        out(address) = 0;
        *address = live<Process>(process).program->allocate(size);
    });
}

flexio_status flexio_buf_dev_free(flexio_process* process, flexio_uintptr_t address) {
    return status_of(__func__, [&] {
        if (address != 0) live<Process>(process).program->release(address);
    });
}

flexio_status flexio_buf_dev_memset(flexio_process* process, int value, size_t size,
                                    flexio_uintptr_t address) {
    return status_of(__func__, [&] {
        const protection::DeviceRights rights;
        live<Process>(process).program->before_host_write({address, size});
        std::memset(pointer_to(address), value, size);
    });
}

flexio_status flexio_host2dev_memcpy(flexio_process* process, void* from, size_t size,
                                     flexio_uintptr_t to) {
    return status_of(__func__,
                     [&] { copy_to_heap(*live<Process>(process).program, to, from, size); });
}

flexio_status flexio_copy_from_host(flexio_process* process, void* from, size_t size,
                                    flexio_uintptr_t* address) {
    return status_of(__func__, [&] {
        out(address) = 0;
        Program& program = *live<Process>(process).program;
        non_null(from, "the source");
        *address = program.allocate(size);
        copy_to_heap(program, *address, from, size);
    });
}

flexio_status flexio_device_mkey_create(flexio_process* process, flexio_mkey_attr* attributes,
                                        flexio_mkey** mkey) {
    return status_of(__func__, [&] {
        live<Process>(process).make<HeapKey>(mkey, *non_null(attributes, "the attributes"));
    });
}

flexio_status flexio_device_mkey_destroy(flexio_mkey* mkey) {
    return status_of(__func__, [&] { destroy_part<HeapKey>(mkey); });
}

uint32_t flexio_mkey_get_id(flexio_mkey* mkey) {
    return entry_value(__func__, [&] { return live<HeapKey>(mkey).key.key(); });
}

flexio_status flexio_window_create(flexio_process* process, ibv_pd* pd, flexio_window** window) {
    return status_of(__func__, [&] { live<Process>(process).make<Window>(window, pd); });
}

flexio_status flexio_window_destroy(flexio_window* window) {
    return status_of(__func__, [&] { destroy_part<Window>(window); });
}

uint32_t flexio_window_get_id(flexio_window* window) {
    return entry_value(__func__, [&] { return live<Window>(window).number; });
}

flexio_status flexio_uar_create(flexio_process* process, flexio_uar** uar) {
    return status_of(__func__, [&] { live<Process>(process).make<Token<flexio_uar>>(uar); });
}

flexio_status flexio_uar_destroy(flexio_uar* uar) {
    return status_of(__func__, [&] {
        const auto* page = live_or_null<Token<flexio_uar>>(uar);
        if (page != nullptr && page == &page->process.uar)
            refuse_argument("this is the process's own page, which ends with the process");
        destroy_part<Token<flexio_uar>>(uar);
    });
}

uint32_t flexio_uar_get_id(flexio_uar* uar) {
    return entry_value(__func__, [&] { return live<Token<flexio_uar>>(uar).id(); });
}

flexio_status flexio_outbox_create(flexio_process* process, flexio_outbox_attr* /*attributes*/,
                                   flexio_outbox** outbox) {
    IGNORE_SETTING("which queues an outbox can ring");
    return status_of(__func__, [&] { live<Process>(process).make<Token<flexio_outbox>>(outbox); });
}

flexio_status flexio_outbox_destroy(flexio_outbox* outbox) {
    return status_of(__func__, [&] { destroy_part<Token<flexio_outbox>>(outbox); });
}

uint32_t flexio_outbox_get_id(flexio_outbox* outbox) {
    return entry_value(__func__, [&] { return live<Token<flexio_outbox>>(outbox).id(); });
}

flexio_status flexio_msg_stream_create(flexio_process* process,
                                       flexio_msg_stream_attr_t* attributes, FILE* file,
                                       pthread_t* /*thread*/, flexio_msg_stream** stream) {
    IGNORE_SETTING("a stream's buffer size, mode and transport");
    return status_of(__func__, [&] {
        live<Process>(process).make<MessageStream>(stream, file,
                                                   non_null(attributes, "the attributes")->level);
    });
}

flexio_status flexio_msg_stream_destroy(flexio_msg_stream* stream) {
    return status_of(__func__, [&] { destroy_part<MessageStream>(stream); });
}

flexio_status flexio_msg_stream_flush(flexio_msg_stream* stream) {
    return status_of(__func__, [&] { std::fflush(live<MessageStream>(stream).file); });
}

flexio_status flexio_msg_stream_level_set(flexio_msg_stream* stream, flexio_msg_dev_level level) {
    return status_of(__func__, [&] { live<MessageStream>(stream).set_level(level); });
}

int flexio_msg_stream_get_id(flexio_msg_stream* stream) {
    int id = -1;
    entry(__func__, [&] { id = live<MessageStream>(stream).id; });
    return id;
}
