#include "doca/devemu/device.hpp"

#include "base/guarded.hpp"
#include "device/transport/responder.hpp"
#include "diag/rules/pci.hpp"
#include "lab/emulated_function.hpp"

namespace softdpu::doca {

PciDevice::PciDevice(const PciType& type, std::shared_ptr<lab::EmulatedFunction> function,
                     ProgressEngine& engine)
    : function(std::move(function)),
      link(std::make_shared<device::DriverLink>(this->function)),
      existence_(this->function->take(lab::EmulatedFunction::Role::observer)),
      of_type_(type.add_device()) {
    if (!type.describes(*this->function)) refuse_argument("the representor is of another type");
    connect(engine);
}

PciDevice::~PciDevice() {
    drop_controller();
}

void PciDevice::drop_controller() {
    if (!controller_) return;
    std::exchange(controller_, nullptr)->stop();
    queue()->forget(static_cast<Context*>(this));
}

void PciDevice::check_destroyable() const {
    Context::check_destroyable();
    const long members = members_.of_device.use_count() - 1;
    if (members == 0) return;
    diag::report(
        {diag::object_state,
         fmt::format("the device is destroyed while it has doorbells or MSI-X objects ({})",
                     members),
         diag::current_call.site, subject(), diag::Severity::warning,
         "destroy them before stopping the context",
         "not documented; they are parts of the device, and NVIDIA's samples destroy them "
         "first"});
}

void PciDevice::require_started() const {
    if (state() == DOCA_CTX_STATE_IDLE) require_running();
}

const PciDevice& PciDevice::for_started_call() const {
    if (state() == DOCA_CTX_STATE_IDLE) {
        warn_of_order(subject(), "the device's context is not started",
                      "make this call after doca_ctx_start, and before doca_ctx_stop");
    }
    return *this;
}

lab::PciIdentity& PciDevice::configure() {
    require_idle();
    return function->state().identity;
}

void PciDevice::limit_doorbells(uint16_t count) {
    require_idle();
    if (count > function->layout().doorbells)
        refuse_unsupported("more doorbells than the function's type has");
    doorbell_limit_ = count;
}

void PciDevice::on_hotplug(Handler handler) {
    if (!takes_late_hotplug_handler()) require_idle();
    hotplug_handler_ = {non_null(handler.function, "the handler"), handler.user_data};
}

void PciDevice::on_reset(Handler handler) {
    require_idle();
    reset_handler_ = {non_null(handler.function, "the handler"), handler.user_data};
}

void PciDevice::on_write(uint8_t bar, uint64_t start, decltype(RegisterWriteEvent::handler) handler,
                         doca_data user_data) {
    require_idle();
    non_null(handler, "the handler");
    const size_t region =
        require_region(function->layout(), lab::BarRegion::Kind::stateful, bar, start);
    RegisterWriteEvent& event = write_events_[region];
    event.device = handle.get();
    event.region = function->layout().slots[region];
    event.handler = handler;
    event.user_data = user_data;
}

device::PciController::Events PciDevice::controller_events() {
    uint32_t watched = 0;
    for (const auto& event : write_events_) watched |= 1U << event.first;
    const auto post = [this](bool wanted, Event event, size_t region) {
        if (wanted) queue()->complete(notice(event, static_cast<uint32_t>(region)));
        return wanted;
    };
    return {.written =
                [=](size_t region) {
                    return post((watched >> region & 1U) != 0, Event::written, region);
                },
            .reset = [post, wanted = reset_handler_.function !=
                                     nullptr] { return post(wanted, Event::reset, 0); }};
}

bool PciDevice::on_start() {
    in_reset_ = false;
    if (const long stale = std::exchange(made_before_reset_, {}).use_count(); stale != 0) {
        diag::report(
            {diag::pci_reset_incomplete,
             fmt::format("doorbells or MSI-X objects from before the FLR still exist ({})", stale),
             diag::current_call.site, subject()});
    }
    if (controller_) {
        controller_->resend();
    } else {
        controller_ = device::PciController::start(function, link, queue(), controller_events());
        if (!controller_) {
            // Only a note: trying is the one way to learn whether a function has been abandoned.
            throw Violation(diag::pci_function_busy, DOCA_ERROR_IN_USE,
                            "another context is running this function", subject());
        }
    }
    queue()->complete(notice(Event::hotplug));  // A process may have died half way.
    return true;
}

// Across a restart inside the reset's handler the function keeps its controller, or the driver
// would go on before the handler had made its new doorbells.
void PciDevice::on_stopped() {
    if (!in_handler_) drop_controller();
}

const std::shared_ptr<device::PciController>& PciDevice::controller() const {
    require_running();
    return controller_;
}

void PciDevice::plug() {
    require_running();
    if (function->state().hotplug != lab::Hotplug::off)
        refuse_state(subject(), "the function is not powered off");
    function->reset_registers();
    function->state().hotplug = lab::Hotplug::plugging;
    queue()->complete(notice(Event::hotplug));
}

void PciDevice::unplug() {
    require_running();
    if (lab::is_static(*function))
        refuse_state(subject(), "a static function cannot be unplugged", DOCA_ERROR_NOT_PERMITTED);
    if (function->state().hotplug < lab::Hotplug::plugging)
        refuse_state(subject(), "the function is not plugged in");
    function->state().hotplug = lab::Hotplug::unplugging;
    queue()->complete(notice(Event::hotplug));
}

bool PciDevice::finish_hotplug() {
    std::atomic<lab::Hotplug>& state = function->state().hotplug;
    if (state == lab::Hotplug::on || state == lab::Hotplug::off) return false;
    state = state == lab::Hotplug::plugging ? lab::Hotplug::on : lab::Hotplug::off;
    if (hotplug_handler_.function != nullptr)
        hotplug_handler_.function(handle.get(), hotplug_handler_.user_data);
    return true;
}

// Handlers may stop, restart and even destroy the context, and a stop there takes effect at once.
bool PciDevice::on_notice(const device::Completion& notice) {
    if (state() == DOCA_CTX_STATE_IDLE) return false;
    const auto event = static_cast<Event>(notice.immediate);
    if (event == Event::hotplug) return finish_hotplug();
    if (event == Event::reset) {
        handle_reset();
        return true;
    }
    const auto controller = controller_;
    const RegisterWriteEvent& write = write_events_.at(notice.connection);
    controller->take_write(notice.connection);
    write.handler(write.handle.get(), write.user_data);
    controller->end_write();
    return true;
}

void PciDevice::handle_reset() {
    const auto controller = controller_;
    doca_devemu_pci_dev* const self = handle.get();
    controller->begin_reset();
    if (!running()) return controller->end_reset();  // A virtio device, on its way up or down.
    in_reset_ = in_handler_ = true;
    made_before_reset_ = std::exchange(members_.since_reset, std::make_shared<char>());
    reset_handler_.function(self, reset_handler_.user_data);
    controller->end_reset();
    if (find<PciDevice>(self) == nullptr) return;
    in_handler_ = false;
    if (state() == DOCA_CTX_STATE_IDLE) drop_controller();
}

std::byte* PciDevice::registers(uint8_t bar, uint64_t offset, uint64_t size) const {
    const lab::PciLayout& layout = function->layout();
    const auto region = layout.find(lab::BarRegion::Kind::stateful, bar, offset);
    if (!region) {
        refuse_argument(
            fmt::format("offset {:#x} from the start of BAR {} is in no stateful region", offset,
                        bar),
            DOCA_ERROR_NOT_FOUND);
    }
    check_range(size, 1, layout.slots[*region].range().end() - offset, "the size");
    return function->bar(bar) + offset;
}

void copy_registers(std::byte* to, const std::byte* from, uint64_t size) {
    for (uint64_t done = 0, part = 0; done < size; done += part) {
        part = size - done >= 4 && address_of(to + done) % 4 == 0 ? 4 : 1;
        move_bytes(to + done, from + done, part);
    }
}

}  // namespace softdpu::doca
