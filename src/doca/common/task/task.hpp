// Tasks, and the pools that they are allocated from.
#pragma once

#include <deque>

#include "diag/faults.hpp"
#include "diag/stats.hpp"
#include "doca/common/memory/loan.hpp"
#include "doca/common/task/context.hpp"
#include "doca/common/task/source_watch.hpp"

namespace softdpu::doca {

class Task;

/// Takes the place of a task's own callbacks: a graph instance, or a batch.
class TaskListener {
public:
    virtual bool task_ended(Task& task) = 0;

protected:
    ~TaskListener() = default;
};

struct Submission {
    bool flush = true;
    bool validate = false;  ///< Refuse a wrong task now, in place of failing it later.
    bool optimize_reports = false;
    TaskListener* listener = nullptr;
};

class TaskHome {
public:
    virtual bool run_callback(Task& task) = 0;
    virtual void give_back(Task& task) = 0;

protected:
    ~TaskHome() = default;
};

class Task : public CompletionTarget, public Borrower {
public:
    using CType = doca_task;

    struct Origin {
        Context& context;
        TaskHome& home;
    };
    explicit Task(Origin origin)
        : CompletionTarget(&origin.context), context_(origin.context), home_(origin.home) {}

    Context& context() const { return context_; }
    doca_error_t status() const { return status_; }
    bool in_flight() const { return state_ == State::submitted; }

    bool allocated() const { return state_ != State::free; }
    /// Its type, and the call that allocated it.
    diag::Subject allocation() const { return {type_, 0, allocated_at_}; }
    bool may_have_written(Range range, uint64_t turn) const;
    /// Refuses a task that is freed or in flight, or whose context is not running.
    void check_submittable() const;
    [[gnu::always_inline]] doca_error_t submit(const Submission& submission) {
        if (state_ != State::owned || !context_.running()) check_submittable();
        const SoleUse use = context_.engine_->use();
        loan_.renew();
        const doca_error_t result = post(submission);
        if (result != DOCA_SUCCESS) return result;
        if (submission.flush) context_.unflushed_at_ = 0;
        if (diag::checking()) {
            submitted_at_ = diag::current_call.site;
            turn_ = context_.queue()->turn();
            loan_.begin();
            if (submission.optimize_reports || context_.deferred_) [[unlikely]]
                context_.order_report(*this, submission.optimize_reports);
        }
        listener_ = submission.listener;
        state_ = State::submitted;
        status_ = DOCA_ERROR_IN_PROGRESS;
        ++context_.inflight_;
        diag::stats::add(diag::stats::tasks);
        return DOCA_SUCCESS;
    }
    /// A task that is still in flight is cancelled: it ends without a callback.
    void release();

    doca_data user_data{};
    Handle<CType> as_task{this};

protected:
    virtual doca_error_t post(const Submission& submission) = 0;
    /// Records the results of a success, just before the callback.
    virtual void finish(const device::Completion& /*completion*/) {}
    /// For `finish`, where work that was carried out has an outcome of its own.
    void set_status(doca_error_t status) { status_ = status; }

private:
    friend class RequestBuilder;
    template <class T>
    friend class TaskPool;
    enum class State : uint8_t { free, owned, submitted, cancelled };

    bool report(const device::Completion& completion) final;
    void recycle();
    void lose(diag::Subject what) final;
    void report_loss() const;
    void check_second_writer(const Task& first, Range range, diag::Subject buffer) const;
    void report_changed_source(const SourceWatch::Source& changed, bool overtaken) const;

    Context& context_;
    TaskHome& home_;
    TaskListener* listener_ = nullptr;
    doca_error_t status_ = DOCA_SUCCESS;
    State state_ = State::free;

    // For findings. A RequestBuilder fills in what the task reads and writes.
    const char* type_ = nullptr;
    diag::Site allocated_at_ = 0;
    diag::Site submitted_at_ = 0;
    uint64_t turn_ = 0;  ///< The engine's, when it was submitted or else when it ended.
    mutable SourceWatch sources_;
    mutable Range written_;
    /// What it has the card do: nothing that we know of, wait for a message, or work.
    mutable enum class Role : uint8_t { unknown, receive, request } role_ = Role::unknown;
    Loan loan_{*this};
    struct {
        diag::Call call;
        diag::Subject what;
    } loss_;  ///< What the program has released, while it is not yet known that this matters.
};

/// The tasks of one type in one context. They are made as they are first needed, and stay readable
/// after they are freed.
template <class T>
class TaskPool final : public TaskHome {
public:
    using Callback = void (*)(typename T::CType*, doca_data, doca_data);

    explicit TaskPool(Context& context, uint32_t most = 1U << 20)
        : context_(context), most_(most) {}
    TaskPool(const TaskPool&) = delete;
    TaskPool& operator=(const TaskPool&) = delete;
    // A context may replace a pool at each start.
    ~TaskPool() {
        std::erase_if(context_.tasks_, [this](const Task* task) { return &task->home_ == this; });
    }

    void configure(Callback succeeded, Callback failed, uint32_t count) {
        context_.require_idle(context_.late_configuration_error);
        non_null(succeeded, "the completion callback");
        non_null(failed, "the error callback");
        capacity_ = in_range(count, 1, most_, "the number of tasks");
        succeeded_ = succeeded;
        failed_ = failed;
    }

    uint32_t capacity() const { return capacity_; }

    void expand(uint32_t count) {
        context_.require_running();
        if (capacity_ == 0)
            refuse_state(context_.subject(), "tasks of this type were not configured");
        capacity_ += in_range(count, 1, most_ - capacity_, "the number of added tasks");
    }

    doca_error_t allocate(const typename T::Arguments& arguments, doca_data user_data,
                          typename T::CType*& result) {
        context_.require_running();
        if (capacity_ == 0 || context_.on_dpa() || context_.on_gpu()) {
            refuse_state(context_.subject(),
                         "tasks of this type were not configured before the start");
        }
        const SoleUse use = context_.engine()->use();
        if (tasks_.size() - free_.size() >= capacity_ ||
            diag::fault_strikes(diag::FaultKind::alloc))
            return DOCA_ERROR_NO_MEMORY;
        T& task = free_.empty() ? make() : *free_.take();
        task.allocated_at_ = diag::current_call.site;
        task.arguments = arguments;
        task.user_data = user_data;
        task.status_ = DOCA_SUCCESS;
        task.state_ = Task::State::owned;
        ++context_.allocated_;
        result = task.handle.get();
        return DOCA_SUCCESS;
    }

private:
    T& make() {
        T& task = tasks_.emplace_back(Task::Origin{context_, *this});
        task.type_ = task.handle.subject().kind;
        context_.tasks_.push_back(&task);
        return task;
    }

    bool run_callback(Task& task) override {
        return context_.call_back(task.status() == DOCA_SUCCESS ? succeeded_ : failed_,
                                  static_cast<T&>(task).handle.get(), task.user_data,
                                  context_.user_data);
    }

    void give_back(Task& task) override { free_.push(&static_cast<T&>(task)); }

    Context& context_;
    uint32_t most_;
    uint32_t capacity_ = 0;
    Callback succeeded_ = nullptr;
    Callback failed_ = nullptr;
    std::deque<T> tasks_;
    Ring<T*> free_;
};

/// Gives the task class `Base` the C type `C`.
template <class Base, class C>
class TaskOf final : public Base {
public:
    using CType = C;
    using Base::Base;
    Handle<C> handle{this};
};

}  // namespace softdpu::doca
