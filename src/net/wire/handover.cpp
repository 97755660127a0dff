#include "net/wire/handover.hpp"

#include <fcntl.h>

#include "net/wire/datapath.hpp"

namespace softdpu::net {
namespace {

// The first bytes of the file are locked by the owners of its slots.
struct flock byte_for(uint64_t address, Role role, short type) {
    const uint64_t offset = switch_slots + 8 * address + static_cast<uint64_t>(role);
    return {.l_type = type, .l_start = static_cast<off_t>(offset), .l_len = 1};
}

}  // namespace

Handover::Handover(const Port& port)
    : switch_(Datapath::get().lab_switch),
      file_(checked(open(switch_.path().c_str(), O_RDWR | O_CLOEXEC), "open " + switch_.path())),
      address_(load(port.identity.address.data(), 6)) {}

void Handover::join(const Port& port) {
    if (const SwitchPort* plugged = port.input()->switch_port()) members_[plugged->slot()] = true;
    publish();
}

void Handover::leave(const Port& port) {
    const SwitchPort* plugged = port.input()->switch_port();
    if (plugged == nullptr) return;
    members_[plugged->slot()] = false;
    switch_.set_role(plugged->slot(), Role::none);
    switch_.tell_senders();
}

int Handover::set_lock(Role role, short type, int command) const {
    struct flock lock = byte_for(address_, role, type);
    return fcntl(file_.get(), command, &lock);
}

bool Handover::take(Role role, bool shared) {
    const Role old = role_;
    if (role == old) return true;
    if (role != Role::unconnected && role != Role::none) {
        if (!shared && set_lock(role, F_WRLCK, F_OFD_SETLK) != 0) return false;
        set_lock(role, F_RDLCK, F_OFD_SETLKW);
    }
    role_ = role;
    publish();
    set_lock(old, F_UNLCK, F_OFD_SETLK);
    return true;
}

// A signal handler may change the role meanwhile.
void Handover::publish() const {
    for (std::optional<Role> told; told != role_;) {
        told = role_;
        for (size_t slot = 0; slot < members_.size(); ++slot) {
            if (members_[slot]) switch_.set_role(slot, *told);
        }
        switch_.tell_senders();
    }
}

bool Handover::serving() const {
    const Role own = role_;
    for (const Role better : {Role::active, Role::ready_to_swap}) {
        struct flock lock = byte_for(address_, better, F_WRLCK);
        if (better < own && fcntl(file_.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK)
            return false;
    }
    return own != Role::unconnected;
}

}  // namespace softdpu::net
