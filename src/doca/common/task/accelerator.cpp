#include "doca/common/task/accelerator.hpp"

#include "device/units/operand.hpp"

namespace softdpu::doca {

bool model_has(Engine engine) {
    switch (lab::settings().topology.model) {
        case lab::Model::bluefield2:
            return engine == Engine::sha || engine == Engine::deflate || engine == Engine::inflate;
        case lab::Model::bluefield3: return engine != Engine::sha && engine != Engine::deflate;
        case lab::Model::any: break;
    }
    return true;
}

void Accelerator::require_engine(Engine engine) const {
    if (model_has(engine)) return;
    refuse_limit(
        subject(),
        "the configured model of card has no hardware for this; ask the capability query first",
        DOCA_ERROR_NOT_SUPPORTED);
}

std::function<device::Status(const device::WorkView&)> Accelerator::accelerator() {
    return [](const device::WorkView& work) {
        return static_cast<Computation*>(pointer_to<CompletionTarget>(work.request.cookie))
            ->execute(work);
    };
}

doca_error_t Computation::post(const Submission& submission) {
    const auto& accelerator = static_cast<Accelerator&>(context());
    const RequestBuilder::Use use{lab::limits().buf_list_length};
    RequestBuilder builder(*this, submission, accelerator.device, device::Op::compute);
    builder.request.length = builder.add_sources(buffers().source, use);
    if (builder.request.length == 0) {
        builder.refuse(diag::buf_empty_source, "the source of this task has no data",
                       live<Buf>(buffers().source).handle.subject());
    }
    const Plan planned = plan(builder);
    destination_ = buffers().destination;
    secret_ = planned.secret;
    if (planned.exact) {
        builder.add_destinations(destination_, use, planned.room);
    } else {
        builder.add_tails(destination_, use, planned.room);
    }
    return builder.post_to(accelerator.work_queue());
}

device::Status Computation::execute(const device::WorkView& work) {
    try {
        const device::Operands operands(work, secret_);
        produced_ = compute(operands.input(), operands.output());
        operands.commit(produced_);
        return device::Status::ok;
    } catch (const diag::Failure& failure) {
        diag::report({failure.rule(), failure.what(), work.request.origin, failure.subject()});
    } catch (const std::bad_alloc&) {
        diag::report({diag::limit_exceeded, "there is no memory to run this task in",
                      work.request.origin, as_task.subject()});
    }
    return device::Status::refused;
}

void Computation::finish(const device::Completion& /*completion*/) {
    append_result(destination_, produced_);
    succeeded();
}

void Computation::fail_input(const std::string& why) const {
    throw diag::Failure(diag::accelerator_input, why, as_task.subject());
}

void Computation::fail_room(uint64_t room) const {
    throw diag::Failure(
        diag::buf_destination_full,
        fmt::format("the result is longer than the {} bytes that the destination has room for",
                    room),
        as_task.subject());
}

}  // namespace softdpu::doca
