// Turns the actions and monitors of a pipe and its entries into steps.
#pragma once

#include "doca/flow/budget.hpp"
#include "doca/flow/crypto/steps.hpp"
#include "doca/flow/resources.hpp"

namespace softdpu::doca {

inline constexpr std::array<std::string_view, 2> missing_actions{
    "encapsulation in this type of tunnel", missing_crypto};

class ActionTemplate {
public:
    /// Any of these may be null.
    ActionTemplate(const neutral::Actions* actions, const neutral::Actions* mask,
                   const neutral::Descriptors* descriptors);

    /// A control entry is its own template, and passes the same actions again.
    void append_to(std::vector<net::Action>& steps, const neutral::Actions* of_entry,
                   const FlowPort& port) const;

    const neutral::Actions& actions() const { return actions_; }
    bool has_descriptors() const { return !moves_.empty(); }
    /// The fields that it changes.
    std::vector<net::Field> targets() const;
    /// Whether an entry's value of the field has any meaning.
    bool mentions(const FlowField& source) const;
    /// The fields that entries give whole, and that a packet cannot work without.
    const std::vector<FlowField>& vital_writes() const { return vital_writes_; }

    /// For connections, which keep only the values. The writes that it makes, and one entry's
    /// values.
    std::vector<net::action::Set> writes() const;
    void read_values(const neutral::Match& of_entry, uint64_t* values) const;
    bool only_writes() const;

    /// Constants take action memory once, and what entries give takes it for each.
    Usage usage_once, usage_by_entry;

private:
    struct Write {
        FlowField source;
        uint64_t mask;
        std::optional<uint64_t> constant;
    };

    struct Move {
        net::action::Move step;
        std::optional<FlowField> changeable;
    };

    void measure();

    neutral::Actions actions_{};
    std::vector<FlowField> vital_writes_;
    std::vector<Write> writes_;
    std::vector<Move> moves_;
};

/// What a monitor does besides its steps.
struct Monitoring {
    bool counted = false;
    uint32_t aging_seconds = 0;
    Usage usage{};
};

/// Null if there is none. `of_entry` may be null.
std::shared_ptr<const net::Mirror> mirror_of(const neutral::Monitor& of_pipe,
                                             const neutral::Monitor* of_entry,
                                             const FlowPort& port);

/// `of_entry` may be null.
Monitoring append_monitor(std::vector<net::Action>& steps, const neutral::Monitor& of_pipe,
                          const neutral::Monitor* of_entry, const FlowPort& port);

}  // namespace softdpu::doca
