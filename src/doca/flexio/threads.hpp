// The kernels that run while the host goes on: event handlers, and the tasks of command queues.
#pragma once

#include "doca/dpa/thread.hpp"
#include "doca/flexio/directory.hpp"
#include "doca/flexio/process.hpp"

namespace softdpu::doca::flexio {

class EventHandler final : public Part {
public:
    using CType = flexio_event_handler;
    static constexpr Numbers numbers{"event handlers", 0xd000, 0x2000};

    EventHandler(Process& process, const flexio_event_handler_attr& attributes);
    ~EventHandler() override { runner->stop(); }

    void run(uint64_t argument) const;
    /// Its kernel is about to sleep. Frames come in streams, and a wake-up costs far more than a
    /// frame, so it first takes for a moment what arrives at the port.
    void linger() const;

    const uint32_t number = Directory<EventHandler>::draw();
    Handle<CType> handle{this};
    Handle<flexio_thread> thread{this};
    const std::shared_ptr<ThreadRunner> runner;

private:
    ThreadContext context_{process, number - numbers.first, this};
    Directory<EventHandler>::Listing listing_{*this};
};

class CommandQueue final : public Part {
public:
    using CType = flexio_cmdq;
    CommandQueue(Process& process, const flexio_cmdq_attr& attributes);
    /// Tasks that have not begun are dropped, and those that run are ended.
    ~CommandQueue() override;

    void add(flexio_func_t* function, uint64_t argument);
    void start();
    bool empty() const;

    Handle<CType> handle{this};

private:
    class Workers;
    const std::shared_ptr<Workers> workers_;
};

}  // namespace softdpu::doca::flexio
