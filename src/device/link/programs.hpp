// How the runner reaches the program that is active on a card.
#pragma once

#include <optional>

#include "device/link/link_file.hpp"

namespace softdpu::device::link {

class Algorithm {
public:
    virtual Reaction react(const Event& event) = 0;

protected:
    ~Algorithm() = default;
};

/// The program of the runner's own process, if it has one.
struct OwnProgram {
    unsigned node = 0;
    Algorithm* algorithm = nullptr;
};

class Programs {
public:
    Programs(const LinkFile& file, OwnProgram own, const std::atomic<bool>& stopping)
        : file_(file), own_(own), stopping_(stopping) {}

    /// It waits for as long as the program lives, so one that a debugger has stopped stops the
    /// link. Nothing if the program has gone.
    std::optional<Reaction> ask(unsigned node, const Event& event) const {
        if (own_.algorithm != nullptr && node == own_.node) return own_.algorithm->react(event);
        return ask_elsewhere(node, event);
    }
    /// Forgets those that were killed. Returns whether any is left.
    bool sweep() const;
    bool has_own() const { return own_.algorithm != nullptr; }

    /// The program's half: answers a question if there is one, or comes within `limit`.
    static void answer(SharedLink& link, OwnProgram own, Duration limit);

private:
    std::optional<Reaction> ask_elsewhere(unsigned node, const Event& event) const;
    bool await_answer(unsigned node, uint32_t program) const;
    bool is_alive(unsigned node) const;

    const LinkFile& file_;
    OwnProgram own_;
    const std::atomic<bool>& stopping_;
};

}  // namespace softdpu::device::link
