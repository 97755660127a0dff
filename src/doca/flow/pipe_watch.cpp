#include "doca/flow/pipe_watch.hpp"

#include "diag/rules/net.hpp"
#include "doca/flow/flow.hpp"
#include "net/pipeline/steering.hpp"

namespace softdpu::doca {
namespace {

/// While a pipe is this small, each new entry has the next misses looked at.
constexpr size_t few_entries = 64;

}  // namespace

PipeWatch::PipeWatch(FlowPipe& pipe) : pipe_(pipe), flow_(Flow::get()) {}

void PipeWatch::reach() {
    for (std::vector<PipeWatch*> frontier{this}; !frontier.empty();) {
        PipeWatch& watch = *frontier.back();
        frontier.pop_back();
        if (std::exchange(watch.reached_, true)) continue;
        watch.unreached_.wait_ended();
        for (const net::Pipe* table : watch.pipe_.successors()) {
            if (FlowPipe* next = flow_.owner_of(table)) frontier.push_back(&next->watch);
        }
    }
}

diag::Finding PipeWatch::unreachable() const {
    return {diag::flow_pipe_unreachable,
            fmt::format("no path leads from a root pipe to '{}', which has {} entries",
                        pipe_.table->name, pipe_.table->size),
            pipe_.handle.subject().created, pipe_.handle.subject()};
}

void PipeWatch::judge_reach(bool may_change) {
    if (reached_ || pipe_.table->size == 0 || reach_verdict_ == Verdict::given) return;
    reach_verdict_ = may_change ? Verdict::put_off : Verdict::given;
    if (!may_change) unreached_.report(unreachable());
}

void PipeWatch::entry_added() {
    net::MissWatch& misses = pipe_.table->watch;
    if (!std::exchange(had_entry_, true)) {
        misses_.wait_ended();
        misses_reported_ = false;
    }
    if (pipe_.table->size <= few_entries && !misses.has_suspect()) misses.start_again();
}

void PipeWatch::entry_removed(const FlowEntry& entry) {
    if (!pipe_.table->watch.suspects(entry.rule)) return;
    entry.rule.counter.packets() != 0 ? misses_.wait_ended() : misses_.wait_failed();
    misses_reported_ = false;
    pipe_.table->watch.start_again();
}

void PipeWatch::operation(bool batched) {
    batch_since_ = batched ? Clock::now() : never;
    batch_site_ = diag::current_call.site;
    batched ? flow_.survey_by(batch_since_ + flow_patience) : batch_.wait_ended();
}

Time PipeWatch::look(Time now) {
    return std::min({look_at_misses(now), look_at_batch(now), look_at_successors(now),
                     pipe_.resizing.look(now), pipe_.tracker ? pipe_.tracker->look(now) : never});
}

void PipeWatch::last_look() {
    look_at_misses(end_of_life);
    look_at_batch(end_of_life);
    if (reached_ || reach_verdict_ != Verdict::put_off) return;
    diag::Finding finding = unreachable();
    finding.severity = diag::Severity::note;
    diag::report(finding);
}

// With operations waiting, the mistake is that they are not processed.
Time PipeWatch::look_at_batch(Time now) {
    if (batch_since_ == never) return never;
    if (now < batch_since_ + flow_patience) return batch_since_ + flow_patience;
    if (pipe_.waiting != 0) return now + flow_patience;
    batch_since_ = never;
    batch_.report(
        {diag::flow_batch_open,
         fmt::format("the last operation on '{}' has the flag WAIT_FOR_BATCH, and nothing "
                     "has ended the batch",
                     pipe_.table->name),
         batch_site_, pipe_.handle.subject()});
    return never;
}

// Programs destroy their pipes in any order, so this counts only if it lasts.
Time PipeWatch::look_at_successors(Time now) {
    if (!reached_ || dead_end_reported_) return never;
    Time next = never;
    for (const net::Pipe* table : pipe_.successors()) {
        const Time since = flow_.owner_of(table) == nullptr ? table->watch.seen().since : never;
        if (since == never) continue;
        next = std::min(next, since + flow_patience);
        if (now < next) continue;
        dead_end_reported_ = true;
        diag::report({diag::flow_forward_invalid,
                      fmt::format("'{}' forwards frames to '{}', which has been destroyed",
                                  pipe_.table->name, table->name),
                      pipe_.handle.subject().created, pipe_.handle.subject(), std::nullopt,
                      "remove what forwards to a pipe before destroying it",
                      "we believe that the frames are lost"});
        return never;
    }
    return next;
}

Time PipeWatch::look_at_misses(Time now) {
    net::Pipe& table = *pipe_.table;
    const net::MissWatch::Seen seen = table.watch.seen();
    if (seen.since == never) return never;
    if (now < seen.since + flow_patience) return seen.since + flow_patience;
    const net::Entry* suspect = seen.suspect.entry;
    if (suspect == nullptr) {
        if (!had_entry_ && !std::exchange(misses_reported_, true)) report_empty();
        return never;
    }
    if (suspect->counter.packets() != 0) {
        misses_.wait_ended();
        misses_reported_ = false;
        table.watch.start_again();
        return never;
    }
    if (seen.convincing(table.size) && !std::exchange(misses_reported_, true)) {
        misses_.report(
            {diag::flow_byte_order,
             fmt::format("entry {} of '{}' has never been hit, but frames that miss would "
                         "hit it if {} were in the other byte order",
                         suspect->serial, table.name, seen.suspect.field),
             seen.suspect.in_pipe ? pipe_.handle.subject().created : suspect->origin,
             pipe_.handle.subject()});
    }
    return now + flow_patience;  // A hit would clear the entry, and hits tell nobody.
}

// A pipe whose miss leads on may learn from its misses, or be there only to pass them on. One whose
// entries give values may be a list that is empty so far, so that is only worth a note.
void PipeWatch::report_empty() {
    using To = net::Forward::To;
    const net::Pipe& table = *pipe_.table;
    const std::optional<net::Forward>& hit = pipe_.fixed_forward();
    if (table.miss.to == To::pipe || table.miss.to == To::queues || (hit && hit->to == To::drop))
        return;
    const bool is_list = pipe_.settings.type != DOCA_FLOW_PIPE_BASIC || pipe_.has_key();
    const bool ingress_root = pipe_.settings.root && !table.egress;
    if (is_list && (!ingress_root || net::passes_misses_on(*pipe_.port.wire))) return;
    misses_.report({diag::flow_pipe_empty,
                    fmt::format("frames reach '{}', which has never had an entry", table.name),
                    pipe_.handle.subject().created, pipe_.handle.subject(),
                    is_list ? std::optional(diag::Severity::note) : std::nullopt});
}

}  // namespace softdpu::doca
