#include "doca/pcc/mistakes.hpp"

#include <fmt/ranges.h>

#include "diag/report_count.hpp"
#include "diag/rules/pcc.hpp"

namespace softdpu::doca::pcc {
namespace {

/// Some 75 bursts leave a port of 200 Gb/s in this time.
constexpr Duration longest_handler = 50us;
constexpr uint32_t slow_events_to_report = 16;
/// A wrong mask is reported after this many events, without waiting for the end.
constexpr uint64_t withheld_to_report = 1000;

}  // namespace

const char* type_name(link::Event::Type type) {
    using enum link::Event::Type;
    if (type == congestion) return "CNP";
    if (type == sent) return "TX";
    if (type == acknowledged) return "ACK";
    return type == probe_answered ? "RTT" : "probe";
}

bool Mistakes::is_first(const diag::Rule& rule) {
    if (std::ranges::count(reported_, &rule) != 0) return false;
    reported_.push_back(&rule);
    return true;
}

// The wall clock is cheap, but counts a busy machine or a debugger against the handler. So it only
// raises a suspicion, and the events after that are timed by the processor's.
Duration Mistakes::read_clock(link::Event::Type type) const {
    timespec now{};
    const bool suspect = slow_in_a_row_[static_cast<size_t>(type)] != 0;
    clock_gettime(suspect ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

void Mistakes::before(const link::Event& event) {
    reports_before_ = diag::reports_by_this_thread();
    began_ = read_clock(event.type);
}

void Mistakes::check_time(link::Event::Type type) {
    const Duration taken = read_clock(type) - began_;
    uint32_t& count = slow_in_a_row_[static_cast<size_t>(type)];
    count = taken > longest_handler ? count + 1 : 0;
    if (count <= slow_events_to_report || !is_first(diag::pcc_handler_slow)) return;
    diag::report(
        {diag::pcc_handler_slow,
         fmt::format("{} {} events in a row have each taken over {} µs of this machine's "
                     "processor, the last {} µs",
                     slow_events_to_report, type_name(type), longest_handler / 1us, taken / 1us),
         handler_, subject_});
}

void Mistakes::after(const link::Event& event, const Outcome& outcome, uint32_t masked_types) {
    if (!outcome.printed && diag::reports_by_this_thread() == reports_before_)
        check_time(event.type);
    if (!used_slots_[event.slot] || !own_code_ran_) check_slot(event, outcome.left_to_built_in);
    if (!event.negotiated && event.slot != DOCA_PCC_DEV_ALGO_SLOT_INTERNAL &&
        is_first(diag::pcc_slot_assumed)) {
        diag::report({diag::pcc_slot_assumed,
                      fmt::format("flow {} is given slot {}", event.number, event.slot), handler_,
                      subject_});
    }
    if (outcome.reaction.rate == 0 && is_first(diag::pcc_rate_zero)) {
        diag::report({diag::pcc_rate_zero,
                      fmt::format("a {} event of flow {} ended with a rate of 0; it was {}",
                                  type_name(event.type), event.number, event.rate),
                      handler_, subject_});
    }
    if (outcome.reaction.wants_probe && (masked_types >> DOCA_PCC_DEV_EVNT_RTT & 1) != 0 &&
        is_first(diag::pcc_event_masked)) {
        diag::report(
            {diag::pcc_event_masked,
             fmt::format("the algorithm asks for a probe, but the mask {:#x} disables RTT events",
                         masked_types),
             init_, subject_});
    }
}

std::vector<uint32_t> Mistakes::enabled_slots(bool only_unused) const {
    std::vector<uint32_t> numbers;
    for (uint32_t number = 0; number < DOCA_PCC_DEV_MAX_NUM_USER_SLOTS; ++number) {
        bool enabled = false;
        for (uint32_t port = 0; port < DOCA_PCC_DEV_MAX_NUM_PORTS; ++port) {
            const Tables::Slot* slot = tables_.find(port, number);
            enabled = enabled || (slot != nullptr && slot->enabled);
        }
        if (enabled && !(only_unused && used_slots_[number])) numbers.push_back(number);
    }
    return numbers;
}

// Some programs run their algorithm whatever the slot, so what counts is whether they pass it on.
void Mistakes::check_slot(const link::Event& event, bool left_to_built_in) {
    const bool is_new = !used_slots_[event.slot];
    used_slots_[event.slot] = true;
    const Tables::Slot* slot = tables_.find(event.port, event.slot);
    own_code_ran_ = own_code_ran_ || !left_to_built_in || (slot != nullptr && slot->enabled);
    if (own_code_ran_) return no_slot_used_.wait_ended();
    if (!is_new || enabled_slots(false).empty() || !is_first(diag::pcc_slot_unused)) return;
    no_slot_used_.report(
        {diag::pcc_slot_unused,
         fmt::format("flow {} is in slot {} of port {}, which the program leaves to the built-in "
                     "algorithm; its own is in slot {}",
                     event.number, event.slot, event.port,
                     fmt::join(enabled_slots(false), " and ")),
         handler_, subject_});
}

void Mistakes::review(const link::SharedCard& card, bool at_end) {
    if (used_slots_.none() && card.withheld >= (at_end ? 1 : withheld_to_report) &&
        is_first(diag::pcc_event_masked)) {
        diag::report(
            {diag::pcc_event_masked,
             fmt::format(
                 "flows are sending, and the mask {:#x} has kept every event from the algorithm",
                 card.masked_types.load()),
             init_, subject_});
    }
    if (card.unanswered != 0 && is_first(diag::pcc_probe_unanswered)) {
        diag::report(
            {diag::pcc_probe_unanswered,
             "a probe has reached a card whose notification point is missing, or failed it",
             handler_, subject_});
    }
    if (!at_end || !own_code_ran_) return;
    if (const std::vector<uint32_t> unused = enabled_slots(true); !unused.empty()) {
        diag::report({diag::pcc_slot_unused,
                      fmt::format("no flow has used slot {}", fmt::join(unused, " or ")), init_,
                      subject_, diag::Severity::note});
    }
}

}  // namespace softdpu::doca::pcc
