#include "doca/devemu/virtio/vfs_device.hpp"

#include <bit>
#include <cstring>

namespace softdpu::doca {
namespace {

lab::VirtioRegisters& registers_of(const lab::EmulatedFunction& function) {
    lab::VirtioRegisters* registers = lab::VirtioRegisters::of(function);
    if (registers == nullptr) refuse_argument("the representor is not of a virtio-fs function");
    return *registers;
}

device::Domains dma_devices(const VfsType& type) {
    const device::Domains named = VfsSettings::current().devices;
    return named != 0 ? named | type.manager_bit : device::all_domains;
}

}  // namespace

VfsDevice::VfsDevice(const VfsType& type, std::shared_ptr<lab::EmulatedFunction> emulated,
                     ProgressEngine& engine)
    : PciDevice(type.pci, std::move(emulated), engine),
      registers(registers_of(*function)),
      dispatcher(std::make_shared<virtio::Dispatcher>(virtio::Session::Function{
          function, &registers, link, handle.subject(), dma_devices(type)})),
      offer_(type.defaults) {
    for (uint16_t queue = 0; queue < lab::VirtioOffer::max_queues; ++queue)
        notifiers_.emplace_back(*dispatcher, queue);
}

VfsDevice::~VfsDevice() {
    dispatcher->close();
    drop_controller();
}

lab::VirtioOffer& VfsDevice::configure_offer() {
    require_idle();
    return offer_;
}

void VfsDevice::set_tag(const char* tag) {
    auto& stored = configure_offer().device.tag;
    const size_t length = strnlen(non_null(tag, "the tag"), DOCA_VFS_TAG_SIZE);
    if (length == DOCA_VFS_TAG_SIZE) {
        refuse_limit(subject(), fmt::format("a tag has at most {} bytes", DOCA_VFS_TAG_SIZE - 1),
                     DOCA_ERROR_TOO_BIG);
    }
    stored = {};
    std::memcpy(stored.data(), tag, length);
}

void VfsDevice::set_features(uint64_t features) {
    require_idle();
    if ((features & ~lab::VirtioOffer::optional_features) != lab::VirtioOffer::required_features)
        refuse_unsupported("features other than VERSION_1, with ACCESS_PLATFORM and INDIRECT_DESC");
    offer_.features = features;
}

void VfsDevice::set_queue_size(uint16_t size) {
    require_idle();
    if (!std::has_single_bit(size))
        refuse_argument(fmt::format("the queue size, {}, is not a power of two", size));
    offer_.queue_size = size;
}

void VfsDevice::set_required_io_count(uint32_t count) {
    require_idle();
    required_io_count_ = count;
}

uint16_t VfsDevice::enabled_queues() const {
    uint16_t count = 0;
    for (uint16_t queue = 0; queue < offer_.queues; ++queue)
        count += registers.queue(queue).enabled;
    return count;
}

void VfsDevice::on_virtio_reset(doca_devemu_virtio_dev_event_reset_handler_cb_t handler,
                                doca_data data) {
    require_idle();
    reset_handler_ = non_null(handler, "the handler");
    reset_data_ = data;
}

Time VfsDevice::Notifier::rang() {
    dispatcher.wake(queue);
    return never;
}

device::PciController::Events VfsDevice::controller_events() {
    device::PciController::Events events = PciDevice::controller_events();
    events.written = [this](size_t /*region*/) {
        if (registers.reset_asked()) queue()->complete(notice(VirtioEvent::reset_asked));
        dispatcher->wake_all();
        return false;
    };
    events.reset = [this, tell_program = std::move(events.reset)] {
        registers.end_session();
        return tell_program();
    };
    return events;
}

bool VfsDevice::on_start() {
    PciDevice::on_start();  // It refuses a function that another context runs.
    if (offer_.queues <= offer_.device.request_queues) {
        diag::report({diag::argument_invalid,
                      fmt::format("the device has {} queues, too few for {} request queues and the "
                                  "urgent one, so no driver can use it",
                                  offer_.queues, offer_.device.request_queues),
                      diag::current_call.site, subject(), diag::Severity::note,
                      "set one queue more than there are request queues",
                      "the host's driver refuses the device"});
    }
    lab::VirtioRegisters::make_defaults(function->state().defaults, offer_);
    registers.set_offer(offer_);
    registers.finish_reset();
    for (Notifier& notifier : notifiers_) {
        controller_->listen(
            lab::VirtioRegisters::doorbell_region * lab::PciLayout::max_doorbells + notifier.queue,
            notifier);
    }
    dispatcher->open(offer_, [this] { queue()->complete(notice(VirtioEvent::readers_changed)); });
    const bool ready = dispatcher->running_readers() >= required_io_count_;
    dispatcher->set_serving(ready);
    return ready;
}

void VfsDevice::on_stopping() {
    dispatcher->set_serving(false);
}

// Programs may answer a reset by stopping and starting, and never call reset_complete.
void VfsDevice::on_stopped() {
    dispatcher->close();
    PciDevice::on_stopped();
    awaits_reset_complete_ = false;
    registers.finish_reset();
    deferred_ = nullptr;
}

bool VfsDevice::on_notice(const device::Completion& notice) {
    switch (static_cast<VirtioEvent>(notice.immediate)) {
        case VirtioEvent::readers_changed: return follow_readers();
        case VirtioEvent::reset_asked: return handle_virtio_reset();
        case VirtioEvent::deferred: return deferred_ && std::exchange(deferred_, nullptr)();
    }
    return PciDevice::on_notice(notice);
}

bool VfsDevice::follow_readers() {
    reconsider_stop();
    if (state() != DOCA_CTX_STATE_STARTING || dispatcher->running_readers() < required_io_count_)
        return false;
    dispatcher->set_serving(true);
    become_running();
    return true;
}

bool VfsDevice::handle_virtio_reset() {
    if (!registers.reset_asked() || awaits_reset_complete_) return false;
    if (!running() || reset_handler_ == nullptr) {
        registers.finish_reset();
        return false;
    }
    awaits_reset_complete_ = true;
    reset_handler_(as_virtio.handle.get(), reset_data_);
    return true;
}

void VfsDevice::complete_reset() {
    if (!std::exchange(awaits_reset_complete_, false))
        refuse_state(subject(), "no reset event is waiting to be completed");
    if (const size_t held = dispatcher->requests_held; held != 0) {
        warn_of_order(
            subject(),
            fmt::format("the reset is completed while the program holds {} requests", held),
            "complete every request first");
    }
    registers.finish_reset();
}

void VfsDevice::defer(std::function<bool()> job) {
    require_started();
    if (deferred_) refuse_state(subject(), "an earlier call has not finished", DOCA_ERROR_IN_USE);
    deferred_ = std::move(job);
    queue()->complete(notice(VirtioEvent::deferred));
}

}  // namespace softdpu::doca
