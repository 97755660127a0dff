// Two processes that have started one port. The child is the second instance.
#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "net/fixture.hpp"

namespace softdpu::test {
namespace {

doca_flow_port* signalled_port = nullptr;

/// It obeys "state N", and answers "frames N" with the source addresses of so many.
void second_instance(const Channel& parent) {
    const Card card(0);
    Receiver receiver(card);
    Pipeline flow(card);
    OK(doca_flow_port_operation_state_modify(flow.port,
                                             DOCA_FLOW_PORT_OPERATION_STATE_UNCONNECTED));
    flow.add(flow.pipe({.forward = receiver.forward()}));
    parent.meet();
    while (const std::optional<std::string> order = parent.receive_or_end()) {
        const int number = std::stoi(order->substr(6));
        std::string answer = "=";
        if (order->starts_with("state"))
            answer += doca_error_get_name(doca_flow_port_operation_state_modify(
                flow.port, static_cast<doca_flow_port_operation_state>(number)));
        for (int i = 0; order->starts_with("frames") && i < number; ++i)
            answer += receiver.next().bytes[29];
        parent.send(answer);
    }
}

class Handover : public Cabled {
protected:
    Handover() {
        root = flow.add(flow.pipe({.forward = receiver.forward()}));
        other.meet();
    }

    std::string ask(const std::string& order) const {
        other.send(order);
        return other.receive().substr(1);
    }
    std::string move_other(doca_flow_port_operation_state state) const {
        return ask("state " + std::to_string(state));
    }
    doca_error_t move(doca_flow_port_operation_state state) const {
        return doca_flow_port_operation_state_modify(flow.port, state);
    }
    void send(char letter) { OK(sender.send(Packet{static_cast<uint32_t>(letter)}.bytes())); }
    char next_here() { return receiver.next().bytes[29]; }

    Child other{second_instance};
    doca_flow_pipe_entry* root = nullptr;
};

TEST_F(Handover, EachFrameGoesToTheInstanceWithTheFirstState) {
    send('a');
    EXPECT_EQ(move_other(DOCA_FLOW_PORT_OPERATION_STATE_ACTIVE), "DOCA_ERROR_ALREADY_EXIST");
    EXPECT_EQ(move_other(DOCA_FLOW_PORT_OPERATION_STATE_STANDBY), "DOCA_SUCCESS");
    await_in_flow("is STANDBY, and gets no frames");
    send('b');
    OK(move(DOCA_FLOW_PORT_OPERATION_STATE_ACTIVE_READY_TO_SWAP));
    send('c');
    EXPECT_EQ(move(DOCA_FLOW_PORT_OPERATION_STATE_STANDBY), DOCA_ERROR_ALREADY_EXIST);
    EXPECT_EQ(move_other(DOCA_FLOW_PORT_OPERATION_STATE_ACTIVE), "DOCA_SUCCESS");
    send('d');
    OK(move(DOCA_FLOW_PORT_OPERATION_STATE_STANDBY));
    send('e');
    EXPECT_EQ(move_other(DOCA_FLOW_PORT_OPERATION_STATE_UNCONNECTED), "DOCA_SUCCESS");
    send('f');
    OK(move(DOCA_FLOW_PORT_OPERATION_STATE_UNCONNECTED));
    send('g');
    OK(move(DOCA_FLOW_PORT_OPERATION_STATE_ACTIVE));
    send('h');
    for (const char letter : std::string("abcfh")) EXPECT_EQ(next_here(), letter);
    EXPECT_EQ(ask("frames 2"), "de");
}

TEST_F(Handover, NoFrameIsLostOrDoubledWhileTheyTakeTurns) {
    OK(move(DOCA_FLOW_PORT_OPERATION_STATE_ACTIVE_READY_TO_SWAP));
    constexpr uint32_t frames = 400;
    std::atomic<uint32_t> sent = 0;
    std::jthread turns([&] {
        for (bool takes = true; sent < frames; takes = !takes)
            move_other(takes ? DOCA_FLOW_PORT_OPERATION_STATE_ACTIVE
                             : DOCA_FLOW_PORT_OPERATION_STATE_STANDBY);
    });
    for (; sent < frames; ++sent) {
        send('x');
        std::this_thread::yield();
    }
    turns.join();
    move_other(DOCA_FLOW_PORT_OPERATION_STATE_STANDBY);
    send('!');
    uint32_t here = 0;
    while (next_here() != '!') ++here;
    move_other(DOCA_FLOW_PORT_OPERATION_STATE_ACTIVE);
    send('!');
    EXPECT_EQ(ask(fmt::format("frames {}", frames - here + 1)),
              std::string(frames - here, 'x') + '!');
}

TEST_F(Handover, AKilledInstanceGivesUpItsState) {
    OK(move(DOCA_FLOW_PORT_OPERATION_STATE_STANDBY));
    move_other(DOCA_FLOW_PORT_OPERATION_STATE_ACTIVE);
    send('a');
    EXPECT_EQ(ask("frames 1"), "a");
    other.kill();
    eventually([&] { return send('b'), packets_of(root) != 0; });
    OK(move(DOCA_FLOW_PORT_OPERATION_STATE_ACTIVE));
}

TEST_F(Handover, ASignalHandlerMayChangeTheStateWhateverItInterrupts) {
    static std::atomic<int> changes;
    changes = 0;
    signalled_port = flow.port;
    const auto before = std::signal(SIGUSR1, [](int) {
        const auto state = changes % 2 == 0 ? DOCA_FLOW_PORT_OPERATION_STATE_STANDBY
                                            : DOCA_FLOW_PORT_OPERATION_STATE_ACTIVE;
        // NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): that it is safe is what is tested.
        if (doca_flow_port_operation_state_modify(signalled_port, state) == DOCA_SUCCESS) ++changes;
    });
    doca_flow_pipe* pipe = flow.pipe({.root = false, .forward = dropping});
    std::jthread signaller([target = pthread_self()](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::yield()) pthread_kill(target, SIGUSR1);
    });
    while (changes < 50) {
        OK(doca_flow_pipe_remove_entry(0, 0, flow.add(pipe)));
        flow.process();
    }
    signaller = {};
    std::ignore = std::signal(SIGUSR1, SIG_IGN);  // This discards one that is pending.
    std::ignore = std::signal(SIGUSR1, before);
}

}  // namespace
}  // namespace softdpu::test
