#include "net/wire/port.hpp"

#include <charconv>

#include "net/wire/datapath.hpp"

namespace softdpu::net {

DropText describe(Drop reason) {
    static constexpr std::array<DropText, static_cast<size_t>(Drop::count)> texts{{
        {"none", "not dropped"},
        {"runt", "shorter than an Ethernet header"},
        {"oversized", "longer than 16384 bytes"},
        {"no-pipe", "no pipe took it, and there is no default queue"},
        {"by-rule", "a pipe or entry says to drop it"},
        {"red", "over a meter's rate"},
        {"to-kernel", "left to the kernel, for which the port has no interface that is up"},
        {"no-such-queue", "forwarded to a queue that is not running"},
        {"queue-full", "the receive queue had no buffer"},
        {"buffer-too-small", "longer than the receive buffer"},
        {"memory-gone", "its buffer's mmap is stopped, or does not allow the access"},
        {"no-such-port", "forwarded to a port that is not started"},
        {"action-failed", "an action needs a header that it lacks, or more room"},
        {"malformed",
         "not the whole IP, ESP or PSP packet that an action needs, or too long for it"},
        {"no-key", "its key is not configured, or has used up its sequence numbers"},
        {"loop", "went round a cycle of pipes"},
        {"too-many-copies", "mirrors and floods had already made 1024 copies of it"},
        {"unheard", "sent, but no other port was listening"},
        {"congested", "sent, but a receiver was not keeping up"},
        {"injected", "lost on purpose, by --fault"},
    }};
    return texts.at(static_cast<size_t>(reason));
}

std::shared_ptr<Port> Port::open(const lab::Function& function) {
    return open({function.name, function.mac(), &function});
}

std::shared_ptr<Port> Port::open_representor(const lab::Function& uplink, const std::string& name) {
    // Virtual functions count from 1, and sub-functions from 128.
    unsigned number = 0;
    if (const size_t kind = std::min(name.find("vf"), name.find("sf")); kind != std::string::npos) {
        std::from_chars(&name[kind + 2], name.data() + name.size(), number);
        number += name[kind] == 'v' ? 1 : 128;
    }
    Mac address = uplink.mac();
    address[2] = 1;
    address[3] = static_cast<uint8_t>(number);
    return open({name, address, &uplink, true});
}

std::shared_ptr<Port> Port::open(const Identity& identity) {
    Datapath& datapath = Datapath::get();
    const std::lock_guard lock(datapath.opening_);
    std::shared_ptr<Port> port = datapath.opened_[identity.address].lock();
    if (!port) datapath.opened_[identity.address] = port = std::make_shared<Port>(identity);
    return port;
}

Port::Port(Identity given) : identity(std::move(given)), input_(PortInput::open(*this)) {
    const TableChange change;
    Datapath::get().ports_.push_back(this);
}

Port::~Port() {
    input_->close();
    const TableChange change;
    std::erase(Datapath::get().ports_, this);
}

void Port::describe_to(diag::StatusReport& report) {
    report.text("name", identity.name);
    report.count("received", received.packets());
    report.count("sent", sent.packets());
    for (size_t reason = 1; reason < drops_.size(); ++reason) {
        if (const uint64_t count = drops_[reason].packets(); count != 0)
            report.count(std::string("dropped ") + describe(static_cast<Drop>(reason)).name, count);
    }
}

void Port::listen_to_own_address() {
    const std::lock_guard lock(hearing_);
    if (!std::exchange(listens_, true)) input_->listen(LabSwitch::Hears::own_address);
}

void Port::listen() {
    const std::lock_guard lock(hearing_);
    listens_ = true;
    input_->listen(identity.representor ? LabSwitch::Hears::own_address
                                        : LabSwitch::Hears::floods_too);
}

}  // namespace softdpu::net
