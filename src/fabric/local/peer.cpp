#include "fabric/local/peer.hpp"

#include <sys/mman.h>
#include <sys/uio.h>

#include <unistd.h>
#include <cstring>

#include "base/fork.hpp"
#include "base/valgrind.hpp"
#include "lab/settings.hpp"

namespace softdpu::fabric {
namespace {

struct OwnPeer {
    std::shared_ptr<Peer> peer =
        std::make_shared<Peer>(random_word(), getpid(),
                               Peer::Files{Arena::make_file(), make_eventfd()}, Peer::Where::self);
};

PerProcess<OwnPeer> own_peer;

}  // namespace

Peer::Peer(uint64_t id, pid_t pid, Files files, Where where)
    : id_(id),
      pid_(pid),
      where_(where),
      files_(std::move(files)),
      arena_(files_.arena),
      // A peer in another pid namespace has no pid here.
      may_copy_(pid > 0 && !is_remote() && lab::settings().routes.direct) {
    if (!is_self()) files_.arena.reset();
}

void Peer::kick(uint32_t news) const {
    if (is_remote()) news |= news_to_pass_on;
    if (news != 0) arena_.header().news.fetch_or(news);
    signal_eventfd(files_.doorbell.get());
}

pid_t Peer::live_thread() const {
    const ArenaHeader& header = arena_.header();
    const auto thread = static_cast<pid_t>(header.alive.load() & FUTEX_TID_MASK);
    return thread != 0 && header.pid == pid_ ? thread : pid_;  // Else it has other pids than we.
}

Peer::Copy Peer::copy(bool to_peer, uint64_t address, std::byte* local, uint64_t length) {
    if (!may_copy()) return Copy::forbidden;
    const valgrind::Unjudged any_bytes;
    while (length != 0) {
        const pid_t thread = live_thread();
        if (dead()) return Copy::lost;  // Its pid may be a stranger's by now.
        const iovec here{local, length};
        const iovec there{pointer_to(address), length};
        const ssize_t moved = to_peer ? process_vm_writev(thread, &here, 1, &there, 1, 0)
                                      : process_vm_readv(thread, &here, 1, &there, 1, 0);
        if (moved < 0 && errno == EFAULT) return Copy::unmapped;
        if (moved <= 0) {  // Yama, seccomp, a kernel without these calls, or a thread that is gone.
            may_copy_ = false;
            return Copy::forbidden;
        }
        local += moved;
        address += static_cast<uint64_t>(moved);
        length -= static_cast<uint64_t>(moved);
    }
    return Copy::done;
}

const std::shared_ptr<Peer>& shared_self() {
    return own_peer.get().peer;
}

}  // namespace softdpu::fabric
