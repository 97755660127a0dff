// Who keeps the link in existence: the program that is active on a card, or a process whose
// configuration asks for it. Each keeper has a thread, and one of those runs the model.
#pragma once

#include <future>

#include "device/link/programs.hpp"

namespace softdpu::device::link {

/// Makes this process a keeper for good.
void keep_for_configuration();

/// A program's place on its card.
class Seat {
public:
    struct Role {
        bool answers_probes = false;
        bool needs_answerer = false;
        uint32_t masked_types = 0;
    };

    Seat();
    ~Seat();

    /// Makes it the card's active program, unless there is one. `algorithm` is then called on a
    /// thread of the seat's own.
    bool try_take(Role role, Algorithm& algorithm);
    /// Asks that thread to end, and `leave` waits for it.
    void begin_leaving();
    void leave();

    /// What the link has, or will have once this seat is taken.
    lab::Link settings() const;
    Picoseconds now() const { return file_->is_kept() ? link().now.load() : 0; }
    SharedLink& link() const { return file_->link(); }
    SharedCard& card() const { return link().cards[node_]; }

private:
    const unsigned node_;
    std::unique_ptr<LinkFile> file_;
    std::unique_ptr<LinkFile> locks_;  ///< Null unless the seat is taken.
    std::atomic<bool> stopping_{false};
    std::future<void> thread_ended_;
};

}  // namespace softdpu::device::link
