#include <doca_log.h>

#include "base/scope_exit.hpp"
#include "doca/common/log/log.hpp"
#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

void add_backend(LogBackend::Audience audience, LogBackend::Writer writer,
                 doca_log_backend** backend) {
    doca_log_backend* added = LogBackend::add(audience, std::move(writer)).handle.get();
    if (backend != nullptr) *backend = added;
}

}  // namespace

doca_error_t doca_log_backend_create_standard() {
    return entry(__func__, [&] { add_standard_log_backends(); });
}

doca_error_t doca_log_backend_create_with_file(FILE* file, doca_log_backend** backend) {
    return entry(__func__, [&] {
        add_backend(LogBackend::Audience::program, LogBackend::to_file(file), backend);
    });
}

doca_error_t doca_log_backend_create_with_fd(int fd, doca_log_backend** backend) {
    return entry(__func__, [&] {
        add_backend(LogBackend::Audience::program, LogBackend::to_descriptor(fd), backend);
    });
}

doca_error_t doca_log_backend_create_with_buf(char* buffer, size_t capacity,
                                              log_flush_callback handler,
                                              doca_log_backend** backend) {
    return entry(__func__, [&] {
        add_backend(LogBackend::Audience::program, LogBackend::to_buffer(buffer, capacity, handler),
                    backend);
    });
}

doca_error_t doca_log_backend_create_with_syslog(const char* name, doca_log_backend** backend) {
    return entry(__func__, [&] {
        add_backend(LogBackend::Audience::program, LogBackend::to_syslog(name), backend);
    });
}

doca_error_t doca_log_backend_create_with_file_sdk(FILE* file, doca_log_backend** backend) {
    return entry(__func__, [&] {
        add_backend(LogBackend::Audience::sdk, LogBackend::to_file(file), backend);
    });
}

doca_error_t doca_log_backend_create_with_fd_sdk(int fd, doca_log_backend** backend) {
    return entry(__func__, [&] {
        add_backend(LogBackend::Audience::sdk, LogBackend::to_descriptor(fd), backend);
    });
}

doca_error_t doca_log_backend_create_with_buf_sdk(char* buffer, size_t capacity,
                                                  log_flush_callback handler,
                                                  doca_log_backend** backend) {
    return entry(__func__, [&] {
        add_backend(LogBackend::Audience::sdk, LogBackend::to_buffer(buffer, capacity, handler),
                    backend);
    });
}

doca_error_t doca_log_backend_create_with_syslog_sdk(const char* name, doca_log_backend** backend) {
    return entry(__func__, [&] {
        add_backend(LogBackend::Audience::sdk, LogBackend::to_syslog(name), backend);
    });
}

doca_error_t doca_log_backend_set_level_lower_limit(doca_log_backend* backend, uint32_t level) {
    return entry(__func__, [&] { live<LogBackend>(backend).set_lower_limit(level); });
}

doca_error_t doca_log_backend_set_level_upper_limit(doca_log_backend* backend, uint32_t level) {
    return entry(__func__, [&] { live<LogBackend>(backend).set_upper_limit(level); });
}

doca_error_t doca_log_backend_set_sdk_level(doca_log_backend* backend, uint32_t level) {
    return entry(__func__, [&] {
        live<LogBackend>(backend).set_lower_limit(level, LogBackend::Audience::sdk);
    });
}

doca_error_t doca_log_backend_set_level_lower_limit_strict(doca_log_backend* backend) {
    return entry(__func__, [&] { live<LogBackend>(backend).fix_lower_limit(); });
}

doca_error_t doca_log_backend_set_level_upper_limit_strict(doca_log_backend* backend) {
    return entry(__func__, [&] { live<LogBackend>(backend).fix_upper_limit(); });
}

doca_error_t doca_log_level_set_global_lower_limit(uint32_t level) {
    return entry(__func__, [&] { set_global_log_limit(LogLimit::lower, level); });
}

doca_error_t doca_log_level_set_global_upper_limit(uint32_t level) {
    return entry(__func__, [&] { set_global_log_limit(LogLimit::upper, level); });
}

doca_error_t doca_log_level_set_global_sdk_limit(uint32_t level) {
    return entry(__func__, [&] { set_global_log_limit(LogLimit::sdk, level); });
}

uint32_t doca_log_level_get_global_lower_limit() {
    return entry_value(__func__, [&]() -> uint32_t { return global_log_limit(LogLimit::lower); });
}

uint32_t doca_log_level_get_global_upper_limit() {
    return entry_value(__func__, [&]() -> uint32_t { return global_log_limit(LogLimit::upper); });
}

uint32_t doca_log_level_get_global_sdk_limit() {
    return entry_value(__func__, [&]() -> uint32_t { return global_log_limit(LogLimit::sdk); });
}

doca_error_t doca_log_register_source(const char* name, int* source) {
    return entry(__func__, [&] {
        non_null(name, "the name");
        out(source) = register_log_source();
    });
}

doca_error_t doca_log_unregister_source(int source) {
    return entry(__func__, [&] { unregister_log_source(source); });
}

doca_error_t doca_log(uint32_t level, int /*source*/, const char* file, int line,
                      const char* function, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const ScopeExit end([&] { va_end(arguments); });
    return entry(__func__, [&] { write_log(level, {file, line, function}, format, arguments); });
}
