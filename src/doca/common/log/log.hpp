// The program's log, and the SDK's.
#pragma once

#include <doca_log.h>

#include <functional>
#include <string>

#include "doca/common/object/handle.hpp"

namespace softdpu::doca {

class LogBackend {
public:
    using CType = doca_log_backend;
    enum class Audience { program, sdk };
    /// Takes one line, with its newline.
    using Writer = std::function<void(uint32_t level, const std::string& line)>;

    /// Backends last as long as the process.
    static LogBackend& add(Audience audience, Writer writer);
    static Writer to_file(FILE* file);
    static Writer to_descriptor(int fd);
    static Writer to_buffer(char* buffer, size_t capacity, log_flush_callback handler);
    static Writer to_syslog(const char* name);

    LogBackend(Audience audience, Writer writer);

    /// The "lower" limit is the verbose end, which has the larger numbers.
    void set_lower_limit(uint32_t level, Audience expected = Audience::program);
    void set_upper_limit(uint32_t level);
    /// From now on the limit may narrow but not widen.
    void fix_lower_limit();
    void fix_upper_limit();

    Handle<CType> handle{this};

private:
    friend class Log;

    Audience audience_;
    Writer writer_;
    uint32_t lower_ = DOCA_LOG_LEVEL_INFO;
    uint32_t upper_ = DOCA_LOG_LEVEL_CRIT;
    uint32_t most_verbose_ = DOCA_LOG_LEVEL_TRACE;
    uint32_t most_severe_ = DOCA_LOG_LEVEL_DISABLE;
};

enum class LogLimit { lower, upper, sdk };
uint32_t global_log_limit(LogLimit limit);
void set_global_log_limit(LogLimit limit, uint32_t level);

void add_standard_log_backends();
int register_log_source();
void unregister_log_source(int source);

struct LogPlace {
    const char* file;
    int line;
    const char* function;
};
void write_log(uint32_t level, LogPlace place, const char* format, va_list arguments);
void log_failed_call(const char* function, doca_error_t error);

/// vsnprintf into a string.
std::string format_printf(const char* format, va_list arguments);

}  // namespace softdpu::doca
