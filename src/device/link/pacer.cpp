#include "device/link/pacer.hpp"

#include "fabric/local/peers.hpp"

namespace softdpu::device::link {
namespace {

/// Even a request with no payload takes a frame.
constexpr uint64_t least_request_bytes = 64;

}  // namespace

std::unique_ptr<Member> Member::join() {
    std::unique_ptr<LinkFile> file = LinkFile::find(fabric::join_lab().path());
    if (!file || !file->is_kept()) return nullptr;
    for (uint32_t number = 0; number < SharedLink::max_members; ++number) {
        if (file->try_lock(LinkFile::member(number)))
            return std::make_unique<Member>(std::move(file), number);
    }
    return nullptr;
}

Member::Member(std::unique_ptr<LinkFile> file, uint32_t number)
    : file_(std::move(file)), number_(number) {
    for (SharedFlow& flow : link().flows) {
        if (flow.owner == number + 1) flow.closed = 1;  // A dead process's.
    }
    link().announce_change();
}

SharedFlow* Member::open_flow(const Ends& ends) const {
    for (SharedFlow& flow : link().flows) {
        uint32_t nobody = 0;
        if (flow.owner != 0 || !flow.owner.compare_exchange_strong(nobody, number_ + 1)) continue;
        flow.ends = ends;
        flow.posted = flow.carried = 0;
        flow.refilling = flow.give_ups = flow.number = 0;
        flow.boundary = SharedFlow::no_boundary;
        flow.rate = first_rate;
        flow.closed = 0;
        flow.ready = 1;
        link().announce_change();
        return &flow;
    }
    return nullptr;
}

std::shared_ptr<Pacer> Pacer::open(const Member& member, const Ends& ends) {
    SharedFlow* flow = member.open_flow(ends);
    return flow != nullptr ? std::make_shared<Pacer>(member, ends, *flow) : nullptr;
}

Pacer::Pacer(const Member& member, const Ends& ends, SharedFlow& flow)
    : member_(member), ends_(ends), flows_{&flow, nullptr} {
    ends_.reversed = 1;
}

Pacer::~Pacer() {
    for (SharedFlow* flow : flows_) {
        if (flow != nullptr) flow->closed = 1;
    }
    member_.link().announce_change();
}

void Pacer::post(uint64_t bytes, bool fetches) {
    if (fetches && flows_[1] == nullptr) flows_[1] = member_.open_flow(ends_);
    SharedFlow* flow = fetches && flows_[1] != nullptr ? flows_[1] : flows_[0];
    const uint64_t end = flow->posted + std::max(bytes, least_request_bytes);
    requests_.push({flow, end});
    if (requests_.size() == 1) flow->boundary = end;
    flow->posted = end;
    publish();
    if (requests_.size() == window_) member_.link().runner.ring();
}

bool Pacer::oldest_is_carried() {
    return !requests_.empty() && requests_.front().flow->carried >= requests_.front().end;
}

size_t Pacer::take_carried() {
    size_t count = 0;
    for (; oldest_is_carried(); ++count) requests_.pop();
    return count;
}

bool Pacer::executed() {
    publish();
    // Requests execute in order, so only the oldest one's flow has anything to wait for.
    for (SharedFlow* flow : flows_) {
        if (flow == nullptr) continue;
        const bool leads = !requests_.empty() && requests_.front().flow == flow;
        flow->boundary = leads ? requests_.front().end : SharedFlow::no_boundary;
    }
    member_.link().runner.ring();
    return oldest_is_carried();
}

void Pacer::publish() {
    const uint32_t give_ups =
        flows_[0]->give_ups + (flows_[1] != nullptr ? flows_[1]->give_ups.load() : 0);
    if (std::exchange(give_ups_, give_ups) != give_ups) window_ = 0;
    window_ = std::max(window_, requests_.size());
    for (SharedFlow* flow : flows_) {
        if (flow != nullptr) flow->refilling = requests_.size() < window_ ? 1 : 0;
    }
}

}  // namespace softdpu::device::link
