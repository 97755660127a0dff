// Watches a reaction point for the mistakes that a card would keep silent about.
#pragma once

#include <bitset>

#include "device/link/link_file.hpp"
#include "doca/pcc/tables.hpp"

namespace softdpu::doca::pcc {

namespace link = device::link;

/// "TX", "RTT" and so on.
const char* type_name(link::Event::Type type);

class Mistakes {
public:
    /// What became of one event.
    struct Outcome {
        link::Reaction reaction;
        bool left_to_built_in = false;
        bool printed = false;  ///< Then it may well be slow.
    };

    /// The sites are those of the program's two callbacks.
    Mistakes(const Tables& tables, diag::Subject subject, diag::Site init, diag::Site handler)
        : tables_(tables), subject_(subject), init_(init), handler_(handler) {}

    void before(const link::Event& event);
    void after(const link::Event& event, const Outcome& outcome, uint32_t masked_types);
    /// Now and then, and once more at the end.
    void review(const link::SharedCard& card, bool at_end);

private:
    void check_slot(const link::Event& event, bool left_to_built_in);
    void check_time(link::Event::Type type);
    Duration read_clock(link::Event::Type type) const;
    std::vector<uint32_t> enabled_slots(bool only_unused) const;
    bool is_first(const diag::Rule& rule);

    const Tables& tables_;
    diag::Subject subject_;
    diag::Site init_;
    diag::Site handler_;

    std::vector<const diag::Rule*> reported_;
    std::bitset<16> used_slots_;
    bool own_code_ran_ = false;
    diag::WaitFinding no_slot_used_;
    Duration began_{};
    uint64_t reports_before_ = 0;
    std::array<uint32_t, 16> slow_in_a_row_{};  ///< For each type of event.
};

}  // namespace softdpu::doca::pcc
