#include "doca/dpa/completion.hpp"

namespace softdpu::doca {
namespace {

class Discard final : public device::CompletionSink {
    void complete(const device::Completion& /*completion*/) override {}
};

}  // namespace

uint32_t dpa_queue_size(uint64_t requested) {
    return std::bit_ceil(static_cast<uint32_t>(in_range(requested, 1, MiB, "the queue size")));
}

ElementQueue::ElementQueue(Program& program, uint32_t size, std::shared_ptr<ThreadRunner> thread,
                           diag::Subject subject)
    : program_(program.shared()),
      thread_(std::move(thread)),
      subject_(subject),
      storage_(program.allocate_shared(size * sizeof(Element))),
      elements_(reinterpret_cast<Element*>(storage_.get()), size) {}

void ElementQueue::complete(const device::Completion& completion) {
    // A wait whose event the host has destroyed: part of teardown, and no news for the kernel.
    if (completion.kind == device::Completion::Kind::notice &&
        completion.status == device::Status::flushed)
        return;
    std::unique_lock lock(lock_);
    if (closed_) return;
    const uint64_t index = written_.load(std::memory_order_relaxed);
    if (index - acknowledged_ == elements_.size()) {
        closed_ = true;
        const uint64_t unread = index - read_.load();
        lock.unlock();
        diag::report(
            {diag::dpa_completion_overflow,
             fmt::format("all {} elements are taken ({} unread, the rest unacknowledged); the "
                         "DPA context is now fatal",
                         elements_.size(), unread),
             Activation::current() != nullptr ? diag::current_call.site : subject_.created,
             subject_});
        return program_->become_fatal();
    }
    elements_[index & (elements_.size() - 1)] = {Element::expected_mark, completion};
    written_.store(index + 1, std::memory_order_release);
    if (!thread_ || !armed_.load(std::memory_order_relaxed)) return;
    armed_ = false;
    lock.unlock();
    thread_->trigger();
}

uint64_t ElementQueue::take() {
    const auto empty = [&] {
        return read_.load(std::memory_order_relaxed) == written_.load(std::memory_order_acquire);
    };
    if (empty()) poll_sources();
    if (empty()) return 0;
    const std::lock_guard lock(lock_);
    if (empty()) return 0;
    const uint64_t index = read_.load(std::memory_order_relaxed);
    read_.store(index + 1, std::memory_order_relaxed);
    return address_of(&elements_[index & (elements_.size() - 1)]);
}

void ElementQueue::acknowledge(uint64_t count) {
    const std::lock_guard lock(lock_);
    if (count > read_ - acknowledged_) {
        throw diag::Failure(diag::dpa_fault,
                            fmt::format("{} elements were acknowledged, but only {} had been read",
                                        count, read_ - acknowledged_),
                            subject_);
    }
    acknowledged_ += count;
}

void ElementQueue::request_notification() {
    if (!thread_) return;
    std::unique_lock lock(lock_);
    const bool unread = read_ != written_;
    armed_ = !unread;
    lock.unlock();
    unread ? thread_->trigger() : arm_sources();
}

void ElementQueue::close() {
    const std::lock_guard lock(lock_);
    closed_ = true;
}

void DpaCompletion::set_thread(const DpaThread& thread) {
    require_stopped(elements_.started(), handle.subject());
    if (thread.runner->program != program_)
        refuse_argument("the thread belongs to another DPA context");
    thread_ = thread.handle.get();
}

std::shared_ptr<device::CompletionSink> sink_for(const doca_dpa_completion* attached) {
    if (attached == nullptr) return std::make_shared<Discard>();
    return live<DpaCompletion>(attached).queue();
}

AsyncOps::AsyncOps(const Dpa& dpa, unsigned size, uint64_t user_data)
    : size(dpa_queue_size(size)),
      user_data(static_cast<uint32_t>(in_range(
          user_data, 0, (1U << DOCA_DPA_COMPLETION_LOG_MAX_USER_DATA) - 1, "the user data"))),
      dependant_(dpa.add_dependant()) {
    dpa.healthy_program();
}

void AsyncOps::attach(const DpaCompletion& completion) {
    require_stopped(queue_ != nullptr, handle.subject());
    attached_ = completion.handle.get();
}

void AsyncOps::start() {
    require_stopped(queue_ != nullptr, handle.subject());
    if (attached_ == nullptr) refuse_state(handle.subject(), "no completion context is attached");
    sink_ = sink_for(attached_);
    queue_ =
        std::make_shared<device::QueuePair>(device::QueuePair::Options{.sink = sink_,
                                                                       .subject = handle.subject(),
                                                                       .depth = size,
                                                                       .connection = user_data,
                                                                       .polled = false});
}

void AsyncOps::stop() {
    require_started(queue_ != nullptr, handle.subject());
    close();
}

void AsyncOps::close() {
    device_handle_.revoke();
    if (queue_) std::exchange(queue_, nullptr)->close(device::Flushed::dropped);
}

doca_dpa_dev_async_ops_t AsyncOps::device_handle() {
    require_started(queue_ != nullptr, handle.subject());
    return device_handle_.get(this);
}

void AsyncOps::post_wait(device::Counter& counter, device::Condition condition) const {
    check_range(condition.value, 0,
                condition.test == device::Condition::Test::greater ? 254 : UINT64_MAX, "the value");
    queue_->flush();
    counter.watch(condition, sink_,
                  {.connection = user_data, .kind = device::Completion::Kind::notice});
}

}  // namespace softdpu::doca
