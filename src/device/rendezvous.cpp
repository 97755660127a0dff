#include "device/rendezvous.hpp"

#include <fmt/core.h>

#include <map>

#include "base/fork.hpp"
#include "fabric/device_thread.hpp"
#include "fabric/roster.hpp"

namespace softdpu::device {
namespace {

using fabric::Message;
using fabric::MessageType;

// Names are users' text, so only their hash reaches the file system.
std::string service_entry(uint64_t service) {
    return fmt::format("{:016x}", service);
}

void send_reliably(const fabric::Peer& peer, const Message& message) {
    for (fabric::PeerWait wait(peer, "to read a message");
         !fabric::send_to(peer, message) && !peer.lost();) {
        wait.pause();
    }
}

class Switchboard final : public fabric::Agent {
public:
    struct Pending {
        std::shared_ptr<fabric::Peer> server;
        std::function<void(Answer)> answered;
    };

    // Held during callbacks, which is what lets destructors wait for them.
    std::mutex mutex;
    std::map<uint64_t, std::function<void(Call)>> listeners;
    std::map<uint64_t, Pending> dials;
    uint64_t next_token = 1;

private:
    void on_closure() override { summon(Clock::now()); }

    Time attend(Time /*now*/) override {
        const std::lock_guard lock(mutex);
        std::erase_if(dials, [](const auto& entry) {
            if (!entry.second.server->lost()) return false;
            entry.second.answered({});
            return true;
        });
        return dismissed;
    }
};

struct SwitchboardOwner {
    SwitchboardOwner() { board->observe_closures(); }
    std::shared_ptr<Switchboard> board = std::make_shared<Switchboard>();
};

PerProcess<SwitchboardOwner> switchboard_owner;

Switchboard& switchboard() {
    return *switchboard_owner.get().board;
}

void on_call(const std::shared_ptr<fabric::Peer>& caller, const Message& message) {
    const Call call{{caller, message.value}, message.token, message.detail};
    std::unique_lock lock(switchboard().mutex);
    const auto listener = switchboard().listeners.find(message.service);
    if (listener != switchboard().listeners.end()) return listener->second(call);
    lock.unlock();
    call.reject();
}

void on_answer(const std::shared_ptr<fabric::Peer>& server, const Message& message) {
    const std::lock_guard lock(switchboard().mutex);
    const auto dial = switchboard().dials.find(message.token);
    if (dial == switchboard().dials.end() || dial->second.server != server) return;
    dial->second.answered(message.type == MessageType::accept
                              ? Answer{{server, message.value}, message.detail}
                              : Answer{});
    switchboard().dials.erase(dial);
}

[[gnu::constructor]] void serve_calls() {
    fabric::set_message_handler(MessageType::call, on_call);
    fabric::set_message_handler(MessageType::accept, on_answer);
    fabric::set_message_handler(MessageType::reject, on_answer);
}

}  // namespace

void Call::accept(RemoteKey endpoint, uint64_t answer_detail) const {
    send_reliably(
        *link.peer,
        {.type = MessageType::accept, .value = endpoint, .token = token, .detail = answer_detail});
}

void Call::reject() const {
    send_reliably(*link.peer, {.type = MessageType::reject, .token = token});
}

std::unique_ptr<Listener> Listener::open(const std::string& name,
                                         std::function<void(Call)> called) {
    const uint64_t service = hash(name);
    const lab::Directory& directory = fabric::join_lab();
    const std::lock_guard lock(
        switchboard().mutex);  // A caller may come as soon as the name shows.
    auto claim = directory.claim(service_entry(service), fabric::self().id());
    if (!claim) return nullptr;
    switchboard().listeners[service] = std::move(called);
    return std::make_unique<Listener>(service, std::move(*claim));
}

Listener::~Listener() {
    const std::lock_guard lock(switchboard().mutex);
    switchboard().listeners.erase(service_);
}

std::unique_ptr<Dial> Dial::place(const std::string& name, RemoteKey endpoint, uint64_t detail,
                                  std::function<void(Answer)> answered) {
    const auto holder = fabric::join_lab().holder(service_entry(hash(name)));
    const auto server = holder ? fabric::attach(holder->process) : nullptr;
    if (!server) return nullptr;

    std::unique_lock lock(switchboard().mutex);
    const uint64_t token = switchboard().next_token++;
    switchboard().dials[token] = {server, std::move(answered)};
    lock.unlock();
    send_reliably(*server, {.type = MessageType::call,
                            .value = endpoint,
                            .token = token,
                            .service = hash(name),
                            .detail = detail});
    if (server->lost()) switchboard().summon(Clock::now());
    return std::make_unique<Dial>(token);
}

Dial::~Dial() {
    const std::lock_guard lock(switchboard().mutex);
    switchboard().dials.erase(token_);
}

}  // namespace softdpu::device
