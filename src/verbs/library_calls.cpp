#include "verbs/library_calls.hpp"

#include "verbs/call_site.hpp"
#include "verbs/context.hpp"
#include "verbs/queue_pair.hpp"

namespace softdpu::verbs {
namespace {

/// libmlx5 has the same ones in each context.
constinit ibv_context_ops library{};
constinit thread_local PollPacer pacer;

#define CALLERS_SITE programs_call(address_of(__builtin_return_address(0)))

/// Null in a forked child, and if the program has overwritten the handle.
template <class Ours, class Theirs>
Ours* ours_for(const Theirs* object) {
    Object* found = Object::find(object->handle);
    return found != nullptr && found->user_handle == address_of(object) && found->is(Ours::kind)
               ? static_cast<Ours*>(found)
               : nullptr;
}

// A failure of ours must not unwind through the program's C.
template <class Work>
void attend(const Work& work) noexcept {
    try {
        work();
    } catch (const std::exception& error) {
        diag::report({diag::system_failure, error.what()});
    }
}

int post_send(ibv_qp* qp, ibv_send_wr* request, ibv_send_wr** bad) {
    auto* pair = ours_for<QueuePair>(qp);
    if (pair != nullptr) pair->will_send(CALLERS_SITE);
    const int error = library.post_send(qp, request, bad);
    if (pair != nullptr) attend([&] { pair->take_sends(); });
    return error;
}

int bind_mw(ibv_qp* qp, ibv_mw* window, ibv_mw_bind* request) {
    auto* pair = ours_for<QueuePair>(qp);
    if (pair != nullptr) pair->will_send(CALLERS_SITE);
    const int error = library.bind_mw(qp, window, request);
    if (pair != nullptr) attend([&] { pair->take_sends(); });
    return error;
}

int post_recv(ibv_qp* qp, ibv_recv_wr* request, ibv_recv_wr** bad) {
    const diag::Site site = CALLERS_SITE;
    const int error = library.post_recv(qp, request, bad);
    if (auto* pair = ours_for<QueuePair>(qp)) attend([&] { pair->take_receives(site); });
    return error;
}

int post_srq_recv(ibv_srq* srq, ibv_recv_wr* request, ibv_recv_wr** bad) {
    const diag::Site site = CALLERS_SITE;
    const int error = library.post_srq_recv(srq, request, bad);
    if (auto* queue = ours_for<SharedReceiveQueue>(srq)) attend([&] { queue->posted(site); });
    return error;
}

void end_poll(const CompletionQueue& queue, bool found) {
    if (!found) return pacer.found_nothing();
    queue.acquire();
    pacer.found_work();
}

int poll_cq(ibv_cq* cq, int most, ibv_wc* completions) {
    auto* queue = ours_for<CompletionQueue>(cq);
    if (queue != nullptr) attend([&] { queue->poll(); });
    const int count = library.poll_cq(cq, most, completions);
    if (queue != nullptr) end_poll(*queue, count != 0);
    return count;
}

int req_notify_cq(ibv_cq* cq, int only_solicited) {
    const int error = library.req_notify_cq(cq, only_solicited);
    if (auto* queue = ours_for<CompletionQueue>(cq)) attend([&] { queue->notice_arming(); });
    return error;
}

int start_poll(ibv_cq_ex* cq, ibv_poll_cq_attr* attributes) {
    auto* queue = ours_for<CompletionQueue>(cq);
    if (queue == nullptr) return EINVAL;
    attend([&] { queue->poll(); });
    const int error = queue->start_poll(cq, attributes);
    end_poll(*queue, error == 0);
    return error;
}

int wr_complete(ibv_qp_ex* qp) {
    auto* pair = ours_for<QueuePair>(&qp->qp_base);
    if (pair == nullptr) return EINVAL;
    const int error = pair->wr_complete(qp);
    attend([&] { pair->take_sends(); });
    return error;
}

void wr_abort(ibv_qp_ex* qp) {
    auto* pair = ours_for<QueuePair>(&qp->qp_base);
    if (pair == nullptr) return;
    pair->wr_abort(qp);
    attend([&] { pair->take_sends(); });
}

// libmlx5 sets wr_complete anew at a change of state. wr_start returns with the ring locked.
void wr_start(ibv_qp_ex* qp) {
    auto* pair = ours_for<QueuePair>(&qp->qp_base);
    if (pair == nullptr) return;
    pair->wr_start(qp);
    pair->will_send(CALLERS_SITE);
    if (qp->wr_complete != wr_complete)
        pair->wr_complete = std::exchange(qp->wr_complete, wr_complete);
}

template <class Function>
void wrap(Function*& slot, Function*& original, Function* ours) {
    if (slot == nullptr || slot == ours) return;
    if (original != slot) original = slot;
    slot = ours;
}

const ibv_context* context_of(const ibv_cq_ex& cq) {
    return cq.context;
}

const ibv_context* context_of(const ibv_qp_ex& qp) {
    return qp.qp_base.context;
}

/// The library's object, unless the command came from something else.
template <class Theirs>
Theirs* library_object(const Object& object) {
    auto* theirs = pointer_to<Theirs>(object.user_handle);
    int descriptor = -1;
    const bool readable =
        object.user_handle % alignof(Theirs) == 0 &&
        guarded::accessible({object.user_handle, sizeof *theirs}, true) &&
        guarded::move(&descriptor,
                      pointer_to(address_of(context_of(*theirs)) + offsetof(ibv_context, cmd_fd)),
                      sizeof descriptor);
    return readable && descriptor == object.context.descriptor() ? theirs : nullptr;
}

}  // namespace

void wrap_calls(CompletionQueue& queue) {
    auto* cq = library_object<ibv_cq_ex>(queue);
    if (cq == nullptr) return;
    ibv_context_ops& table = cq->context->ops;
    wrap(table.post_send, library.post_send, post_send);
    wrap(table.bind_mw, library.bind_mw, bind_mw);
    wrap(table.post_recv, library.post_recv, post_recv);
    wrap(table.post_srq_recv, library.post_srq_recv, post_srq_recv);
    wrap(table.poll_cq, library.poll_cq, poll_cq);
    wrap(table.req_notify_cq, library.req_notify_cq, req_notify_cq);
    wrap(cq->start_poll, queue.start_poll, start_poll);
}

void wrap_calls(QueuePair& pair) {
    auto* qp = library_object<ibv_qp_ex>(pair);
    if (qp == nullptr) return;
    wrap(qp->wr_start, pair.wr_start, wr_start);
    wrap(qp->wr_abort, pair.wr_abort, wr_abort);
}

}  // namespace softdpu::verbs
