#include "diag/finding.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <set>

#include "base/fork.hpp"
#include "base/os.hpp"
#include "base/text.hpp"
#include "diag/json.hpp"
#include "diag/source_line.hpp"
#include "diag/suppressions.hpp"
#include "diag/trace.hpp"

namespace softdpu::diag {

constinit thread_local Call current_call;
void (*check_at_exit)() = nullptr;

namespace {

constexpr int strict_exit_status = 86;

std::string describe(const SourceLine& where) {
    std::string text = where.place();
    if (!where.function.empty()) text += fmt::format(" in {}()", where.function);
    if (where.line == 0) text += " (build with -g to see the line)";
    return printable(text);
}

std::string as_text(const Finding& finding, Severity severity, const SourceLine& where) {
    std::string text = fmt::format("softdpu: {} {}: {}\n", to_string(severity), finding.rule.id,
                                   printable(finding.message));
    if (finding.site != 0) text += fmt::format("  at:       {}\n", describe(where));
    if (const Subject& subject = finding.subject; subject.kind != nullptr) {
        text += fmt::format("  object:   {} #{}", subject.kind, subject.serial);
        if (subject.created != 0) text += ", created at " + describe(source_line(subject.created));
        text += '\n';
    }
    return text +
           fmt::format("  hardware: {}\n  fix:      {}\n", finding.rule.hardware, finding.rule.fix);
}

std::string as_json(const Finding& finding, Severity severity, const SourceLine& where) {
    return fmt::format(
        R"({{"rule":"{}","severity":"{}","message":{},"file":{},"line":{},"pid":{}}})"
        "\n",
        finding.rule.id, to_string(severity), json_quoted(finding.message), json_quoted(where.file),
        where.line, getpid());
}

class Reporter {
public:
    Reporter() {
        try {
            suppressions_ = Suppressions::from_environment();
        } catch (const Failure&) {
            // The program's first look at a device reports this.
        }
        if (check_ != "off" && check_ != "warn" && check_ != "strict" && !check_.empty()) {
            write_all(STDERR_FILENO,
                      fmt::format("softdpu: SOFTDPU_CHECK is '{}', not off, warn or strict; "
                                  "using warn\n",
                                  printable(check_)));
        }
    }

    void report(const Finding& finding) {
        const std::lock_guard lock(mutex_);
        if (observer_) return observer_(finding);
        if (check_ == "off") return;
        const Severity severity = finding.severity.value_or(finding.rule.severity);
        const Cause cause{finding.rule.id, finding.site, severity};
        if (suppressed_.contains(cause) || ++counts_[cause] > 1) return;
        const SourceLine where = source_line(finding.site);
        if (suppressions_.cover(finding.rule, where)) {
            counts_.erase(cause);
            suppressed_.insert(cause);
            return;
        }
        failed_ = failed_ || severity != Severity::note;
        if (trace::Span span("finding", finding.rule.id.data()); span)
            span.detail("message", finding.message);
        write_all(STDERR_FILENO, as_text(finding, severity, where));
        if (!path_.empty()) append(as_json(finding, severity, where));
    }

    void divert(std::function<void(const Finding&)> observer) {
        const std::lock_guard lock(mutex_);
        observer_ = std::move(observer);
    }

    void at_exit(int status) {
        const std::lock_guard lock(mutex_);
        std::map<std::string_view, uint64_t> repeats;
        for (const auto& [key, count] : counts_) repeats[std::get<0>(key)] += count - 1;
        for (const auto& [rule, count] : repeats) {
            if (count == 0) continue;
            write_all(STDERR_FILENO,
                      fmt::format("softdpu: repeats of {} not shown: {}\n", rule, count));
        }
        if (status % 256 == 0 && failed_ && check_ == "strict") {
            std::fflush(nullptr);
            _exit(strict_exit_status);
        }
    }

private:
    // One write to a file opened for appending, so that lines of several processes never mix.
    void append(const std::string& line) const {
        const Fd file(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
        if (file && write_all(file.get(), line)) return;
        write_all(STDERR_FILENO, fmt::format("softdpu: cannot write the report {}: {}\n",
                                             printable(path_), std::strerror(errno)));
    }

    std::mutex mutex_;
    std::string check_ = environment("SOFTDPU_CHECK");
    std::string path_ = environment("SOFTDPU_REPORT");
    Suppressions suppressions_;
    using Cause = std::tuple<std::string_view, Site, Severity>;
    std::map<Cause, uint64_t> counts_;
    std::set<Cause> suppressed_;
    std::function<void(const Finding&)> observer_;
    bool failed_ = false;
};

PerProcess<Reporter> reporter;

// Registered at load, so that it runs after the program's own handlers and sees their findings.
[[gnu::constructor]] void judge_at_exit() {
    on_exit(
        [](int status, void*) {
            if (status == 0 && check_at_exit != nullptr && checking()) check_at_exit();
            trace::flush();
            if (Reporter* active = reporter.find()) active->at_exit(status);
        },
        nullptr);
}

}  // namespace

void report(const Finding& finding) noexcept {
    const int saved_errno = errno;
    try {
        reporter.get().report(finding);
    } catch (const std::exception&) {
        write_all(STDERR_FILENO, "softdpu: out of memory while reporting ");
        write_all(STDERR_FILENO, finding.rule.id);
        write_all(STDERR_FILENO, "\n");
    }
    errno = saved_errno;
}

void divert_findings(std::function<void(const Finding&)> observer) {
    reporter.get().divert(std::move(observer));
}

}  // namespace softdpu::diag
