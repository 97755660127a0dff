#include "doca/common/log/log.hpp"

#include <pthread.h>
#include <syslog.h>
#include <unistd.h>

#include <cstring>
#include <list>
#include <mutex>
#include <set>

#include "base/os.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {
namespace {

using Audience = LogBackend::Audience;

uint32_t checked_level(uint32_t level) {
    if (level % 10 != 0 || level < DOCA_LOG_LEVEL_DISABLE || level > DOCA_LOG_LEVEL_TRACE) {
        refuse_argument(fmt::format("{} is not a log level (10, 20, ... 70)", level));
    }
    return level;
}

std::string log_line(uint32_t level, LogPlace place, std::string_view text) {
    static constexpr std::array tags{"CRT", "ERR", "WRN", "INF", "DBG", "TRC"};
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    tm local{};
    localtime_r(&now.tv_sec, &local);
    const std::string_view path = place.file != nullptr ? place.file : "";
    return fmt::format("[{:02}:{:02}:{:02}:{:06}][{}][DOCA][{}][{}:{}][{}] {}\n", local.tm_hour,
                       local.tm_min, local.tm_sec, now.tv_nsec / 1000, gettid(),
                       tags.at(level / 10 - 2), path.substr(path.rfind('/') + 1), place.line,
                       place.function != nullptr ? place.function : "", text);
}

}  // namespace

// Unlike other state, the log carries on in a forked child.
class Log {
public:
    static Log& get() {
        static Log& log = *new Log;
        return log;
    }

    LogBackend& add(Audience audience, LogBackend::Writer writer) {
        const std::lock_guard lock(mutex);
        LogBackend& backend = backends_.emplace_back(audience, std::move(writer));
        backend.lower_ = limit(audience == Audience::sdk ? LogLimit::sdk : LogLimit::lower);
        if (audience == Audience::program) backend.upper_ = limit(LogLimit::upper);
        return backend;
    }

    uint32_t& limit(LogLimit which) { return limits_.at(static_cast<size_t>(which)); }

    void set_limit(LogLimit which, uint32_t level) {
        const std::lock_guard lock(mutex);
        limit(which) = checked_level(level);
        for (LogBackend& backend : backends_) {
            if ((backend.audience_ == Audience::sdk) != (which == LogLimit::sdk)) continue;
            if (which == LogLimit::upper) {
                backend.upper_ = std::max(level, backend.most_severe_);
            } else {
                backend.lower_ = std::min(level, backend.most_verbose_);
            }
        }
    }

    template <class MakeText>
    void write(Audience audience, uint32_t level, LogPlace place, MakeText make_text) {
        const std::lock_guard lock(mutex);
        std::string line;
        for (const LogBackend& backend : backends_) {
            if (backend.audience_ != audience || level > backend.lower_ || level < backend.upper_)
                continue;
            if (line.empty()) line = log_line(level, place, make_text());
            backend.writer_(level, line);
        }
    }

    std::recursive_mutex mutex;  // A flush callback may log.
    std::set<int> sources;
    int last_source = 0;
    bool has_standard_backends = false;

private:
    Log() {
        pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); },
                       [] { new (&get().mutex) std::recursive_mutex; });
    }

    std::list<LogBackend> backends_;
    std::array<uint32_t, 3> limits_{DOCA_LOG_LEVEL_INFO, DOCA_LOG_LEVEL_CRIT, DOCA_LOG_LEVEL_INFO};
};

LogBackend::LogBackend(Audience audience, Writer writer)
    : audience_(audience), writer_(std::move(writer)) {}

LogBackend& LogBackend::add(Audience audience, Writer writer) {
    return Log::get().add(audience, std::move(writer));
}

LogBackend::Writer LogBackend::to_file(FILE* file) {
    return [file = non_null(file, "the file")](uint32_t, const std::string& line) {
        std::fwrite(line.data(), 1, line.size(), file);
        std::fflush(file);
    };
}

LogBackend::Writer LogBackend::to_descriptor(int fd) {
    if (fd < 0) refuse_argument(fmt::format("{} is not a file descriptor", fd));
    return [fd](uint32_t, const std::string& line) { write_all(fd, line); };
}

