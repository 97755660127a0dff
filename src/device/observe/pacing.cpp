// What a queue pair does while the lab has a modelled link: each request is due once the link has
// carried its bytes.
#include <fmt/format.h>
#include <unistd.h>

#include <bit>

#include "base/fork.hpp"
#include "device/link/keeper.hpp"
#include "device/link/pacer.hpp"
#include "device/queue/queue_pair.hpp"
#include "fabric/local/peers.hpp"
#include "lab/settings.hpp"

namespace softdpu::device {
namespace {

/// Knows the process's RDMA connections, since a link may appear at any time. While there is one,
/// its thread executes their requests as they are carried.
class LinkWatch final : public fabric::DeviceJob {
public:
    /// Returns this process's place in the link, if there is one now.
    const link::Member* add(std::weak_ptr<QueuePair> queue) {
        const std::lock_guard lock(mutex_);
        if (!observing_) {
            if (lab::settings().topology.link) link::keep_for_configuration();
            observe_closures();
            observing_ = true;
        }
        if (queues_.size() == queues_.capacity())
            std::erase_if(queues_, [](const auto& entry) { return entry.expired(); });
        queues_.push_back(std::move(queue));
        return look();
    }

    std::vector<std::shared_ptr<QueuePair>> queues() {
        std::vector<std::shared_ptr<QueuePair>> live;
        if (const auto lock = lock_if_possible(mutex_); lock && member_) {
            for (const auto& entry : queues_) live.push_back(entry.lock());
        }
        std::erase(live, nullptr);
        return live;
    }

private:
    Time run(Time /*now*/) override { return dismissed; }
    void on_closure() override {
        const std::lock_guard lock(mutex_);
        look();
    }

    const link::Member* look() {
        if (!member_) {
            std::unique_ptr<link::Member> member = link::Member::join();
            if (!member) return nullptr;
            start_thread("softdpu-pacer", [this, &joined = *member] { follow(joined); });
            member_ = std::move(member);
        }
        if (!member_->link_exists()) return nullptr;
        appeared_ = true;
        member_->bell().ring();
        return member_.get();
    }

    [[noreturn]] void follow(const link::Member& member) {
        constexpr Duration between_looks = 20ms;
        { const std::lock_guard until_member_is_set(mutex_); }
        bool exists = true;
        for (Time next_look{};;) {
            const uint32_t rings = member.bell().rings();
            if (appeared_.exchange(false) || Clock::now() >= next_look) {
                exists = member.link_exists();
                next_look = Clock::now() + between_looks;
            }
            try {
                for (const auto& queue : queues()) queue->follow_link(exists ? &member : nullptr);
            } catch (const std::exception& error) {
                diag::report({diag::system_failure, error.what(), 0});
            }
            member.bell().wait(rings, exists ? between_looks : forever);
        }
    }

    std::mutex mutex_;
    bool observing_ = false;
    std::vector<std::weak_ptr<QueuePair>> queues_;
    std::unique_ptr<link::Member> member_;
    std::atomic<bool> appeared_{false};
};

struct LinkWatchHolder {
    std::shared_ptr<LinkWatch> watch = std::make_shared<LinkWatch>();
};
PerProcess<LinkWatchHolder> link_watch;

link::PortId port_id(unsigned node, lab::Side side, size_t function) {
    const auto& functions = lab::settings().topology.functions(side);
    if (function >= functions.size()) return link::Ends::unknown;
    return node * link::ports_per_card + functions[function].port;
}

link::PortId port_id(QueueAddress address) {
    const unsigned function = address.port() >> 8;  // The reverse of QueueAddress::port_of.
    return port_id(address.node(),
                   function >= lab::max_functions ? lab::Side::dpu : lab::Side::host,
                   function % lab::max_functions);
}

}  // namespace

void QueuePair::offer_to_link() {
    if (options_.fault_kind != diag::FaultKind::rdma || !destination().peer) return;
    try {
        const auto self = std::static_pointer_cast<QueuePair>(shared_from_this());
        if (const link::Member* member = link_watch.get().watch->add(self)) join_link(*member);
    } catch (const std::exception& error) {
        diag::report({diag::system_failure,
                      fmt::format("{}; no modelled link will govern this connection", error.what()),
                      diag::current_call.site, options_.subject, diag::Severity::warning});
    }
}

void QueuePair::join_link(const link::Member& member) {
    const lab::Settings& settings = lab::settings();
    const Destination& far_end = destination();
    // Each end must know the other by the name that this one gives itself.
    const bool by_address = QueueAddress::is_one(far_end.queue_pair);
    const QueueAddress address(entry_.address);
    const link::Ends ends{
        .process = fabric::self().id(),
        .far_process = far_end.peer->id(),
        .queue = by_address ? static_cast<Key>(address.word()) : number_,
        .far_queue = static_cast<Key>(far_end.queue_pair),
        .queue_number = address.word() != 0 ? address.number() : key_index(number_),
        .pid = getpid(),
        .port = port_id(settings.node, settings.side, std::countr_zero(entry_.region.domains)),
        // A verbs queue pair that only receives has no flow of its own to tell its port.
        .far_port = by_address ? port_id(QueueAddress(far_end.queue_pair)) : link::Ends::unknown,
        .negotiated = negotiated_};
    pacer_ = link::Pacer::open(member, ends);
    paced_ = pacer_ != nullptr;
    if (pacer_ || std::exchange(link_was_full_, true)) return;
    diag::report({diag::limit_exceeded,
                  fmt::format("the modelled link holds {} flows, so it does not govern this one",
                              link::SharedLink::max_flows),
                  options_.subject.created, options_.subject, diag::Severity::warning});
}

Time QueuePair::post_to_link(const WorkRequest& request) {
    pacer_->post(request.verdict == Status::ok ? request.length : 0, request.op == Op::read);
    return once_carried;
}

void QueuePair::follow_link(const link::Member* member) {
    const std::lock_guard lock(lock_);
    if (member == nullptr || broken_) return leave_link();
    if (!pacer_ && !link_was_full_) join_link(*member);
    for (size_t count = 0; pacer_ && (count = pacer_->take_carried()) != 0;) {
        release_carried(count);
        if (!pacer_->executed()) return;
    }
}

void QueuePair::release_carried(size_t count) {
    for (size_t i = 0; i < sends_.waiting() && count != 0; ++i) {
        if (sends_[i].due != once_carried) continue;
        sends_[i].due = {};
        --count;
    }
    execute_queued(false);
}

void QueuePair::leave_link() {
    if (!pacer_) return;
    paced_ = false;
    pacer_.reset();
    release_carried(SIZE_MAX);
}

void QueuePair::leave_link_at_exit() {
    const LinkWatchHolder* holder = link_watch.find();
    if (holder == nullptr) return;
    for (const auto& queue : holder->watch->queues()) {
        if (const auto lock = lock_if_possible(queue->lock_)) queue->leave_link();
    }
}

}  // namespace softdpu::device
