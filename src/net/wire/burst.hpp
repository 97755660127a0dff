// One thread's work on a few frames in a row. The tables stand still meanwhile, each outlet is
// locked once, and nothing waits for another process.
#pragma once

#include "net/wire/port.hpp"
#include "net/wire/tables.hpp"

namespace softdpu::net {

class Datapath;

/// What a thread keeps between its bursts. It is too large for a stack.
struct BurstScratch {
    static BurstScratch& of_this_thread();

    Frame frame;
    Datapath& datapath;
    uint64_t random_state;
    Listeners listeners{};
    std::vector<Outlet*> held{};
    std::vector<uint8_t> large_payload{};
};

class Burst {
public:
    /// A receiver that cannot keep up is added to `pause`. The caller then ends the burst.
    explicit Burst(Pause& pause) : scratch_(BurstScratch::of_this_thread()), pause_(pause) {}
    ~Burst() { release(); }

    /// The one frame that is being worked on.
    Frame& frame() const { return scratch_.frame; }
    Datapath& datapath() const { return scratch_.datapath; }

    /// The frame has come from the wire, and goes through the port's ingress pipes.
    void arrive(Port& port);

    /// The frame is the program's, and goes through the port's egress pipes. It leaves no earlier
    /// than the `card_time` of `not_before`.
    void transmit(Port& port, uint64_t not_before = 0);

    /// These two are where pipelines end.
    Drop put_on_wire(Port& port, uint64_t not_before = 0);
    Drop deliver(Receiver& receiver) {
        hold(receiver);
        return receiver.receive(frame());
    }

    /// Null if the port has no such queue running.
    Receiver* receiver(const Port& port, uint16_t id) {
        if (&port != last_queue_.port || id != last_queue_.id)
            last_queue_ = {&port, id, find_receiver(port, id)};
        return last_queue_.receiver;
    }

    /// Counts the frame in the pipe that is its `step`th.
    void count(unsigned step, Counter& counter) {
        hits_[step % hits_.size()].count(counter, frame().length());
    }

    /// The clock is read once in a burst, if at all.
    Time time() {
        if (time_ == never) time_ = Clock::now();
        return time_;
    }

    uint16_t random() const {
        scratch_.random_state = scratch_.random_state * 6364136223846793005 + 1;  // Knuth's.
        return static_cast<uint16_t>(scratch_.random_state >> 48);
    }

private:
    void hold(Outlet& outlet) {
        if (&outlet != last_held_) hold_another(outlet);
    }
    void hold_another(Outlet& outlet);
    Receiver* find_receiver(const Port& port, uint16_t id) const;
    void release();
    Drop switch_frame();

    BurstScratch& scratch_;
    Pause& pause_;
    const TableReading reading_;
    Outlet* last_held_ = nullptr;
    struct {
        const Port* port = nullptr;
        uint16_t id = 0;
        Receiver* receiver = nullptr;
    } last_queue_;
    Time time_ = never;
    bool knows_listeners_ = false;
    bool told_of_loss_ = false;
    Tally received_, sent_, dropped_;
    std::array<Tally, 4> hits_;
};

}  // namespace softdpu::net