LogBackend::Writer LogBackend::to_buffer(char* buffer, size_t capacity,
                                         log_flush_callback handler) {
    non_null(buffer, "the buffer");
    non_null(handler, "the handler");
    check_range(capacity, 1, SIZE_MAX, "the capacity");
    return [=](uint32_t, const std::string& line) {
        buffer[line.copy(buffer, capacity - 1)] = '\0';
        handler(buffer);
    };
}

LogBackend::Writer LogBackend::to_syslog(const char* name) {
    return [tag = std::string(name != nullptr ? name : program_invocation_short_name)](
               uint32_t level, const std::string& line) {
        static constexpr std::array priorities{LOG_CRIT, LOG_ERR,   LOG_WARNING,
                                               LOG_INFO, LOG_DEBUG, LOG_DEBUG};
        openlog(tag.c_str(), LOG_PID, LOG_USER);
        syslog(priorities.at(level / 10 - 2), "%s", line.c_str());
    };
}

void LogBackend::set_lower_limit(uint32_t level, Audience expected) {
    const std::lock_guard lock(Log::get().mutex);
    if (audience_ != expected) {
        refuse_argument(audience_ == Audience::sdk ? "this backend is for SDK messages"
                                                   : "this backend is for the program's messages");
    }
    lower_ = std::min(checked_level(level), most_verbose_);
}

void LogBackend::set_upper_limit(uint32_t level) {
    const std::lock_guard lock(Log::get().mutex);
    upper_ = std::max(checked_level(level), most_severe_);
}

void LogBackend::fix_lower_limit() {
    const std::lock_guard lock(Log::get().mutex);
    most_verbose_ = lower_;
}

void LogBackend::fix_upper_limit() {
    const std::lock_guard lock(Log::get().mutex);
    most_severe_ = upper_;
}

uint32_t global_log_limit(LogLimit limit) {
    const std::lock_guard lock(Log::get().mutex);
    return Log::get().limit(limit);
}

void set_global_log_limit(LogLimit limit, uint32_t level) {
    Log::get().set_limit(limit, level);
}

void add_standard_log_backends() {
    const std::lock_guard lock(Log::get().mutex);
    if (std::exchange(Log::get().has_standard_backends, true)) return;
    LogBackend::add(Audience::program, [](uint32_t level, const std::string& line) {
        LogBackend::to_file(level <= DOCA_LOG_LEVEL_WARNING ? stderr : stdout)(level, line);
    });
}

int register_log_source() {
    Log& log = Log::get();
    const std::lock_guard lock(log.mutex);
    return *log.sources.insert(++log.last_source).first;
}

void unregister_log_source(int source) {
    const std::lock_guard lock(Log::get().mutex);
    if (Log::get().sources.erase(source) == 0) {
        refuse_argument(fmt::format("{} is not a registered log source", source));
    }
}

void write_log(uint32_t level, LogPlace place, const char* format, va_list arguments) {
    non_null(format, "the format");
    if (checked_level(level) == DOCA_LOG_LEVEL_DISABLE) return;
    const int saved_errno = errno;  // For %m, and for the caller's next line.
    Log::get().write(Audience::program, level, place, [&] {
        errno = saved_errno;
        return format_printf(format, arguments);
    });
    errno = saved_errno;
}

void log_failed_call(const char* function, doca_error_t error) {
    Log::get().write(Audience::sdk, DOCA_LOG_LEVEL_DEBUG, {"softdpu", 0, function},
                     [&] { return fmt::format("failed with {}", doca_error_get_name(error)); });
}

std::string format_printf(const char* format, va_list arguments) {
    std::string text(256, '\0');
    for (;;) {
        va_list copy;
        va_copy(copy, arguments);
        const auto length = static_cast<size_t>(
            std::max(0, std::vsnprintf(text.data(), text.size() + 1, format, copy)));
        va_end(copy);
        const bool complete = length <= text.size();
        text.resize(length);
        if (complete) return text;
    }
}

}  // namespace softdpu::doca
