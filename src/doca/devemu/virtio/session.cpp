#include "doca/devemu/virtio/session.hpp"

#include <fmt/format.h>

#include "device/transport/requester.hpp"
#include "diag/rules/pci.hpp"

namespace softdpu::virtio {
namespace {

using device::Status;

/// The driver's store that asks for a reset is itself what turns DMA off.
class SessionWindow final : public device::BusWindow {
public:
    SessionWindow(Session::Function function, uint64_t name)
        : function_(std::move(function)), name_(name) {}

    Target target() override { return over() ? Target{} : function_.link->target(); }
    const char* why_blocked() override {
        const char* why = function_.link->why_blocked();
        return why == nullptr && over() ? "the driver has reset the device since this request"
                                        : why;
    }

private:
    bool over() const { return function_.registers->session() != name_; }

    Session::Function function_;
    uint64_t name_;
};

}  // namespace

Session::Session(Function function, uint64_t name, const lab::VirtioOffer& offer)
    : function_(std::move(function)),
      name_(name),
      max_size_(offer.queue_size),
      resumes_(function_.registers->join_session()),
      window_(std::make_shared<SessionWindow>(function_, name)),
      key_({.range = {0, UINT64_MAX},
            .rights = device::local_write,
            .domains = function_.devices,
            .kind = device::Region::Kind::bus},
           {.subject = function_.subject, .bus = window_}),
      queues_(offer.queues) {}

void Session::judge(Status status, Range range, bool writing) const {
    if (status == Status::ok) return;
    if ((status != Status::unmapped && status != Status::out_of_range) || !window_->target().driver)
        throw OutOfReach();
    throw RingFault(fmt::format("{} bytes at {:#x} are not all mapped for {}", range.length,
                                range.begin, writing ? "writing" : "reading"));
}

void Session::check(Range range, bool writing) {
    const device::BusWindow::Target target = window_->target();
    if (!target.driver) throw OutOfReach();
    device::Access table;
    Status status = resolve(table, *target.driver, device::all_domains, target.key, range, 0);
    for (uint64_t address = range.begin; status == Status::ok && address < range.end();) {
        device::BusMapping mapping;
        do {
            status = translate(*target.driver, table.entry->region.location, address, mapping);
        } while (status == Status::needs_owner);  // The driver is changing its mappings.
        if (status == Status::ok &&
            (mapping.rights & (writing ? device::pci_write : device::pci_read)) == 0)
            status = Status::unmapped;
        address = mapping.bus_address + mapping.length;
    }
    judge(status, range, writing);
}

void Session::read(uint64_t address, std::span<std::byte> into) {
    judge(device::read_memory({address, into.size(), key()}, into.data()), {address, into.size()},
          false);
}

void Session::write(uint64_t address, std::span<const std::byte> from) {
    judge(device::write_memory({address, from.size(), key()}, from.data()), {address, from.size()},
          true);
}

void Session::interrupt(uint16_t vector) const {
    if (vector < lab::PciLayout::max_vectors) function_.link->raise(vector);
}

void Session::break_down(uint16_t queue, const RingFault& fault) {
    // After a reset the driver is free to put anything where its rings were.
    if (window_->why_blocked() != nullptr || function_.registers->status() == 0 ||
        (function_.registers->status() & VIRTIO_CONFIG_S_NEEDS_RESET) != 0)
        return;
    diag::report({diag::virtio_ring_invalid, fmt::format("queue {}: {}", queue, fault.what()),
                  function_.subject.created, function_.subject});
    if (function_.registers->set_needs_reset()) interrupt(function_.registers->config_vector());
}

template <class Action>
void Session::use_ring(uint16_t queue, Action action) {
    if (queue >= queues_.size()) return;
    const lab::VirtioQueueSetting setting = function_.registers->queue(queue);
    if (setting.enabled == 0) return;
    const std::lock_guard lock(queues_[queue].mutex);
    attempt(queue, [&] {
        std::optional<Virtqueue>& ring = queues_[queue].ring;
        if (!ring) {
            if ((function_.registers->status() & VIRTIO_CONFIG_S_FEATURES_OK) == 0)
                throw RingFault("the driver set DRIVER_OK, but no features had been agreed");
            const bool indirect = (function_.registers->driver_features() &
                                   lab::VirtioOffer::indirect_descriptors) != 0;
            ring.emplace(*this, setting, max_size_, indirect, resumes_);
        }
        action(*ring);
    });
}

std::optional<Chain> Session::take(uint16_t queue) {
    std::optional<Chain> chain;
    if ((function_.registers->status() & VIRTIO_CONFIG_S_NEEDS_RESET) == 0)
        use_ring(queue, [&](Virtqueue& ring) { chain = ring.take(); });
    return chain;
}

void Session::give_back(uint16_t queue, uint16_t head, uint32_t written) {
    use_ring(queue, [&](Virtqueue& ring) {
        if (ring.give_back(head, written)) interrupt(function_.registers->queue(queue).vector);
    });
}

Session::Counts Session::counts(uint16_t queue) {
    Counts counts;
    use_ring(queue, [&](Virtqueue& ring) {
        counts = {ring.next_available(), ring.next_used(), ring.drivers_available(),
                  ring.drivers_used()};
    });
    return counts;
}

}  // namespace softdpu::virtio
