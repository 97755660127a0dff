#include "diag/trace.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>

#include "base/bytes.hpp"
#include "base/fork.hpp"
#include "base/os.hpp"
#include "base/text.hpp"
#include "base/wait.hpp"
#include "diag/json.hpp"
#include "diag/options.hpp"

namespace softdpu::diag::trace {
namespace {

/// Every process reads the same clock.
uint64_t trace_nanoseconds() {
    return static_cast<uint64_t>(Clock::now().time_since_epoch() / 1ns);
}

std::string as_microseconds(uint64_t nanoseconds) {
    return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

class TraceFile {
public:
    /// `fields` are an event's, apart from its process and thread.
    void add(std::string_view fields) {
        const std::lock_guard lock(mutex_);
        if (thread_epoch != fork_epoch) introduce_thread();
        append(fields);
        if (pending_.size() >= 256 * KiB) write_pending();
    }

    void flush() {
        if (const auto lock = lock_if_possible(mutex_); lock && !pending_.empty()) write_pending();
    }

    const pid_t pid = getpid();
    std::atomic<Arrow> arrows{0};

private:
    static inline constinit thread_local uint32_t thread_epoch = 0;
    static inline constinit thread_local pid_t thread_id = 0;

    void append(std::string_view fields) {
        fmt::format_to(std::back_inserter(pending_), ",\n{{\"pid\":{},\"tid\":{},{}}}", pid,
                       thread_id, fields);
    }

    void append_name(const char* what, std::string_view name) {
        append(
            fmt::format(R"("ph":"M","name":"{}","args":{{"name":{}}})", what, json_quoted(name)));
    }

    void introduce_thread() {
        thread_epoch = fork_epoch;
        thread_id = gettid();
        if (!std::exchange(introduced_, true)) {
            const bool dpu = environment("SOFTDPU_SIDE") == "dpu";
            append_name("process_name", fmt::format("{} ({})", program_invocation_short_name,
                                                    dpu ? "dpu" : "host"));
        }
        std::array<char, 16> name{};
        pthread_getname_np(pthread_self(), name.data(), name.size());
        append_name("thread_name", name.data());
    }

    void write_pending() {
        const int saved_errno = errno;
        if (!failed_ && !merge_into_file()) {
            failed_ = true;
            write_to_stderr(fmt::format("softdpu: cannot write the trace {}: {}\n",
                                        printable(options().trace_path), std::strerror(errno)));
        }
        pending_.clear();
        errno = saved_errno;
    }

    // Each batch replaces the closing bracket, so the file is whole whenever a process is killed.
    bool merge_into_file() {
        constexpr std::string_view closing = "\n]\n";
        const Fd file(open(options().trace_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
        if (!file) return false;
        while (flock(file.get(), LOCK_EX) != 0 && errno == EINTR) continue;
        std::string tail(closing.size(), '\0');
        const off_t end = lseek(file.get(), 0, SEEK_END) - static_cast<off_t>(closing.size());
        if (end + static_cast<off_t>(closing.size()) <= 0) {
            pending_[0] = '[';
        } else if (pread(file.get(), tail.data(), tail.size(), end) > 0 && tail == closing) {
            lseek(file.get(), end, SEEK_SET);
        } else {
            errno = EEXIST;  // It holds something else.
            return false;
        }
        return write_all(file.get(), pending_.append(closing));
    }

    std::mutex mutex_;
    std::string pending_;
    bool introduced_ = false;
    bool failed_ = false;
};

PerProcess<TraceFile> trace_file;

}  // namespace

struct Span::Event {
    std::string heading;
    std::string details;
    uint64_t start = trace_nanoseconds();
};

void Span::begin(const char* category, const char* name) {
    event_ = new Event{
        fmt::format(R"("ph":"X","cat":{},"name":{})", json_quoted(category), json_quoted(name)),
        {}};
}

void Span::detail(std::string_view name, uint64_t value) {
    event_->details +=
        fmt::format("{}{}:{}", event_->details.empty() ? "" : ",", json_quoted(name), value);
}

void Span::detail(std::string_view name, std::string_view value) {
    event_->details += fmt::format("{}{}:{}", event_->details.empty() ? "" : ",", json_quoted(name),
                                   json_quoted(value));
}

void Span::end() noexcept {
    const std::unique_ptr<Event> event(event_);
    try {
        trace_file.get().add(fmt::format(
            R"({},"ts":{},"dur":{},"args":{{{}}})", event->heading, as_microseconds(event->start),
            as_microseconds(trace_nanoseconds() - event->start), event->details));
    } catch (const std::exception&) {
        // Out of memory: the timeline lacks an event, and the program goes on.
    }
}

Arrow detail::new_arrow() {
    const Arrow arrow = ++trace_file.get().arrows;
    arrow_end('s', arrow, false);
    return arrow;
}

void detail::arrow_end(char phase, uint64_t id, bool shared) {
    TraceFile& file = trace_file.get();
    if (!shared) id |= static_cast<uint64_t>(file.pid) << 32;
    file.add(fmt::format(R"("ph":"{}","cat":"{}","name":"arrow","id":"{:#x}","bp":"e","ts":{})",
                         phase, shared ? "lab" : "process", id,
                         as_microseconds(trace_nanoseconds())));
}

void flush() {
    if (TraceFile* file = trace_file.find()) file->flush();
}

}  // namespace softdpu::diag::trace
