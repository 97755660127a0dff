// A tracker's queues, and everything that calls the program back: completions, aging and walks.
#include "diag/rules/net.hpp"
#include "doca/flow/ct/tracker.hpp"
#include "doca/flow/flow.hpp"

namespace softdpu::doca {

void Tracker::push(Connection& connection, uint16_t queue, doca_flow_entry_op op, bool failed) {
    Queue& own = queue_at(queue);
    if (own.waiting.size() == settings.queue_depth) {
        diag::report(
            {.rule = diag::flow_queue_full,
             .message = fmt::format(
                 "{} operations wait on CT queue {} of port {}, which is all that it holds",
                 own.waiting.size(), queue, pipe_.port.id()),
             .subject = pipe_.handle.subject(),
             .severity =
                 op == DOCA_FLOW_ENTRY_OP_DEL ? diag::Severity::note : diag::Severity::warning,
             .fix = "make room with doca_flow_ct_entries_process before the queue fills",
             .hardware = "we believe that the call fails"});
    }
    own.waiting.push_back({connection.id, op, failed});
    ++connection.uses;
    ++connection.waiting;
    if (!diag::checking() || op != DOCA_FLOW_ENTRY_OP_ADD || own.neglected_since != never) return;
    own.first_site = diag::current_call.site;
    Flow::get().survey_by((own.neglected_since = Clock::now()) + flow_patience);
}

Time Tracker::look(Time now) {
    Time next = never;
    for (Queue& queue : queues_) {
        if (queue.neglected_since == never) continue;
        if (now < queue.neglected_since + flow_patience) {
            next = std::min(next, queue.neglected_since + flow_patience);
            continue;
        }
        queue.neglected_since = never;
        if (queue.waiting.empty()) continue;
        queue.neglect.report(
            {diag::flow_entry_unprocessed,
             fmt::format("{} operations have waited a second on CT queue {} of port {}",
                         queue.waiting.size(), settings.first_queue + (&queue - queues_.data()),
                         pipe_.port.id()),
             queue.first_site, pipe_.handle.subject(), std::nullopt,
             "call doca_flow_ct_entries_process on the same port and queue"});
    }
    return next;
}

template <class Callback>
bool Tracker::call_back(Lock& lock, Connection& connection, Callback callback) {
    const FlowPipe* pipe = &pipe_;
    doca_flow_pipe* pipe_name = pipe_.handle.get();
    ++connection.uses;
    lock.unlock();
    callback(pipe_name, connection.name());
    lock.lock();
    if (find<FlowPipe>(pipe_name) != pipe) return false;
    if (--connection.uses == 0 && connection.finished) discard(connection);
    return true;
}

bool Tracker::complete(Lock& lock, Connection& connection, uint16_t queue, doca_flow_entry_op op,
                       bool failed) {
    const doca_flow_entry_process_cb on_entry = Flow::get().settings.on_entry;
    connection.adding = connection.adding && op != DOCA_FLOW_ENTRY_OP_ADD;
    connection.finished = op == DOCA_FLOW_ENTRY_OP_DEL;
    connection.last_failed = failed;
    const bool finalizes =
        connection.finished && (connection.flags & DOCA_FLOW_CT_ENTRY_FLAGS_ENTRY_FINALIZE) != 0;
    const doca_flow_ct_entry_finalize_cb on_finalize = finalizes ? settings.on_finalize : nullptr;
    void* context = connection.context;
    return call_back(lock, connection, [=](doca_flow_pipe* pipe, doca_flow_pipe_entry* name) {
        if (on_entry != nullptr)
            on_entry(name, queue,
                     failed ? DOCA_FLOW_ENTRY_STATUS_ERROR : DOCA_FLOW_ENTRY_STATUS_SUCCESS, op,
                     context);
        if (on_finalize != nullptr && find<FlowPipe>(pipe) != nullptr)
            on_finalize(pipe, name, queue, context);
    });
}

uint32_t Tracker::process(uint16_t queue, uint32_t least_room, uint32_t most) {
    settings.check_queue(queue);
    const uint32_t depth = settings.queue_depth;
    check_range(least_room, 0, depth, "the room that is asked for");
    Queue& own = queue_at(queue);
    const auto room = [&] {
        return depth - static_cast<uint32_t>(std::min<size_t>(own.waiting.size(), depth));
    };
    Lock lock(flow_lock());
    own.neglected_since = never;
    own.neglect.wait_ended();
    for (uint32_t count = 0;
         !own.waiting.empty() && (most == 0 || count < most || room() < least_room);) {
        const Operation operation = own.waiting.front();
        own.waiting.pop_front();
        Connection& connection = *connections_[operation.id];
        --connection.uses;
        --connection.waiting;
        // A removal on another queue has overtaken it, and its context is probably gone.
        if (connection.finished) {
            if (connection.uses == 0) discard(connection);
            continue;
        }
        ++count;
        if (!complete(lock, connection, queue, operation.op, operation.failed)) return depth;
    }
    return visit(lock, queue, most) && report_counts(lock, queue) ? room() : depth;
}

void Tracker::iterate(doca_flow_ct_iterate_cb callback, void* context) {
    if (callback == nullptr) refuse_argument("the callback is null");
    if ((settings.flags & DOCA_FLOW_CT_FLAG_ITERATOR) == 0)
        refuse_state(pipe_.handle.subject(),
                     "connection tracking was initialised without DOCA_FLOW_CT_FLAG_ITERATOR");
    const std::lock_guard lock(flow_lock());
    visitor_ = callback;
    visitor_context_ = context;
    for (Queue& queue : queues_) queue.next_to_visit = 0;
}

bool Tracker::visit(Lock& lock, uint16_t queue, uint32_t most) {
    uint32_t& next = queue_at(queue).next_to_visit;
    for (uint32_t count = 0; next < connections_.size();) {
        if (count == (most != 0 ? most : settings.queue_depth)) return true;
        std::optional<Connection>& connection = connections_[next++];
        if (!connection || connection->stage != Stage::added || connection->queue != queue)
            continue;
        ++count;
        if (!call_back(lock, *connection,
                       [queue, visitor = visitor_, context = visitor_context_](
                           auto* pipe, auto* name) { visitor(queue, pipe, name, context); }))
            return false;
    }
    next = UINT32_MAX;
    return true;
}

bool Tracker::report_counts(Lock& lock, uint16_t queue) {
    const doca_flow_ct_stats_update_cb callback = settings.on_counts;
    for (auto at = reported_packets_.begin();
         callback != nullptr && at != reported_packets_.end();) {
        const uint32_t id = at->first;
        Connection& connection = *connections_[id];
        const std::array<neutral::Counts, 2> counts = counts_of(connection);
        const uint64_t packets = counts[0].packets + counts[1].packets;
        if (connection.queue == queue && std::exchange(at->second, packets) != packets) {
            const auto tell = [&, data = private_data_of(id)](auto* pipe, auto* /*name*/) {
                std::array results{encode_counts(counts[0]), encode_counts(counts[1])};
                callback(pipe, data, results.data(), &results[1]);
            };
            if (!call_back(lock, connection, tell)) return false;
        }
        at = reported_packets_.upper_bound(id);
    }
    return true;
}

int Tracker::report_aged(uint16_t queue, AgingQuota& quota, uint64_t most) {
    if ((settings.flags & DOCA_FLOW_CT_FLAG_NO_AGING) != 0) return -1;
    const int64_t now = table_->ticks_at(quota.start);
    Lock lock(flow_lock());
    uint32_t& next = queue_at(queue).next_to_age;
    if (next >= connections_.size()) next = 0;
    int reported = 0;
    while (next < connections_.size()) {
        std::optional<Connection>& connection = connections_[next++];
        if (connection && connection->timeout_s != 0 && connection->stage == Stage::added &&
            connection->queue == queue && connection->waiting == 0) {
            const net::ConnectionTable::Ticks quiet(
                now - std::max(last_hit_of(*connection), connection->updated));
            const bool idle = quiet > std::chrono::seconds(connection->timeout_s);
            const bool news = idle && !connection->aged;
            connection->aged = idle;
            reported += news ? 1 : 0;
            if (news && (!complete(lock, *connection, queue, DOCA_FLOW_ENTRY_OP_AGED, false) ||
                         static_cast<uint64_t>(reported) == most))
                return reported;
        }
        if (quota.spent(reported)) break;
    }
    return reported == 0 && next >= connections_.size() ? -1 : reported;
}

}  // namespace softdpu::doca
