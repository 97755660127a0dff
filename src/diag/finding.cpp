#include "diag/finding.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <map>
#include <set>

#include "base/fork.hpp"
#include "base/os.hpp"
#include "base/text.hpp"
#include "base/wait.hpp"
#include "diag/json.hpp"
#include "diag/json_lines.hpp"
#include "diag/report_count.hpp"
#include "diag/source_line.hpp"
#include "diag/stats.hpp"
#include "diag/suppressions.hpp"
#include "diag/trace.hpp"
#include "diag/verdict.hpp"

namespace softdpu::diag {

constinit thread_local Call current_call;
void (*check_at_exit)() = nullptr;

namespace {

constinit thread_local uint64_t own_reports = 0;

std::string describe(const SourceLine& where) {
    std::string text = where.place();
    if (!where.function.empty()) text += fmt::format(" in {}()", where.function);
    if (where.line == 0) text += " (build with -g to see the line)";
    return printable(text);
}

std::string heading(const Finding& finding, Severity severity, const SourceLine& where) {
    std::string text = fmt::format("softdpu: {} {}: {}\n", to_string(severity), finding.rule.id,
                                   printable(finding.message));
    if (finding.site != 0) text += fmt::format("  at:       {}\n", describe(where));
    return text;
}

std::string as_text(const Finding& finding, Severity severity, const SourceLine& where) {
    std::string text = heading(finding, severity, where);
    if (const Subject& subject = finding.subject; subject.kind != nullptr) {
        text += fmt::format("  object:   {} #{}", subject.kind, subject.serial);
        if (subject.created != 0) text += ", created at " + describe(source_line(subject.created));
        text += '\n';
    }
    return text + fmt::format("  hardware: {}\n  fix:      {}\n",
                              finding.hardware.empty() ? finding.rule.hardware : finding.hardware,
                              finding.fix.empty() ? finding.rule.fix : finding.fix);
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
            write_to_stderr(
                fmt::format("softdpu: SOFTDPU_CHECK is '{}', not off, warn or strict; "
                            "using warn\n",
                            printable(check_)));
        }
    }

    /// Whether it counts against the verdict.
    bool report(const Finding& finding) {
        const std::lock_guard lock(mutex_);
        if (observer_) observer_(finding);
        if (observer_ || check_ == "off") return false;
        const Severity severity = finding.severity.value_or(finding.rule.severity);
        const Cause cause{finding.rule.id, finding.site, severity};
        if (suppressed_.contains(cause)) return false;
        if (++counts_[cause] == 1 && !show(finding, severity)) {
            counts_.erase(cause);
            suppressed_.insert(cause);
            return false;
        }
        if (severity == Severity::note) return false;
        count(1);
        const Place place{finding.rule.id, finding.site};
        if (++standing_[place] == 1 && counts_[cause] != 1)  // The report has it as ended.
            append(finding, severity, source_line(finding.site));
        return true;
    }

    void withdraw(const Rule& rule, Site site) {
        const std::lock_guard lock(mutex_);
        count(-1);
        if (--standing_[{rule.id, site}] != 0) return;
        const Finding note{rule, "that wait has ended by itself, and does not count as a failure",
                           site};
        const SourceLine where = source_line(site);
        if (withdrawn_.emplace(rule.id, site).second)
            write_to_stderr(heading(note, Severity::note, where));
        append(note, Severity::note, where, R"(,"ended":true)");
    }

    void divert(std::function<void(const Finding&)> observer) {
        const std::lock_guard lock(mutex_);
        observer_ = std::move(observer);
    }

    void show_repeats() {
        const auto lock = lock_if_possible(mutex_);
        if (!lock) return;
        std::map<std::string_view, uint64_t> repeats;
        for (const auto& [key, count] : counts_) repeats[std::get<0>(key)] += count - 1;
        for (const auto& [rule, count] : repeats) {
            if (count == 0) continue;
            write_to_stderr(fmt::format("softdpu: repeats of {} not shown: {}\n", rule, count));
        }
    }

private:
    /// False if it is suppressed.
    bool show(const Finding& finding, Severity severity) {
        const SourceLine where = source_line(finding.site);
        if (suppressions_.cover(finding.rule, where)) return false;
        if (trace::Span span("finding", finding.rule.id.data()); span)
            span.detail("message", finding.message);
        write_to_stderr(as_text(finding, severity, where));
        append(finding, severity, where);
        return true;
    }

    void count(int change) const {
        if (check_ == "strict") count_against_verdict(change);
    }

    void append(const Finding& finding, Severity severity, const SourceLine& where,
                std::string_view more = "") const {
        if (path_.empty()) return;
        append_json_line(
            path_, fmt::format(R"("rule":"{}","severity":"{}","message":{},"file":{},"line":{}{})",
                               finding.rule.id, to_string(severity), json_quoted(finding.message),
                               json_quoted(where.file), where.line, more));
    }

    std::mutex mutex_;
    std::string check_ = environment("SOFTDPU_CHECK");
    std::string path_ = environment("SOFTDPU_REPORT");
    Suppressions suppressions_;
    using Cause = std::tuple<std::string_view, Site, Severity>;
    std::map<Cause, uint64_t> counts_;
    std::set<Cause> suppressed_;
    using Place = std::pair<std::string_view, Site>;
    std::map<Place, int64_t> standing_;  ///< Warnings and errors, less the waits that have ended.
    std::set<Place> withdrawn_;
    std::function<void(const Finding&)> observer_;
};

PerProcess<Reporter> reporter;

// Registered at load, so that it runs after the program's own handlers and sees their findings.
[[gnu::constructor]] void judge_at_exit() {
    on_exit(
        [](int status, void*) {
            if (status == 0 && check_at_exit != nullptr && checking()) check_at_exit();
            trace::flush();
            stats::write();
            if (Reporter* active = reporter.find()) active->show_repeats();
            if (judged_exit_status(status) == status) return;
            std::fflush(nullptr);
            _exit(strict_exit_status);
        },
        nullptr);
}

/// `act` must not end a thread that is being cancelled, nor change the program's errno.
template <class Act>
void with_reporter(const Rule& rule, Act act) noexcept {
    const int saved_errno = errno;
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    try {
        act(reporter.get());
    } catch (const std::exception&) {
        write_to_stderr("softdpu: out of memory while reporting ");
        write_to_stderr(rule.id);
        write_to_stderr("\n");
    }
    pthread_setcancelstate(cancellation, nullptr);
    errno = saved_errno;
}

}  // namespace

uint64_t reports_by_this_thread() {
    return own_reports;
}

void report(const Finding& finding) noexcept {
    ++own_reports;
    with_reporter(finding.rule, [&](Reporter& active) { active.report(finding); });
}

void WaitFinding::report(const Finding& finding) noexcept {
    if (rule_ != nullptr) return;
    with_reporter(finding.rule, [&](Reporter& active) {
        site_ = finding.site;
        if (active.report(finding)) rule_ = &finding.rule;
    });
}

void WaitFinding::withdraw() noexcept {
    if (const Rule* rule = rule_.exchange(nullptr))
        with_reporter(*rule, [&](Reporter& active) { active.withdraw(*rule, site_); });
}

void divert_findings(std::function<void(const Finding&)> observer) {
    reporter.get().divert(std::move(observer));
}

}  // namespace softdpu::diag
