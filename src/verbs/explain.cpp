// Why a queue pair's work has failed or waits, in libibverbs' words.
#include "device/memory/resolve.hpp"
#include "diag/rules/verbs.hpp"
#include "verbs/context.hpp"
#include "verbs/queue_pair.hpp"

namespace softdpu::verbs {
namespace {

using device::Status;
using device::mlx5::Syndrome;
using Fate = device::QueuePair::Fate;

const char* flag_for(uint32_t rights) {
    if ((rights & device::rdma_atomic) != 0) return "IBV_ACCESS_REMOTE_ATOMIC";
    if ((rights & device::rdma_write) != 0) return "IBV_ACCESS_REMOTE_WRITE";
    return (rights & device::rdma_read) != 0 ? "IBV_ACCESS_REMOTE_READ" : "IBV_ACCESS_LOCAL_WRITE";
}

// The table of a process on another machine looks empty.
std::optional<device::Region> region_of(fabric::Peer& owner, device::Key key) {
    fabric::Pin pin;
    const device::KeyEntry* entry = device::pin_key(pin, owner, key);
    if (entry == nullptr || entry->region.kind == device::Region::Kind::queue) return std::nullopt;
    return entry->region;
}

/// As it reads after "the lkey 0x1234".
std::string key_problem(const device::Fault& fault, fabric::Peer& owner) {
    const device::Segment& segment = fault.segment;
    const std::optional<device::Region> region = region_of(owner, segment.key);
    const std::string bytes = fmt::format("the {} bytes at {:#x}", segment.length, segment.address);
    if (fault.status == Status::gone) {
        if (region_of(owner, device::byte_swapped(segment.key)))
            return "is no key, but would be one in the other byte order";
        if (owner.is_self() && device::key_history(segment.key).subject.kind != nullptr)
            return "has been deregistered";
        return "is not a key there, or is one no longer";
    }
    if (fault.status == Status::other_domain) {
        return region && region->connection != 0
                   ? "is that of a window that was bound through another queue pair"
                   : "belongs to another protection domain than the queue pair";
    }
    if (region && region->range.length == 0) return "is that of a window that is not bound";
    if (fault.status == Status::out_of_range && !region) return "does not cover " + bytes;
    if (fault.status == Status::out_of_range)
        return fmt::format("covers {} bytes at {:#x}, and so not {}", region->range.length,
                           region->range.begin, bytes);
    if (fault.status == Status::inaccessible)
        return fmt::format("covers {}, but the program has unmapped or protected them", bytes);
    return fmt::format("lacks {}", flag_for(fault.rights));
}

/// As it reads after "the far end".
std::string silence_of(Status status, const device::Destination& far_end) {
    const device::QueueAddress address(far_end.queue_pair);
    if (status == Status::peer_lost)
        return fmt::format("was in process {}, which has ended", far_end.peer->pid());
    if (status == Status::peer_closed) {
        return fmt::format("is in ERR, has been destroyed, or is no {} queue pair on that port",
                           to_string(address.service()));
    }
    if (status == Status::peer_broken) return "is in ERR";
    if (status != Status::other_sender) return "has not reached RTR";
    if (address.service() == device::Service::datagram) return "has another Q_Key";
    return "is connected to another queue pair or port, or its rq_psn is not this end's sq_psn";
}

struct Cause {
    const diag::Rule& rule;
    Syndrome syndrome;
    std::string text;
    std::string_view fix{};
};

std::optional<Cause> far_cause(const device::Fault& fault, const device::Destination& far_end,
                               const std::string& name) {
    switch (fault.status) {
        case Status::connection_denies:
            return Cause{
                diag::verbs_key, Syndrome::remote_access,
                fmt::format(
                    "{} lacks {} in its qp_access_flags{}", name, flag_for(fault.rights),
                    fault.rights != device::rdma_write ? ", or has a max_dest_rd_atomic of 0" : ""),
                "allow the operation in the far end's ibv_modify_qp, and not only in its "
                "ibv_reg_mr"};
        case Status::misaligned:
            return Cause{diag::verbs_request_invalid, Syndrome::remote_invalid_request,
                         fmt::format("the remote address {:#x} is not aligned to 8 bytes",
                                     fault.segment.address)};
        case Status::receive_too_small:
            return Cause{diag::rdma_receive_too_small, Syndrome::remote_invalid_request,
                         fmt::format("the next receive of {} has room for only {} bytes", name,
                                     fault.receive_capacity),
                         "post receives with room for the longest message, and 40 bytes more for a "
                         "datagram"};
        case Status::receive_unusable:
            return Cause{
                diag::verbs_key, Syndrome::remote_operation,
                fmt::format("the next receive of {} has a key that does not open its memory",
                            name)};
        case Status::no_receive:
        case Status::retries_exhausted:
            return Cause{diag::rdma_no_receive, Syndrome::receive_retries_exceeded,
                         name + " has posted no receive"};
        case Status::not_ready:
        case Status::never_ready:
        case Status::other_sender:
            return Cause{diag::rdma_peer_not_connected, Syndrome::retries_exceeded,
                         fmt::format("{} {}", name, silence_of(fault.status, far_end)),
                         "give each end the other's GID, number and sq_psn, and bring both to RTR "
                         "before either sends"};
        case Status::peer_broken:
        case Status::peer_closed:
        case Status::peer_lost:
            return Cause{diag::peer_lost, Syndrome::retries_exceeded,
                         fmt::format("{} {}", name, silence_of(fault.status, far_end))};
        default: return std::nullopt;
    }
}

Cause cause_of(const device::Fault& fault, const device::WorkRequest& request,
               const device::Destination& far_end, const std::string& name) {
    if (auto cause = far_cause(fault, far_end, name)) return *cause;
    if (request.opcode == device::ReceiveOpcode::send_invalidate && fault.segment.length == 0) {
        return {diag::verbs_key, Syndrome::remote_access,
                fmt::format("{:#x} is not the key of a window of type 2 that {} has bound",
                            request.immediate, name)};
    }
    return {diag::verbs_key, fault.remote ? Syndrome::remote_access : Syndrome::local_protection,
            fmt::format("the {} {:#x} {}", fault.remote ? "rkey" : "lkey", fault.segment.key,
                        key_problem(fault, fault.remote ? *far_end.peer : fabric::self()))};
}

std::string request_text(const device::WorkRequest& request, device::Service service) {
    const uint64_t header = service == device::Service::datagram ? sizeof(ibv_grh) : 0;
    return fmt::format("{} of {} bytes",
                       to_string(std::bit_cast<SendCookie>(request.cookie).opcode),
                       request.length - header);
}

}  // namespace

diag::Finding QueuePair::explain(const device::Fault& fault, const device::WorkRequest& request,
                                 Fate fate) {
    const bool datagram = options_.service == device::Service::datagram;
    const device::Destination far_end =
        datagram ? device::Destination{known_owner(device::QueueAddress(request.operand)),
                                       request.operand}
                 : far_end_;
    const uint32_t far_number = device::QueueAddress(far_end.queue_pair).number();
    Cause cause = cause_of(fault, request, far_end,
                           fmt::format("the far end, queue pair {:#x},", far_number));
    if (far_number == 0 && cause.syndrome == Syndrome::retries_exceeded)
        cause.text = "the destination's GID is that of no port in this lab, or its number is 0";
    if (fate == Fate::failed) last_fault_ = cause.syndrome;

    const std::string what = request_text(request, options_.service);
    if (fate == Fate::dropped)
        return {diag::verbs_message_dropped,
                fmt::format("this {} was dropped: {}", what, cause.text), request.origin, subject};
    const diag::Subject region =
        fault.remote ? diag::Subject{} : device::key_history(fault.segment.key).subject;
    return {
        .rule = cause.rule,
        .message = fmt::format(
            "this {} {}: {}", what,
            fate == Fate::failed ? "failed" : "has waited a second, and keeps waiting", cause.text),
        .site = request.origin,
        .subject = region.kind != nullptr ? region : subject,
        .severity = fate == Fate::failed ? diag::Severity::error : diag::Severity::warning,
        .fix = cause.fix};
}

std::string QueuePair::local_key_problem(const device::Fault& fault) {
    return fmt::format("the lkey {:#x} {}", fault.segment.key, key_problem(fault, fabric::self()));
}

void QueuePair::explain_receive(const device::Completion& completion,
                                const ReceiveRing& ring) const {
    const diag::Site posted =
        shared_receives_ ? diag::Site{shared_receives_->last_post} : diag::Site{last_receive_};
    const auto report = [&](const diag::Rule& rule, const std::string& cause) {
        diag::report(
            {rule, "a receive failed: " + cause, posted != 0 ? posted : subject.created, subject});
    };
    if (completion.status == Status::peer_lost)
        return report(diag::verbs_message_dropped,
                      "its sender gave up in the middle of the message");
    uint64_t room = 0;
    for (const device::Segment& segment : ring.segments_at(completion.cookie)) {
        room += segment.length;
        if (completion.status == Status::receive_too_small) continue;
        device::Access access;
        Status status = resolve(access, fabric::self(),
                                shared_receives_ ? shared_receives_->domain() : pd_->domain(),
                                segment, device::local_write);
        if (access.pointer != nullptr &&
            !guarded::accessible({address_of(access.pointer), segment.length}, true))
            status = Status::inaccessible;
        if (status == Status::ok) continue;
        return report(diag::verbs_key, local_key_problem({status, segment, device::local_write}));
    }
    if (completion.status != Status::receive_too_small)
        return report(diag::verbs_key, "its memory was not registered when it was posted");
    report(
        diag::rdma_receive_too_small,
        fmt::format("it has room for {} bytes, and met a message of {}", room, completion.length));
}

// The peer's own finding has the details, and one in this process needs no echo.
void QueuePair::explain_peers_mistake(Status mistake) const {
    if (!far_end_.peer || far_end_.peer->is_self()) return;
    diag::report({mistake == Status::misaligned ? diag::verbs_request_invalid : diag::verbs_key,
                  fmt::format("the queue pair has entered ERR, and flushes its work, because a "
                              "request of process {} {}",
                              far_end_.peer->pid(),
                              mistake == Status::misaligned ? "was misaligned"
                                                            : "named memory that it may not use"),
                  subject.created, subject});
}

void QueuePair::describe(diag::StatusReport& report) {
    const auto lock = diag::lock_for_status(send_lock_);
    if (!lock) return report.line("it is busy");
    const ibv_qp_state state = state_;
    report.text("number", fmt::format("{:#x}", number));
    report.text("type", to_string(options_.service));
    report.text("state", to_string(state));
    if (far_end_.peer && options_.service != device::Service::datagram) {
        report.text("far end", fmt::format("{:#x} at {}", attributes_.dest_qp_num,
                                           address_text(std::to_array(attributes_.dest.dgid))));
    }
    if (own_receives_) report.count("receives posted", own_receives_->waiting());
    if (state < IBV_QPS_RTR)
        report.waits_for("ibv_modify_qp to RTR, before which it receives nothing");
    if (sends_.has_new() && state != IBV_QPS_RTS)
        report.waits_for("ibv_modify_qp to RTS, with requests posted", site_of_sends());

    if (const auto& wait = sends_.wait()) {
        report.waits_for(fmt::format("entry {} of the completion queue {:#x}, in a wait request",
                                     wait->index, wait->queue),
                         site_of_sends());
    }

    const auto held = engine_->held_up();
    if (!held) return;
    const auto cause =
        far_end_.peer ? far_cause({.status = held->second}, far_end_, "which") : std::nullopt;
    report.waits_for(fmt::format("the far end, {}to take its {}", cause ? cause->text + ", " : "",
                                 request_text(held->first, options_.service)),
                     held->first.origin);
}

}  // namespace softdpu::verbs
