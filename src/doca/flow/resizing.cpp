#include "doca/flow/resizing.hpp"

#include <bit>

#include "diag/rules/net.hpp"
#include "doca/flow/flow.hpp"

namespace softdpu::doca {

bool Resizing::newly_congested() {
    const uint64_t percent = pipe_.settings.congestion_percent;
    return percent != 0 && 100 * pipe_.table->size >= percent * pipe_.table->capacity &&
           !std::exchange(congested_, true);
}

uint32_t Resizing::capacity_for(uint8_t percent) const {
    const std::lock_guard lock(flow_lock());
    if (under_way())
        refuse_state(pipe_.handle.subject(),
                     "the last resize has not ended; process each of the pipe's queues");
    const uint64_t needed = (100 * pipe_.table->size + percent - 1) / percent;
    if (needed <= pipe_.table->capacity) return pipe_.table->capacity;
    return static_cast<uint32_t>(in_range(std::bit_ceil(needed), 1, UINT32_MAX, "the new size"));
}

doca_error_t Resizing::begin(uint8_t percent, doca_flow_pipe_resize_nr_entries_changed_cb resized,
                             doca_flow_pipe_resize_entry_relocate_cb relocated) {
    if (!pipe_.settings.resizable)
        refuse_argument(fmt::format(
            "'{}' cannot be resized; see doca_flow_pipe_cfg_set_is_resizable", pipe_.table->name));
    const uint32_t capacity = capacity_for(in_range(percent, 1, 100, "the congestion level"));
    const doca_flow_pipe* name = pipe_.handle.get();
    const diag::Call call = diag::current_call;
    const doca_error_t answer =
        resized != nullptr ? resized(pipe_.settings.context, capacity) : DOCA_SUCCESS;
    diag::current_call = call;
    live<FlowPipe>(name);
    if (answer != DOCA_SUCCESS) return answer;

    const std::lock_guard lock(flow_lock());
    for (uint16_t queue = 0; queue < Flow::get().settings.queues; ++queue) {
        if (std::ranges::count(pipe_.settings.excluded_queues, queue) != 0) continue;
        unmoved_[queue];
        pipe_.port.queue(queue).relocates = true;
    }
    for (FlowEntry& entry : pipe_.entries) {
        if (!entry.removed && !entry.failed) unmoved_[entry.queue].push_back(entry.handle.get());
    }
    relocated_ = relocated;
    failed_ = false;
    congested_ &= capacity == pipe_.table->capacity;
    site_ = call.site;
    if (diag::checking()) Flow::get().survey_by((since_ = Clock::now()) + flow_patience);
    const net::TableChange change;
    pipe_.table->capacity = capacity;
    return DOCA_SUCCESS;
}

void Resizing::relocate(std::unique_lock<SpinLock>& lock, uint16_t queue) {
    const doca_flow_pipe* own = pipe_.handle.get();
    const FlowPipe* pipe = &pipe_;
    const auto callback = relocated_;
    for (const doca_flow_pipe_entry* name : std::exchange(unmoved_[queue], {})) {
        FlowEntry* entry = find<FlowEntry>(name);
        if (callback == nullptr || entry == nullptr || &entry->pipe != pipe || entry->removed)
            continue;
        void* const old = entry->context;
        void* context = old;
        lock.unlock();
        const doca_error_t answer = callback(pipe->settings.context, queue, old, &context);
        lock.lock();
        if (find<FlowPipe>(own) != pipe) return;
        failed_ |= answer != DOCA_SUCCESS;
        if (answer == DOCA_SUCCESS && find<FlowEntry>(name) == entry) entry->context = context;
    }
    if (unmoved_.erase(queue) == 0 || under_way()) return;
    since_ = never;
    unfinished_.wait_ended();
    const bool failed = failed_;
    lock.unlock();
    pipe->tell(DOCA_FLOW_PIPE_OP_RESIZED, failed);
    lock.lock();
}

Time Resizing::look(Time now) {
    if (since_ == never || !under_way()) return never;
    if (now < since_ + flow_patience) return since_ + flow_patience;
    since_ = never;
    unfinished_.report(
        {diag::flow_entry_unprocessed,
         fmt::format("the resize of '{}' has waited a second for queue {} to be processed",
                     pipe_.table->name, unmoved_.begin()->first),
         site_, pipe_.handle.subject(), std::nullopt,
         "call doca_flow_entries_process on every queue that the pipe does not exclude",
         "the resize never ends"});
    return never;
}

}  // namespace softdpu::doca
