#include "lab/virtio_function.hpp"

#include <algorithm>
#include <cstring>

#include "base/wait.hpp"

namespace softdpu::lab {
namespace {

constexpr uint64_t register_page = 4096;

uint32_t half_of(uint64_t features, uint32_t select) {
    return select < 2 ? static_cast<uint32_t>(features >> 32 * select) : 0;
}

uint64_t joined_halves(uint32_t low, uint32_t high) {
    return uint64_t{high} << 32 | low;
}

}  // namespace

Range VirtioRegisters::common_place() {
    return {offsetof(VirtioRegisters, common_), sizeof common_};
}

Range VirtioRegisters::isr_place() {
    return {offsetof(VirtioRegisters, isr_), sizeof isr_};
}

Range VirtioRegisters::device_place() {
    return {offsetof(VirtioRegisters, offer_) + offsetof(VirtioOffer, device),
            sizeof offer_.device};
}

PciLayout VirtioRegisters::layout() {
    static_assert(sizeof(VirtioRegisters) <= doorbell_region * register_page);
    using Kind = BarRegion::Kind;
    PciLayout layout{.type_name = {"SoftDPU virtio-fs"},
                     .identity = {.vendor = 0x1af4,
                                  .device = 0x105a,
                                  .subsystem_vendor = 0x1af4,
                                  .subsystem = 0x105a,
                                  .class_code = 0x018000,
                                  .vectors = PciLayout::max_vectors,
                                  .revision = 1},
                     .doorbells = VirtioOffer::max_queues};
    layout.bars[bar] = {.log_size = 15, .wide = true};
    for (size_t page = 0; page < doorbell_region; ++page)
        layout.set({page * register_page, register_page, Kind::stateful, bar});
    layout.set({doorbells.begin, doorbells.length, Kind::doorbells, bar, 1, 2});
    layout.set({doorbells.end(), register_page, Kind::msix_table, bar});
    layout.set({doorbells.end() + register_page, register_page, Kind::msix_pending, bar});
    return layout;
}

void VirtioRegisters::make_defaults(RegisterDefaults& defaults, const VirtioOffer& offer) {
    VirtioRegisters fresh;
    fresh.offer_ = offer;
    fresh.reset();
    std::memcpy(defaults.data(), &fresh, sizeof fresh);
}

VirtioRegisters* VirtioRegisters::of(const EmulatedFunction& function) {
    return function.layout() == layout() ? reinterpret_cast<VirtioRegisters*>(function.bar(bar))
                                         : nullptr;
}

void VirtioRegisters::set_offer(const VirtioOffer& offer) {
    offer_ = offer;
    if (status() == 0) show_selected();
}

void VirtioRegisters::reset() {
    queues_.fill({});
    driver_features_ = 0;
    isr_ = joined_ = 0;
    common_.device_feature_select = common_.guest_feature_select = 0;
    common_.queue_select = 0;
    common_.msix_config = VIRTIO_MSI_NO_VECTOR;
    show_selected();
    __atomic_store_n(&reset_asked_, 0, __ATOMIC_SEQ_CST);
    __atomic_store_n(&common_.device_status, 0, __ATOMIC_SEQ_CST);
}

void VirtioRegisters::finish_reset() {
    if (reset_asked()) reset();
}

void VirtioRegisters::check_controller(const EmulatedFunction& function) {
    if (reset_asked() && !function.taken(EmulatedFunction::Role::controller)) finish_reset();
}

bool VirtioRegisters::set_needs_reset() {
    isr_ = VIRTIO_PCI_ISR_CONFIG;
    return (__atomic_fetch_or(&common_.device_status, VIRTIO_CONFIG_S_NEEDS_RESET,
                              __ATOMIC_SEQ_CST) &
            VIRTIO_CONFIG_S_NEEDS_RESET) == 0;
}

VirtioQueueSetting* VirtioRegisters::selected_queue() {
    const uint16_t index = common_.queue_select;
    return index < std::min(offer_.queues, VirtioOffer::max_queues) ? &queues_[index] : nullptr;
}

void VirtioRegisters::show_selected() {
    common_.device_feature = half_of(offer_.features, common_.device_feature_select);
    common_.guest_feature = half_of(driver_features_, common_.guest_feature_select);
    common_.num_queues = offer_.queues;
    const VirtioQueueSetting* selected = selected_queue();
    const VirtioQueueSetting queue = selected != nullptr ? *selected : VirtioQueueSetting{};
    common_.queue_size = selected != nullptr && queue.size == 0 ? offer_.queue_size : queue.size;
    common_.queue_msix_vector = queue.vector;
    common_.queue_enable = queue.enabled;
    common_.queue_notify_off = selected != nullptr ? common_.queue_select : 0;
    common_.queue_desc_lo = half_of(queue.descriptors, 0);
    common_.queue_desc_hi = half_of(queue.descriptors, 1);
    common_.queue_avail_lo = half_of(queue.available, 0);
    common_.queue_avail_hi = half_of(queue.available, 1);
    common_.queue_used_lo = half_of(queue.used, 0);
    common_.queue_used_hi = half_of(queue.used, 1);
}

void VirtioRegisters::store(const EmulatedFunction& function, uint64_t offset,
                            std::span<const std::byte> bytes) {
    if (offset >= sizeof common_ || reset_asked()) return;
    const Range written{offset, std::min(bytes.size(), sizeof common_ - offset)};
    virtio_pci_common_cfg wanted = common_;
    std::memcpy(reinterpret_cast<std::byte*>(&wanted) + offset, bytes.data(), written.length);
    const auto vector_or_none = [&](uint16_t vector) -> uint16_t {
        return vector < function.state().identity.vectors ? vector : VIRTIO_MSI_NO_VECTOR;
    };

    // Whatever the store left alone is written back as it was shown.
    if (common_.guest_feature_select < 2 && (status() & VIRTIO_CONFIG_S_FEATURES_OK) == 0) {
        driver_features_ = common_.guest_feature_select == 0
                               ? joined_halves(wanted.guest_feature, half_of(driver_features_, 1))
                               : joined_halves(half_of(driver_features_, 0), wanted.guest_feature);
    }
    if (VirtioQueueSetting* queue = selected_queue()) {
        queue->vector = vector_or_none(wanted.queue_msix_vector);
        if (queue->enabled == 0 && session() == 0) {
            *queue = {joined_halves(wanted.queue_desc_lo, wanted.queue_desc_hi),
                      joined_halves(wanted.queue_avail_lo, wanted.queue_avail_hi),
                      joined_halves(wanted.queue_used_lo, wanted.queue_used_hi),
                      wanted.queue_size,
                      queue->vector,
                      wanted.queue_enable == 1};
        }
    }
    common_.msix_config = vector_or_none(wanted.msix_config);
    common_.device_feature_select = wanted.device_feature_select;
    common_.guest_feature_select = wanted.guest_feature_select;
    common_.queue_select = wanted.queue_select;
    show_selected();
    if (written.contains(VIRTIO_PCI_COMMON_STATUS, 1)) store_status(function, wanted.device_status);
}

void VirtioRegisters::store_status(const EmulatedFunction& function, uint8_t wanted) {
    if (wanted == 0) {
        if (session() == 0) return reset();
        end_session();
        __atomic_store_n(&reset_asked_, 1, __ATOMIC_SEQ_CST);
        return check_controller(function);
    }
    const bool agreed = (driver_features_ & ~offer_.features) == 0 &&
                        (driver_features_ & VirtioOffer::required_features) != 0;
    unsigned added = wanted & ~(status() | VIRTIO_CONFIG_S_NEEDS_RESET);
    if (!agreed) added &= ~unsigned{VIRTIO_CONFIG_S_FEATURES_OK};
    __atomic_fetch_or(&common_.device_status, added, __ATOMIC_SEQ_CST);
    if ((added & VIRTIO_CONFIG_S_DRIVER_OK) == 0) return;
    // The clock gives a name that no earlier session has had, whatever was reset since.
    __atomic_store_n(&session_, Clock::now().time_since_epoch().count(), __ATOMIC_SEQ_CST);
}

}  // namespace softdpu::lab
