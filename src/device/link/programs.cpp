#include "device/link/programs.hpp"

namespace softdpu::device::link {
namespace {

// No yielding: beside a program that polls, each yield would cost a whole time slice.
template <class Condition>
bool holds_soon(Condition condition) {
    for (int round = 0; round < 100 && !condition(); ++round) cpu_relax();
    return condition();
}

}  // namespace

bool Programs::is_alive(unsigned node) const {
    std::atomic<uint32_t>& program = file_.link().cards[node].program;
    uint32_t last_seen = program;
    if (last_seen == 0) return false;
    return file_.is_locked(LinkFile::card(node)) || !program.compare_exchange_strong(last_seen, 0);
}

bool Programs::sweep() const {
    bool any = false;
    for (unsigned node = 0; node < lab::max_nodes; ++node) any = is_alive(node) || any;
    return any;
}

bool Programs::await_answer(unsigned node, uint32_t program) const {
    SharedLink& link = file_.link();
    const SharedCard& card = link.cards[node];
    const auto answered = [&] { return card.answered == card.asked; };
    for (bool slept = false; !holds_soon(answered); slept = true) {
        const uint32_t rings = link.runner.rings();
        if (stopping_ || card.program != program || (slept && !is_alive(node))) return false;
        if (!answered()) link.runner.wait(rings, 20ms);
    }
    return card.program == program;
}

std::optional<Reaction> Programs::ask_elsewhere(unsigned node, const Event& event) const {
    SharedCard& card = file_.link().cards[node];
    const uint32_t program = card.program;
    if (program == 0 || !await_answer(node, program)) return std::nullopt;  // An earlier runner's.
    card.event = event;
    ++card.asked;
    card.bell.ring();
    if (!await_answer(node, program)) return std::nullopt;
    return card.reaction;
}

void Programs::answer(SharedLink& link, OwnProgram own, Duration limit) {
    SharedCard& card = link.cards[own.node];
    const uint32_t rings = card.bell.rings();
    if (!holds_soon([&] { return card.asked != card.answered; }))
        return card.bell.wait(rings, limit);
    const uint32_t asked = card.asked;
    card.reaction = own.algorithm->react(Event(card.event));
    card.answered = asked;
    link.runner.ring();
}

}  // namespace softdpu::device::link
