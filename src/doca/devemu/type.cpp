#include "doca/devemu/type.hpp"

#include <cstring>

#include "doca/common/dev/card.hpp"
#include "doca/common/object/entry.hpp"
#include "doca/dpa/thread.hpp"

namespace softdpu::doca {

void warn_of_order(diag::Subject subject, const std::string& message, std::string_view fix) {
    diag::report({diag::object_state, message, diag::current_call.site, subject,
                  diag::Severity::warning, fix,
                  "the reference forbids this without naming an error; the call probably fails"});
}

PciType::PciType(const char* name) {
    check_range(std::strlen(non_null(name, "the name")), 1, layout_.type_name.size() - 1,
                "the length of the name");
    std::string_view(name).copy(layout_.type_name.data(), layout_.type_name.size());
}

PciType::PciType(const lab::PciLayout& layout, const Dev& manager)
    : layout_(layout), built_in_(true) {
    set_device(manager);
    start();
}

void PciType::check_destroyable() const {
    require_stopped(started(), handle.subject());
}

lab::PciLayout& PciType::configure() {
    require_stopped(started(), handle.subject());
    return layout_;
}

void PciType::set_device(const Dev& manager) {
    configure();
    require_engine(Engine::pci_emulation, handle.subject());
    if (!manager.info().has_representors()) {
        throw Violation(diag::device_not_found, DOCA_ERROR_NOT_SUPPORTED,
                        "only the two ports of the dpu side can emulate PCI functions",
                        handle.subject());
    }
    dev = manager.handle.get();
}

void PciType::set_bar(uint8_t id, lab::Bar bar) {
    configure().bars[in_range(id, 0, layout_.bars.size() - 1, "the BAR's id")] = bar;
}

void PciType::set_region(const lab::BarRegion& region) {
    check_range(region.bar, 0, layout_.bars.size() - 1, "the BAR's id");
    if (configure().set(region)) return;
    refuse_limit(handle.subject(),
                 fmt::format("a type has at most {} regions", lab::PciLayout::max_regions),
                 DOCA_ERROR_FULL);
}

void PciType::start() {
    configure();
    if (dev == nullptr)
        refuse_state(handle.subject(), "the type has no device yet", DOCA_ERROR_NOT_FOUND);
    check_device_open();
    if (const std::string fault = layout_.fault(); !fault.empty()) refuse_argument(fault);
    registered_ = lab::RegisteredType::open(layout_);
    if (registered_) return;
    refuse_argument(
        fmt::format("the type '{}' exists in this lab with another configuration; destroy its "
                    "functions, or run `softdpu reset`",
                    layout_.type_name.data()));
}

void PciType::stop() {
    if (built_in_)
        refuse_state(handle.subject(), "a default type cannot be stopped",
                     DOCA_ERROR_NOT_PERMITTED);
    require_started(started(), handle.subject());
    if (devices_.use_count() > 1) {
        warn_of_order(handle.subject(), "the type is stopped while it has a doca_devemu_pci_dev",
                      "call doca_devemu_pci_dev_destroy first");
    }
    registered_.reset();
}

void PciType::check_device_open() const {
    if (find<Dev>(dev) != nullptr) return;
    warn_of_order(handle.subject(), "the type's doca_dev has been closed",
                  "keep the device open until the type is destroyed");
}

std::shared_ptr<void> PciType::add_device() const {
    require_started(started(), handle.subject());
    check_device_open();
    return devices_;
}

void PciType::set_defaults(uint8_t bar, uint64_t start, const void* values, uint64_t size) const {
    set_register_defaults(layout_, defaults(), bar, start, values, size);
    if (devices_.use_count() == 1 && find<DevRep>(last_representor_.load()) == nullptr) return;
    warn_of_order(handle.subject(),
                  "the type's default values are changed while it has a representor or a device, "
                  "which keeps the old ones",
                  "set them before creating a representor, or use "
                  "doca_devemu_pci_dev_modify_bar_stateful_region_default_values");
}

lab::RegisterDefaults& PciType::defaults() const {
    require_started(started(), handle.subject());
    return registered_->defaults();
}

doca_dev_rep* PciType::create_representor() const {
    auto function = lab::EmulatedFunction::create(layout_, defaults());
    if (function) {
        check_device_open();
        doca_dev_rep* representor = nullptr;
        create<DevRep>(&representor, *DevInfoRep::of(function));
        return last_representor_ = representor;
    }
    refuse_limit(handle.subject(),
                 fmt::format("the node has {} emulated functions, which last until they are "
                             "destroyed or `softdpu reset`",
                             lab::EmulatedFunction::max_per_node),
                 DOCA_ERROR_FULL);
}

size_t require_region(const lab::PciLayout& layout, lab::BarRegion::Kind kind, uint8_t bar,
                      uint64_t start) {
    const auto index = layout.find(kind, bar, start);
    if (index && layout.slots[*index].start == start) return *index;
    refuse_argument(
        fmt::format("no {} region starts at {:#x} of BAR {}", rules_for(kind).name, start, bar),
        DOCA_ERROR_NOT_FOUND);
}

void set_register_defaults(const lab::PciLayout& layout, lab::RegisterDefaults& defaults,
                           uint8_t bar, uint64_t start, const void* values, uint64_t size) {
    const size_t region = require_region(layout, lab::BarRegion::Kind::stateful, bar, start);
    if (size < layout.slots[region].size) {
        diag::report(
            {.rule = diag::argument_invalid,
             .message = fmt::format("{} bytes of default values are given for a region of {}", size,
                                    layout.slots[region].size),
             .severity = diag::Severity::warning,
             .fix = "give values for the whole region, with zeroes for unused registers",
             .hardware =
                 "the reference forbids this without naming an error; the call probably fails"});
    }
    size = std::min(size, layout.slots[region].size);
    if (size != 0)
        std::memcpy(defaults[region].data(), non_null(values, "the array of values"), size);
    std::memset(defaults[region].data() + size, 0, defaults[region].size() - size);
}

const std::shared_ptr<lab::EmulatedFunction>& emulated_function(const doca_dev_rep* representor) {
    const DevRep& rep = live<DevRep>(representor);
    const auto& function = rep.info->represented.emulated;
    if (!function)
        refuse_argument("the representor is not of an emulated function", DOCA_ERROR_NOT_PERMITTED);
    if (function->state().removed != 0)
        refuse_state(rep.handle.subject(), "the function has been destroyed");
    return function;
}

void destroy_function(doca_dev_rep* representor) {
    lab::EmulatedFunction& function = *emulated_function(representor);
    const diag::Subject subject = live<DevRep>(representor).handle.subject();
    if (function.state().hotplug != lab::Hotplug::off)
        refuse_state(subject, "the function must be unplugged first");
    if (function.taken(lab::EmulatedFunction::Role::observer)) {
        refuse_state(subject, "a doca_devemu_pci_dev of the function still exists",
                     DOCA_ERROR_NOT_PERMITTED);
    }
    function.remove();
    destroy<DevRep>(representor);
}

}  // namespace softdpu::doca
