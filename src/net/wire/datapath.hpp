// Moves frames between a process's ports and the outside.
#pragma once

#include <random>

#include "fabric/device_thread.hpp"
#include "net/wire/capture.hpp"
#include "net/wire/port.hpp"

namespace softdpu::net {

class Datapath final : public fabric::DeviceJob {
public:
    /// Queues of DOCA Eth are numbered from here, apart from DPDK's.
    static constexpr uint16_t first_queue_id = 0x4000;

    static Datapath& get();
    Datapath();

    void lock() { lock_.lock(); }
    bool try_lock() { return lock_.try_lock(); }

    /// Ends the burst: receivers and other processes hear of its frames.
    void unlock();

    /// For a thread that waits for frames. It saves the senders a system call.
    void poll();

    /// The same for a thread that naps between its calls, and so must not be relied on.
    void serve();

    /// A thread that polled is going to sleep.
    void arm();

    // The rest needs the lock.

    /// The one frame that is being worked on.
    Frame frame;

    /// Sends `frame` from the program, through the port's egress pipes.
    void transmit(Port& port);

    /// These two are where pipelines end.
    Drop put_on_wire(Port& port);
    Drop deliver(Receiver& receiver);

    uint16_t add_receiver(Receiver& receiver);
    void remove_receiver(uint16_t id) { receivers_.at(id - first_queue_id) = nullptr; }
    Receiver* receiver(uint16_t id) const;

    const std::vector<Port*>& ports() const { return ports_; }
    uint16_t random() { return static_cast<uint16_t>(random_() >> 8); }

    /// A replay waits for its port to have a pipeline that has stopped changing.
    void pipelines_changed();

    /// DPDK's ports, by their ids.
    std::map<uint16_t, std::shared_ptr<Port>> dpdk_ports;

private:
    friend class Port;

    struct Replay {
        std::optional<CaptureReader> file;
        std::optional<CaptureReader::Record> next;
        uint64_t first_stamp = 0;
        Time start = never;
        bool begun = false;
    };

    Time run(Time now) override;
    void on_closure() override;
    bool drain();
    void arrive(Port& port);
    void read_link(const LinuxLink* link);
    Port* replay_port() const;
    Time replay(Time now);
    void flush_capture();

    SpinLock lock_;
    std::mutex opening_;
    std::map<Mac, std::weak_ptr<Port>> opened_;
    std::vector<Port*> ports_;
    std::vector<Receiver*> receivers_;
    std::vector<Receiver*> in_burst_;
    LabSwitch switch_;
    std::optional<CaptureWriter> capture_;
    bool captured_ = false;
    Replay replay_;
    std::atomic<bool> polled_{false};
    Time awake_until_{};
    std::minstd_rand random_{static_cast<uint32_t>(random_word())};
};

}  // namespace softdpu::net
