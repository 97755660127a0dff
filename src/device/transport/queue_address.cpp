#include "device/transport/queue_address.hpp"

#include <fmt/format.h>

#include <map>

#include "base/fork.hpp"
#include "fabric/local/peers.hpp"
#include "fabric/remote/remote_peers.hpp"
#include "lab/settings.hpp"

namespace softdpu::device {
namespace {

// The numbers 0 and 1 are InfiniBand's own, and 0xffffff stands for multicast.
constexpr uint32_t first_process = 1;
constexpr uint32_t processes_per_node = 254;

struct QueueNumbers {
    std::mutex claim_mutex;
    std::optional<lab::Directory::Claim> claim;
    uint32_t process = 0;

    SpinLock owners_lock;
    std::map<uint32_t, std::shared_ptr<fabric::Peer>> owners;
};
PerProcess<QueueNumbers> queue_numbers;

uint64_t numbers_entry(unsigned node, uint32_t process) {
    return hash(fmt::format("queue-pairs/{}/{}", node, process));
}

uint32_t owner_id(QueueAddress address) {
    return address.node() << 8 | address.process();
}

std::shared_ptr<fabric::Peer> look_up_owner(QueueAddress address) {
    const uint64_t entry = numbers_entry(address.node(), address.process());
    if (!fabric::over_network(address.node())) {
        const auto holder = fabric::join_lab().holder(fabric::numbered_entry(entry));
        return holder ? fabric::attach(holder->process) : nullptr;
    }
    const auto found = fabric::find_remote_holder(address.node(), {&entry, 1});
    if (!found) return nullptr;
    return fabric::attach_remote(address.node(), static_cast<uint8_t>(found->holder.port_offset),
                                 found->holder.process);
}

[[gnu::destructor]] void release_queue_numbers() {
    QueueNumbers* numbers = queue_numbers.find();
    if (numbers == nullptr) return;
    if (const auto lock = lock_if_possible(numbers->claim_mutex)) numbers->claim.reset();
}

}  // namespace

uint32_t queue_pair_number(uint16_t index) {
    QueueNumbers& numbers = queue_numbers.get();
    const std::lock_guard lock(numbers.claim_mutex);
    // From a random start, so that a number left from an earlier run seldom reaches anybody.
    const uint64_t start = fabric::self().id() % processes_per_node;
    for (uint32_t step = 0; numbers.process == 0 && step < processes_per_node; ++step) {
        const auto process =
            static_cast<uint32_t>(first_process + (start + step) % processes_per_node);
        const uint8_t port_offset = fabric::own_port_offset();
        auto claim = fabric::join_lab().claim(
            fabric::numbered_entry(numbers_entry(lab::settings().node, process)),
            fabric::self().id(), port_offset);
        if (!claim) continue;
        numbers.claim.emplace(std::move(*claim));
        numbers.process = process;
    }
    return numbers.process != 0 ? numbers.process << 16 | index : 0;
}

std::shared_ptr<fabric::Peer> known_owner(QueueAddress address) {
    QueueNumbers& numbers = queue_numbers.get();
    const std::lock_guard lock(numbers.owners_lock);
    const auto found = numbers.owners.find(owner_id(address));
    return found != numbers.owners.end() ? found->second : fabric::shared_self();
}

std::shared_ptr<fabric::Peer> find_owner(QueueAddress address) {
    QueueNumbers& numbers = queue_numbers.get();
    {
        const std::lock_guard lock(numbers.owners_lock);
        const auto found = numbers.owners.find(owner_id(address));
        if (found != numbers.owners.end() && !found->second->dead()) return found->second;
    }
    const std::shared_ptr<fabric::Peer> owner = look_up_owner(address);
    {
        const std::lock_guard lock(numbers.owners_lock);
        std::erase_if(numbers.owners, [&](const auto& entry) {
            return entry.second->lost() && entry.first != owner_id(address);
        });
        if (owner) numbers.owners[owner_id(address)] = owner;
    }
    return known_owner(address);
}

}  // namespace softdpu::device
