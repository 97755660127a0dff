#include "fabric/peer.hpp"

#include <sys/mman.h>
#include <sys/uio.h>

#include <unistd.h>
#include <cstring>

#include "base/fork.hpp"
#include "fabric/shared_pages.hpp"
#include "lab/settings.hpp"

namespace softdpu::fabric {
namespace {

struct OwnPeer {
    std::shared_ptr<Peer> peer = std::make_shared<Peer>(
        random_word(), getpid(),
        Peer::Files{make_memory_file("softdpu-arena", Arena::size), make_eventfd(),
                    make_memory_file("softdpu-pages", pages_file_size)},
        Peer::Where::self);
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

Peer::Copy Peer::copy_guarded(bool to_peer, uint64_t address, std::byte* local, uint64_t length,
                              uint64_t last) {
    const Copy outcome = copy(to_peer, address, local, length, last);
    if (outcome != Copy::forbidden || !is_self()) return outcome;
    // Drivers free memory that they have left mapped, where the kernel would have kept the pages.
    const uint64_t page = align_down(address, page_size());
    if (msync(pointer_to(page), address + length - page, MS_ASYNC) != 0) return Copy::unmapped;
    std::byte* to = to_peer ? pointer_to(address) : local;
    const std::byte* from = to_peer ? local : pointer_to(address);
    std::memcpy(to, from, length - last);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    for (uint64_t i = length - last; i < length; ++i) {
        std::atomic_ref(to[i]).store(from[i], std::memory_order_release);
    }
    return Copy::done;
}

Peer::Copy Peer::copy(bool to_peer, uint64_t address, std::byte* local, uint64_t length,
                      uint64_t last) {
    if (!may_copy_.load(std::memory_order_relaxed)) return Copy::forbidden;
    while (length != 0) {
        const iovec here{local, length};
        const uint64_t tail = last < length ? last : 0;
        const std::array there{iovec{pointer_to(address), length - tail},
                               iovec{pointer_to(address + length - tail), tail}};
        const unsigned parts = tail != 0 ? 2 : 1;
        const ssize_t moved = to_peer ? process_vm_writev(pid_, &here, 1, there.data(), parts, 0)
                                      : process_vm_readv(pid_, &here, 1, there.data(), parts, 0);
        if (moved < 0 && errno == ESRCH) return Copy::lost;
        if (moved < 0 && errno == EFAULT) return Copy::unmapped;
        if (moved <= 0) {  // Yama, seccomp, or a kernel without these calls.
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
