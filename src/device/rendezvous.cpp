#include "device/rendezvous.hpp"

#include <map>

#include "base/fork.hpp"
#include "fabric/device_thread.hpp"
#include "fabric/network.hpp"
#include "fabric/roster.hpp"

namespace softdpu::device {
namespace {

using fabric::Message;
using fabric::MessageType;

// Names are users' text, so only their hash reaches the file system.
std::shared_ptr<fabric::Peer> local_server(uint64_t service) {
    const auto holder = fabric::join_lab().holder(fabric::numbered_entry(service));
    return holder ? fabric::attach(holder->process) : nullptr;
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

    struct Service {
        std::function<void(Call)> called;
        Listener::Reach reach = Listener::Reach::machine;
    };

    // Held during callbacks, which is what lets destructors wait for them.
    std::mutex mutex;
    std::map<uint64_t, Service> listeners;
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
    if (listener != switchboard().listeners.end() &&
        (!caller->is_remote() || listener->second.reach == Listener::Reach::network)) {
        return listener->second.called(call);
    }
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

std::unique_ptr<Dial> call_server(const std::shared_ptr<fabric::Peer>& server, uint64_t service,
                                  RemoteKey endpoint, uint64_t detail,
                                  std::function<void(Answer)> answered) {
    if (!server) return nullptr;
    std::unique_ptr<Dial> dial;  // Made first, so that no failure leaves the callback behind.
    std::unique_lock lock(switchboard().mutex);
    const uint64_t token = switchboard().next_token++;
    dial = std::make_unique<Dial>(token);
    switchboard().dials[token] = {server, std::move(answered)};
    lock.unlock();
    send_reliably(*server, {.type = MessageType::call,
                            .value = endpoint,
                            .token = token,
                            .service = service,
                            .detail = detail});
    if (server->lost()) switchboard().summon(Clock::now());
    return dial;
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

std::unique_ptr<Listener> Listener::open(const std::string& name, std::function<void(Call)> called,
                                         Reach reach) {
    const uint64_t service = hash(name);
    const uint8_t door = reach == Reach::network ? fabric::network_door() : 0;
    const lab::Directory& directory = fabric::join_lab();
    std::unique_ptr<Listener> listener;
    // A caller may come as soon as the name shows.
    const std::lock_guard lock(switchboard().mutex);
    auto claim = directory.claim(fabric::numbered_entry(service), fabric::self().id(), door);
    if (!claim) return nullptr;
    listener = std::make_unique<Listener>(service, std::move(*claim));
    switchboard().listeners[service] = {std::move(called), reach};
    return listener;
}

Listener::~Listener() {
    const std::lock_guard lock(switchboard().mutex);
    switchboard().listeners.erase(service_);
}

std::unique_ptr<Dial> Dial::place(const std::string& name, RemoteKey endpoint, uint64_t detail,
                                  std::function<void(Answer)> answered) {
    return call_server(local_server(hash(name)), hash(name), endpoint, detail, std::move(answered));
}

std::unique_ptr<Dial> Dial::place(unsigned node, const std::vector<std::string>& names,
                                  RemoteKey endpoint, uint64_t detail,
                                  std::function<void(Answer)> answered) {
    std::vector<uint64_t> services;
    for (const std::string& name : names) {
        if (fabric::over_network(node)) {
            services.push_back(hash(name));
        } else if (auto dial = place(name, endpoint, detail, answered)) {
            return dial;
        }
    }
    const auto found = services.empty() ? std::nullopt : fabric::find_remote_holder(node, services);
    if (!found) return nullptr;
    return call_server(fabric::attach_remote(node, static_cast<uint8_t>(found->holder.door),
                                             found->holder.process),
                       found->entry, endpoint, detail, std::move(answered));
}

Dial::~Dial() {
    const std::lock_guard lock(switchboard().mutex);
    switchboard().dials.erase(token_);
}

}  // namespace softdpu::device
