#include "verbs/receive_ring.hpp"

#include "diag/rules/verbs.hpp"
#include "verbs/queue_pair.hpp"

namespace softdpu::verbs {
namespace {

using device::mlx5::segment_bytes;

// How many receives the engine holds at a time. More would cost each idle queue pair memory, and a
// sender that finds none asks for more before it gives up.
constexpr uint32_t own_window = 32;
constexpr uint32_t shared_window = 256;

const ReceiveRing::Layout& checked_layout(const ReceiveRing::Layout& layout) {
    if (layout.entries == 0) return layout;
    check_range(layout.entries, 1, limit::queue_entries, "the number of receives");
    check_range(layout.entry_bytes, segment_bytes, limit::receive_bytes, "the size of a receive");
    if (!std::has_single_bit(layout.entries))
        refuse_argument("the number of receives must be a power of two");
    return layout;
}

}  // namespace

uint32_t ReceiveRing::Layout::segments() const {
    return entries == 0 ? 0 : entry_bytes / segment_bytes - (linked ? 1 : 0);
}

ReceiveRing::ReceiveRing(const Layout& layout, device::ReceiveQueue::Options options)
    : layout_(checked_layout(layout)),
      ring_({layout.address, layout.bytes()}, segment_bytes, "the receive ring"),
      record_({layout.record, 4}, 4, "the doorbell record"),
      subject_(options.subject) {
    options.size = std::clamp(layout.entries, 1U, layout.linked ? shared_window : own_window);
    options.max_segments = layout.segments();
    options.supply = std::bind_front(&ReceiveRing::take, this);
    queue_ = device::ReceiveQueue::create(std::move(options));
}

ReceiveRing::~ReceiveRing() {
    queue_->close(device::Flushed::dropped);
}

uint32_t ReceiveRing::waiting() const {
    const uint16_t completed = completed_;
    return static_cast<uint16_t>(record_.word(0, completed) - completed);
}

size_t ReceiveRing::read(uint64_t index, std::span<device::Segment> segments,
                         uint16_t& link) const {
    alignas(8) std::array<std::byte, limit::receive_bytes> bytes;
    const uint64_t offset = (index & (layout_.entries - 1)) * layout_.entry_bytes;
    if (!ring_.read(offset, bytes.data(), layout_.entry_bytes)) return 0;
    link = device::load_big<uint16_t>(&bytes[2]);
    return device::mlx5::decode_receive(
        std::span(bytes).first(layout_.entry_bytes).subspan(layout_.linked ? segment_bytes : 0),
        segments);
}

std::optional<size_t> ReceiveRing::take(device::ReceiveQueue::Receive& receive,
                                        std::span<device::Segment> segments) {
    if (layout_.entries == 0) return std::nullopt;
    const auto untaken = static_cast<uint16_t>(record_.word(0, taken_) - taken_);
    if (untaken == 0) return std::nullopt;
    if (untaken > layout_.entries) {
        if (!std::exchange(overrun_, true)) {
            diag::report(
                {diag::verbs_queue_overrun,
                 fmt::format("the doorbell record counts {} new receives, but the ring holds {}",
                             untaken, layout_.entries),
                 subject_.created, subject_});
        }
        return std::nullopt;
    }
    receive.cookie = layout_.linked ? next_ : taken_;
    ++taken_;
    return read(receive.cookie, segments, next_);
}

std::vector<device::Segment> ReceiveRing::segments_at(uint64_t index) const {
    std::vector<device::Segment> segments(layout_.segments());
    uint16_t link = 0;
    segments.resize(read(index, segments, link));
    return segments;
}

bool SharedReceiveQueue::Readers::asleep() const {
    const std::lock_guard guard(lock);
    return all.empty() ||
           std::ranges::any_of(all, [](const auto& entry) { return entry.first->asleep(); });
}

SharedReceiveQueue::SharedReceiveQueue(Context& context, uint64_t user_handle, ProtectionDomain& pd,
                                       const ReceiveRing::Layout& layout)
    : Object(context, kind, user_handle),
      layout(layout),
      pd_(&pd),
      ring_(
          layout,
          {.sink = sink_of([this](const device::Completion& completion) { complete(completion); }),
           .subject = subject,
           .domain = pd.domain(),
           .readers = readers_}),
      status_(subject, [this](diag::StatusReport& report) {
          report.count("receives posted", ring_.waiting());
      }) {
    start_reading({ring_.record()});
}

SharedReceiveQueue::~SharedReceiveQueue() {
    stop_reading();
}

void SharedReceiveQueue::posted(diag::Site site) {
    last_post = site;
    ring_.queue()->refill();
}

bool SharedReceiveQueue::record_changed(uint64_t /*address*/) {
    return ring_.queue()->refill() && last_post == 0;
}

void SharedReceiveQueue::attach(QueuePair& user) {
    {
        const std::lock_guard lock(readers_->lock);
        ++readers_->all[user.receive_cq().reader];
    }
    const std::lock_guard lock(users_lock_);
    users_[user.number] = &user;
}

void SharedReceiveQueue::detach(const QueuePair& user) {
    {
        const std::lock_guard lock(readers_->lock);
        if (--readers_->all[user.receive_cq().reader] == 0)
            readers_->all.erase(user.receive_cq().reader);
    }
    const std::lock_guard lock(users_lock_);
    users_.erase(user.number);
}

void SharedReceiveQueue::complete(const device::Completion& completion) {
    ring_.count_completion();
    if (uint32_t mark = low_mark;
        mark != 0 && ring_.waiting() < mark && low_mark.compare_exchange_strong(mark, 0))
        raise(IBV_EVENT_SRQ_LIMIT_REACHED);
    const std::lock_guard lock(users_lock_);
    const auto user = users_.find(completion.connection);
    if (user != users_.end()) user->second->complete_receive(completion, ring_);
}

}  // namespace softdpu::verbs
