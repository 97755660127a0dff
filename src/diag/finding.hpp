// Findings: a broken rule, and where the program broke it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "diag/rules/general.hpp"

namespace softdpu::diag {

/// A return address in the program. It becomes a file and line only if a finding needs it.
using Site = uint64_t;

/// The API call that this thread made last.
struct Call {
    const char* function = nullptr;
    Site site = 0;
};
extern constinit thread_local Call current_call;

/// The object that a finding is about.
struct Subject {
    const char* kind = nullptr;
    uint32_t serial = 0;
    Site created = 0;
};

struct Finding {
    const Rule& rule;
    std::string message;
    Site site = current_call.site;
    Subject subject{};
    std::optional<Severity> severity{};  ///< When this case differs from the rule's usual one.
    std::string_view fix{};              ///< When this case has a better one than the rule's.
    std::string_view hardware{};  ///< When a card treats this case otherwise than the rule says.
};

/// Writes a finding to stderr and the report file. Repeats from one site are only counted.
void report(const Finding& finding) noexcept;

/// The finding about a wait that has gone on too long. It counts against --check strict only for as
/// long as the wait has not ended by itself: a slow program is not a wrong one.
class WaitFinding {
public:
    void report(const Finding& finding) noexcept;
    /// What was waited for has happened. Cheap if nothing was reported.
    void wait_ended() {
        if (rule_ != nullptr) withdraw();
    }
    /// The wait failed or was cut off, so the finding stands for good.
    void wait_failed() { rule_.store(nullptr, std::memory_order_relaxed); }

private:
    void withdraw() noexcept;

    std::atomic<const Rule*> rule_{nullptr};
    std::atomic<Site> site_{0};
};

/// Sends every finding to `observer` instead, repeats included. For tests.
void divert_findings(std::function<void(const Finding&)> observer);

/// Runs when the program exits with status 0, after its own handlers. Set while the library loads.
extern void (*check_at_exit)();

/// Ends the current API call with a finding and an error code.
class Failure : public std::runtime_error {
public:
    /// `fix` is a literal, for a case that has a better one than its rule's.
    Failure(const Rule& rule, const std::string& message, Subject subject = {},
            const char* fix = "")
        : std::runtime_error(message), rule_(&rule), subject_(subject), fix_(fix) {}
    const Rule& rule() const { return *rule_; }
    const Subject& subject() const { return subject_; }
    const char* fix() const { return fix_; }

private:
    const Rule* rule_;
    Subject subject_;
    const char* fix_;
};

}  // namespace softdpu::diag
