#include "device/link/keeper.hpp"

#include "base/awaited_thread.hpp"
#include "device/link/runner.hpp"
#include "diag/finding.hpp"
#include "fabric/local/peers.hpp"
#include "lab/settings.hpp"

namespace softdpu::device::link {
namespace {

constexpr Duration between_elections = 20ms;

std::unique_ptr<LinkFile> open_link() {
    return LinkFile::create(fabric::join_lab().path());
}

void run_if_nobody_does(const LinkFile& file, OwnProgram own, const std::atomic<bool>& stopping) {
    if (!file.try_lock(LinkFile::runner)) return;
    try {
        Runner(file, own, stopping).run();
    } catch (const std::exception& error) {
        diag::report({diag::system_failure, error.what(), 0});
    }
    file.unlock(LinkFile::runner);
}

// Processes that connected earlier look for a link when they hear of a closure. One that is stopped
// would keep its caller waiting, so each is called on a thread of its own.
void announce_link() {
    for (const lab::Holder& member : fabric::join_lab().sweep()) {
        if (member.process == fabric::self().id()) {
            fabric::self().kick(fabric::news_closure);
            continue;
        }
        start_thread("softdpu-link", [process = member.process] {
            try {
                if (const auto peer = fabric::attach(process)) peer->kick(fabric::news_closure);
            } catch (const std::exception& error) {
                diag::report({diag::system_failure, error.what(), 0});
            }
        });
    }
}

}  // namespace

void keep_for_configuration() {
    const std::shared_ptr<LinkFile> file = open_link();
    const bool is_news = !file->is_kept();
    file->keep();
    start_thread("softdpu-link", [file] {
        const std::atomic<bool> never_stops{false};
        for (std::atomic<uint32_t> unchanging{0};; futex_wait(unchanging, 0, between_elections)) {
            if (!Programs(*file, {}, never_stops).sweep())
                run_if_nobody_does(*file, {}, never_stops);
        }
    });
    if (is_news) announce_link();
}

Seat::Seat() : node_(lab::settings().node), file_(open_link()) {}

Seat::~Seat() {
    leave();
}

lab::Link Seat::settings() const {
    return lab::settings().topology.link.value_or(file_->is_kept() ? link().read_settings()
                                                                   : lab::Link{});
}

bool Seat::try_take(Role role, Algorithm& algorithm) {
    if (file_->is_locked(LinkFile::card(node_))) return false;
    std::unique_ptr<LinkFile> locks = open_link();
    if (!locks->try_lock(LinkFile::card(node_))) return false;
    const bool is_news = !locks->is_kept();
    card().program = 0;
    card().answers_probes = role.answers_probes ? 1 : 0;
    card().needs_answerer = role.needs_answerer ? 1 : 0;
    card().masked_types = role.masked_types;
    card().withheld = card().unanswered = 0;
    card().answered = card().asked.load();
    card().program = ++link().programs_begun;
    locks->keep();

    thread_ended_ = start_awaited_thread("softdpu-link", [this, &algorithm] {
        const OwnProgram own{node_, &algorithm};
        for (Time election{}; !stopping_; Programs::answer(link(), own, between_elections)) {
            if (Clock::now() < election) continue;
            run_if_nobody_does(*file_, own, stopping_);
            election = Clock::now() + between_elections;
        }
    });
    locks_ = std::move(locks);
    if (is_news) announce_link();
    return true;
}

void Seat::begin_leaving() {
    stopping_ = true;
    card().bell.ring();
    link().runner.ring();
}

void Seat::leave() {
    begin_leaving();
    if (!locks_) return;
    thread_ended_.wait();
    card().program = 0;
    locks_.reset();
    link().announce_change();
}

}  // namespace softdpu::device::link
