#include "doca/flexio/threads.hpp"

#include <deque>

namespace softdpu::doca::flexio {
namespace {

const Kernel& kernel_of_one_word(const Program& program, flexio_func_t* function, bool rpc) {
    const Kernel& kernel = program.image.kernel(function, rpc);
    if (kernel.entry->suits_thread == 0)
        refuse_argument(fmt::format("{} must take one uint64_t or nothing", kernel.entry->name));
    return kernel;
}

// NOLINTNEXTLINE(cert-dcl50-cpp): an entry point packs its arguments from a va_list.
void pack_words(const Kernel* kernel, PackedArguments* packed, ...) {
    va_list arguments;
    va_start(arguments, packed);
    kernel->entry->pack(&arguments, packed->bytes.data());
    va_end(arguments);
}

}  // namespace

EventHandler::EventHandler(Process& process, const flexio_event_handler_attr& attributes)
    : Part(process),
      runner(std::make_shared<ThreadRunner>(process.healthy_program().shared(), handle.subject(),
                                            process.program->device, "flexio_event_handler_run")) {
    if (attributes.continuable != 0) refuse_unsupported("continuable event handlers");
    if (attributes.affinity.type == FLEXIO_AFFINITY_STRICT)
        check_range(attributes.affinity.id, 0, total_execution_units() - 1, "the execution unit");
    const uint64_t storage = attributes.thread_local_storage_daddr;
    if (storage != 0) process.program->heap.check({storage, 1});
    runner->start(kernel_of_one_word(*process.program, attributes.host_stub_func, false),
                  attributes.arg,
                  {.kind = Activation::Kind::thread,
                   .owner = runner.get(),
                   .local_storage = storage,
                   .flexio = &context_});
}

void EventHandler::run(uint64_t argument) const {
    process.healthy_program();
    runner->allow_running(argument);
}

void EventHandler::linger() const {
    if (!process.handlers_have_run.load(std::memory_order_relaxed))
        process.handlers_have_run = true;
    net::PortInput* input = process.input();
    for (Backoff backoff; !runner->triggered();) {
        if (input == nullptr) return process.kernel_paused();
        input->poll_for_reader();
        if (runner->triggered() || backoff.stay_awake()) continue;
        input->arm_for_reader();
        return process.kernel_paused();
    }
}

class CommandQueue::Workers final : public device::Job,
                                    public std::enable_shared_from_this<Workers> {
public:
    struct Task {
        const Kernel* kernel = nullptr;
        uint64_t argument = 0;
        VectorClock after{};
    };

    Workers(Process& process, uint32_t count) : process_(process), count_(count) {
        while (count != 0) idle_.push_back(--count);
    }

    void add(Task task) {
        const std::lock_guard lock(mutex_);
        tasks_.push_back(std::move(task));
        employ(1);
    }

    void start() {
        const std::lock_guard lock(mutex_);
        if (std::exchange(running_, true)) return;
        if (auto& races = process_.program->races) {
            for (Task& task : tasks_) races->send(task.after);
        }
        employ(tasks_.size());
    }

    bool empty() {
        const std::lock_guard lock(mutex_);
        return tasks_.empty() && idle_.size() == count_;
    }

    void drop_tasks() {
        const std::lock_guard lock(mutex_);
        tasks_.clear();
    }

private:
    /// Needs the lock.
    void employ(size_t wanted) {
        for (; running_ && wanted != 0 && !idle_.empty(); --wanted) {
            start_job(shared_from_this(), idle_.back());
            idle_.pop_back();
        }
    }

    void run(uint32_t worker) override {
        std::unique_lock lock(mutex_);
        while (!tasks_.empty()) {
            Task task = std::move(tasks_.front());
            tasks_.pop_front();
            lock.unlock();
            // One worker's tasks come in turn.
            if (auto& races = process_.program->races; races && count_ == 1)
                races->send(task.after);
            PackedArguments packed;
            pack_words(task.kernel, &packed, task.argument);
            process_.run(*task.kernel, packed,
                         {.kind = Activation::Kind::launch,
                          .owner = this,
                          .rank = worker,
                          .ranks = count_,
                          .after = &task.after});
            lock.lock();
        }
        idle_.push_back(worker);
    }

    Process& process_;
    const uint32_t count_;
    std::mutex mutex_;
    std::deque<Task> tasks_;
    std::vector<uint32_t> idle_;
    bool running_ = false;
};

CommandQueue::CommandQueue(Process& process, const flexio_cmdq_attr& attributes)
    : Part(process),
      workers_(std::make_shared<Workers>(
          process, in_range(attributes.workers, 1, total_execution_units(), "the workers"))) {
    process.healthy_program();
    check_range(attributes.batch_size, 1, INT32_MAX, "the batch size");
    if (attributes.state == FLEXIO_CMDQ_STATE_RUNNING) workers_->start();
}

CommandQueue::~CommandQueue() {
    workers_->drop_tasks();
    for (Backoff backoff; !workers_->empty(); backoff.pause())
        process.program->end_activations(workers_.get());
}

void CommandQueue::add(flexio_func_t* function, uint64_t argument) {
    Program& program = process.healthy_program();
    Workers::Task task{&kernel_of_one_word(program, function, true), argument};
    if (program.races) program.races->send(task.after);
    workers_->add(std::move(task));
}

void CommandQueue::start() {
    workers_->start();
}

bool CommandQueue::empty() const {
    if (!workers_->empty()) return false;
    if (process.program->races) process.program->races->host_read();
    return true;
}

}  // namespace softdpu::doca::flexio
