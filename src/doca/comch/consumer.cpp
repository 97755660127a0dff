#include "doca/comch/consumer.hpp"

#include "doca/common/task/request_builder.hpp"

namespace softdpu::doca {

doca_error_t PostReceive::post(const Submission& submission) {
    auto& consumer = static_cast<Consumer&>(context());
    RequestBuilder builder(*this, submission, consumer.device, device::Op::none);
    if (arguments.buf != nullptr) {
        const Buf& buf = live<Buf>(arguments.buf);
        if (consumer.mmap != nullptr && buf.view.mmap != consumer.mmap) {
            builder.refuse(diag::argument_invalid,
                           "the buffer is not from the mmap that the consumer was created with",
                           buf.handle.subject());
        }
        builder.add_tails(arguments.buf, {});
    }
    return builder.post_to(consumer.receives(), *consumer.engine()->queue);
}

void PostReceive::finish(const device::Completion& completion) {
    producer = completion.immediate;
    note = completion.note;
    if (completion.opcode != device::ReceiveOpcode::write_immediate)
        append_result(arguments.buf, completion.length);
}

void ConsumerCompletion::start() {
    if (config_.thread == nullptr)
        refuse_state(handle.subject(), "the completion has no DPA thread yet");
    const DpaThread& thread = live<DpaThread>(config_.thread);
    elements_.start(*thread.runner->program, dpa_queue_size(config_.max_receives), &thread,
                    handle.subject());
}

bool Consumer::on_start() {
    std::shared_ptr<device::CompletionQueue> sink;
    if (!on_dpa()) {
        sink = queue();
    } else if (config_.completion != nullptr) {
        sink = live<ConsumerCompletion>(config_.completion).queue();
    } else {
        refuse_state(subject(), "a consumer on the DPA needs doca_comch_consumer_set_completion");
    }
    receives_ = device::ReceiveQueue::create(
        {.sink = sink,
         .subject = subject(),
         .size = on_dpa() ? config_.kernel_receives : std::max(1U, tasks.capacity())});
    queue_pair_ = std::make_shared<device::QueuePair>(
        device::QueuePair::Options{.sink = sink,
                                   .subject = subject(),
                                   .connection = member.id,
                                   .receives = receives_,
                                   .service = device::Service::dynamic});
    queue_pair_->open(member.exchange->producers_process());
    member.exchange->consumer_started(
        {member.id, config_.immediate_capacity, queue_pair_->key().remote_key()}, receives_);
    if (on_dpa() || member.exchange->is_message_queue()) return true;
    queue()->complete(notice(Event::announced));
    return false;
}

bool Consumer::on_notice(const device::Completion& /*notice*/) {
    if (state() != DOCA_CTX_STATE_STARTING) return false;
    become_running();
    return true;
}

void Consumer::on_stopping() {
    dpa_handle_.revoke();
    if (queue_pair_) std::exchange(queue_pair_, nullptr)->close();
    member.exchange->consumer_stopped(member.id);
    receives_->close(on_dpa() ? device::Flushed::dropped : device::Flushed::reported);
}

doca_dpa_dev_comch_consumer_t Consumer::dpa_handle() {
    require_running_on_dpa();
    return dpa_handle_.get(receives_.get());
}

}  // namespace softdpu::doca
