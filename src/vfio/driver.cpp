#include "vfio/driver.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "base/guarded.hpp"
#include "device/transport/responder.hpp"
#include "fabric/device_thread.hpp"
#include "fabric/local/peers.hpp"

namespace softdpu::vfio {
namespace {

using Role = lab::EmulatedFunction::Role;
using RegionKind = lab::BarRegion::Kind;

constexpr Duration reset_patience = 5s;

}  // namespace

std::shared_ptr<Driver> Driver::open(std::shared_ptr<lab::EmulatedFunction> function,
                                     std::shared_ptr<device::Iommu> iommu) {
    Fd role = function->take(Role::driver);
    if (!role) return nullptr;
    auto self = std::make_shared<Driver>(std::move(function), std::move(iommu), std::move(role));
    // The relay may hold the object for longer, but must not put off the program's close.
    std::shared_ptr<Driver> opened(
        self.get(), [self](Driver* /*driver*/) mutable { std::exchange(self, {})->close(); });
    fabric::watch_descriptor(self->own_bell_.get(), [weak = std::weak_ptr(self)] {
        if (const auto driver = weak.lock()) driver->relay_interrupts();
    });
    if (const uint64_t controller = self->state_.controller; controller != 0)
        fabric::attach(controller);
    self->reset();
    return opened;
}

Driver::Driver(std::shared_ptr<lab::EmulatedFunction> function,
               std::shared_ptr<device::Iommu> iommu, Fd role)
    : function_(std::move(function)),
      state_(function_->state()),
      virtio_(lab::VirtioRegisters::of(*function_)),
      iommu_(std::move(iommu)),
      role_(std::move(role)),
      controller_bell_(function_->open_bell(Role::controller)),
      own_bell_(function_->open_bell(Role::driver)),
      config_(*function_),
      eventfds_(std::min(state_.identity.vectors, lab::PciLayout::max_vectors)),
      opener_(getpid()) {
    state_.dma_key = 0;
    for (std::atomic<int32_t>& eventfd : state_.vector_eventfds) eventfd = 0;
    ++state_.vector_generation;
    state_.driver = fabric::self().id();
}

void Driver::close() {
    if (getpid() != opener_) return;  // A forked child closes only its own descriptor.
    fabric::stop_watching(own_bell_.get());
    for (uint16_t vector = 0; vector < vectors(); ++vector) set_interrupt(vector, -1);
    if (!fabric::on_device_thread()) reset();
    state_.dma_key = 0;
    state_.driver = 0;
    role_.reset();
}

void Driver::reset() const {
    const uint32_t asked = ++state_.resets_asked;
    signal_eventfd(controller_bell_.get());
    const Time limit = Clock::now() + reset_patience;
    for (uint32_t done = 0; static_cast<int32_t>((done = state_.resets_done) - asked) < 0;) {
        const bool late = Clock::now() > limit;
        if (late) {
            diag::report({diag::peer_stopped,
                          "the function's controller has not handled an FLR in 5 seconds; going on "
                          "without it",
                          0});
        }
        if (late || !function_->taken(Role::controller)) {
            function_->reset_registers();
            state_.regions_written = 0;
            state_.resets_done = asked;
            return;
        }
        futex_wait(state_.resets_done, done, 50ms);
    }
}

void Driver::ring(size_t region, uint64_t offset, std::span<const std::byte> bytes) const {
    const lab::BarRegion& doorbells = function_->layout().slots[region];
    const size_t size = size_t{1} << doorbells.log_doorbell_size;
    // A wide store may cover several.
    for (size_t at = 0; at < bytes.size(); at += size) {
        uint32_t value = 0;
        std::memcpy(&value, &bytes[at], std::min(size, bytes.size() - at));
        const auto id = doorbells.doorbell_id(offset + at, value);
        if (id && *id < function_->layout().doorbells)
            state_.ring(region * lab::PciLayout::max_doorbells + *id, value);
    }
}

void Driver::store(uint8_t bar, uint64_t offset, std::span<const std::byte> bytes) const {
    if (!function_->plugged()) return;
    for (size_t i = 0; i < function_->layout().region_count; ++i) {
        const lab::BarRegion& region = function_->layout().slots[i];
        if (region.bar != bar || !region.range().overlaps({offset, bytes.size()})) continue;
        const uint64_t begin = std::max(offset, region.start);
        const auto part = bytes.subspan(
            begin - offset, std::min(offset + bytes.size(), region.range().end()) - begin);
        if (region.kind == RegionKind::doorbells) {
            ring(i, begin, part);
        } else if (region.kind == RegionKind::stateful && virtio_ != nullptr) {
            virtio_->store(*function_, begin, part);
            state_.regions_written |= 1U << i;
        } else if (region.kind != RegionKind::msix_pending) {
            move_bytes(function_->bar(bar) + begin, part.data(), part.size());
            if (region.kind == RegionKind::stateful) state_.regions_written |= 1U << i;
        }
    }
    if (state_.wake_wanted.load() != 0 && state_.wake_wanted.exchange(0) != 0)
        signal_eventfd(controller_bell_.get());
}

// As on a real bus, a function that has gone reads as all ones.
void Driver::load(uint8_t bar, uint64_t offset, std::span<std::byte> bytes) const {
    if (function_->plugged()) {
        if (virtio_ != nullptr) virtio_->check_controller(*function_);
        move_bytes(bytes.data(), function_->bar(bar) + offset, bytes.size());
    } else {
        std::ranges::fill(bytes, std::byte{0xff});
    }
}

void Driver::write_config(uint64_t offset, std::span<const std::byte> bytes) {
    const bool reset_wanted = config_.write(offset, bytes);
    state_.dma_key = config_.bus_master() ? iommu_->key() : 0;
    if (reset_wanted) reset();
}

bool Driver::set_interrupt(uint16_t vector, int eventfd) {
    Fd copy(eventfd >= 0 ? fcntl(eventfd, F_DUPFD_CLOEXEC, 0) : -1);
    if (eventfd >= 0 && !copy) return false;
    const std::lock_guard lock(eventfds_lock_);
    state_.vector_eventfds[vector] = copy.get() + 1;
    ++state_.vector_generation;
    std::swap(eventfds_[vector], copy);  // The old one closes only once nobody can borrow it.
    config_.show_msix_enabled(std::ranges::any_of(eventfds_, &Fd::operator bool));
    return true;
}

void Driver::trigger(uint16_t vector) {
    const std::lock_guard lock(eventfds_lock_);
    if (eventfds_[vector]) signal_eventfd(eventfds_[vector].get());
}

void Driver::relay_interrupts() {
    drain_pipe(own_bell_.get());
    for (uint16_t vector = 0; vector < vectors(); ++vector) {
        if (state_.vectors_to_relay[vector].exchange(0) != 0) trigger(vector);
    }
}

}  // namespace softdpu::vfio
