#include "doca/common/dev/dev.hpp"

#include <cstring>
#include <map>

#include "base/fork.hpp"
#include "diag/stats.hpp"
#include "doca/common/dev/device_search.hpp"
#include "doca/common/dev/device_use.hpp"
#include "doca/common/object/violation.hpp"
#include "lab/card.hpp"

namespace softdpu::doca {
namespace {

/// The arrays that the program holds, and what keeps their elements alive.
template <class Info>
class Lists {
public:
    using Element = typename Info::CType*;

    void add(std::vector<std::shared_ptr<Info>> infos, Element*& list, uint32_t& count) {
        std::vector<Element> handles;
        handles.reserve(infos.size() + 1);
        for (const auto& info : infos) handles.push_back(info->handle.get());
        handles.push_back(nullptr);
        Element* array = handles.data();
        const size_t size = infos.size();
        lists_[array] = {std::move(handles), std::move(infos)};
        list = array;
        count = static_cast<uint32_t>(size);
    }

    void remove(Element* list) {
        if (lists_.erase(list) != 0) return;
        throw Violation(diag::handle_invalid, DOCA_ERROR_INVALID_VALUE,
                        "the list is null, was already destroyed, or is not a list of this kind");
    }

private:
    std::map<Element*, std::pair<std::vector<Element>, std::vector<std::shared_ptr<Info>>>> lists_;
};

struct Devices {
    std::mutex mutex;
    std::map<uint8_t, std::weak_ptr<DevInfo>> infos;
    std::map<std::pair<uint8_t, const ibv_pd*>, std::unique_ptr<Dev>> open;
    Lists<DevInfo> lists;
    Lists<DevInfoRep> representor_lists;
    DeviceSearch search;

    std::shared_ptr<DevInfo> info_of(const lab::Function& function) {
        std::shared_ptr<DevInfo> info = infos[function.index].lock();
        if (!info) infos[function.index] = info = std::make_shared<DevInfo>(function);
        return info;
    }
};

PerProcess<Devices> devices;

}  // namespace

doca_pci_func_type type_of(const lab::Function& function) {
    if (function.physical()) return DOCA_PCI_FUNC_TYPE_PF;
    return function.sub_function ? DOCA_PCI_FUNC_TYPE_SF : DOCA_PCI_FUNC_TYPE_VF;
}

lab::PciAddress parse_pci_argument(const char* text) {
    const auto address = lab::PciAddress::parse(non_null(text, "the PCI address"));
    if (!address) refuse_argument(fmt::format("'{}' is not a PCI address such as 03:00.0", text));
    return *address;
}

lab::PciAddress parse_device_address(const char* text) {
    const lab::PciAddress address = parse_pci_argument(text);
    if (const size_t size = std::strlen(text) + 1;
        size != DOCA_DEVINFO_PCI_ADDR_SIZE && size != DOCA_DEVINFO_PCI_BDF_SIZE) {
        diag::report(
            {.rule = diag::argument_invalid,
             .message = fmt::format("'{}' does not have the digits of {}", text, address.text()),
             .severity = diag::Severity::warning,
             .fix = "write the address as 0000:03:00.0 or 03:00.0",
             .hardware = "the reference allows only those two forms"});
    }
    return address;
}

void DevInfo::create_list(doca_devinfo**& list, uint32_t& count) {
    const lab::Settings& settings = lab::settings();
    Devices& all = devices.get();
    const std::lock_guard lock(all.mutex);
    std::vector<std::shared_ptr<DevInfo>> infos;
    for (const lab::Function& function : settings.topology.functions(settings.side))
        infos.push_back(all.info_of(function));
    all.search.begin();
    all.lists.add(std::move(infos), list, count);
}

void DevInfo::destroy_list(doca_devinfo** list) {
    Devices& all = devices.get();
    const std::lock_guard lock(all.mutex);
    all.lists.remove(list);
    all.search.end();
}

bool DevInfo::has_pci_address(const char* text) const {
    const lab::PciAddress wanted = parse_device_address(text);
    const std::lock_guard lock(devices.get().mutex);
    devices.get().search.compared(function, wanted);
    return wanted == function.pci;
}

const std::string& DevInfo::name() const {
    const std::lock_guard lock(devices.get().mutex);
    devices.get().search.named(function);
    return function.name;
}

bool DevInfo::can_emulate() const {
    return has_representors() && lab::card().has(lab::Engine::pci_emulation);
}

Dev& Dev::open(const DevInfo& info) {
    Devices& all = devices.get();
    const std::lock_guard lock(all.mutex);
    std::unique_ptr<Dev>& dev = all.open[{info.function.index, nullptr}];
    if (!dev) dev = std::make_unique<Dev>(all.info_of(info.function), Bridged{});
    ++dev->opens_;
    all.search.opened();
    diag::stats::begin();
    return *dev;
}

Dev& Dev::open_in(Bridged bridged) {
    const lab::Settings& settings = lab::settings();
    const lab::Function& function =
        settings.topology.functions(settings.side)
            .at(static_cast<size_t>(std::countr_zero(bridged.domain.devices)));
    Devices& all = devices.get();
    const std::lock_guard lock(all.mutex);
    std::unique_ptr<Dev>& dev = all.open[{function.index, bridged.pd}];
    if (!dev) dev = std::make_unique<Dev>(all.info_of(function), bridged);
    ++dev->opens_;
    return *dev;
}

void Dev::close() {
    Devices& all = devices.get();
    const std::lock_guard lock(all.mutex);
    const auto devices_open = std::ranges::count_if(
        all.open, [&](const auto& open) { return open.first.first == function().index; });
    if (opens_ == 1 && devices_open == 1) DeviceUse::require_none(function());
    if (--opens_ == 0) all.open.erase({function().index, pd()});
}

Represented Represented::of(const lab::Function& function) {
    return {.pci = function.pci,
            .interface = function.representor_name(),
            .netdev = function.representor_interface(),
            .vuid = function.vuid(),
            .vhca_id = function.vhca_id(),
            .port = function.port,
            .type = type_of(function),
            .number = function.number,
            .side = function.side,
            .function = &function};
}

void DevInfoRep::create_list(const Dev& dev, int filter, doca_devinfo_rep**& list,
                             uint32_t& count) {
    if ((filter & ~(DOCA_DEVINFO_REP_FILTER_NET | DOCA_DEVINFO_REP_FILTER_EMULATED)) != 0) {
        refuse_argument(fmt::format("{} is not a representor filter", filter));
    }
    if (!dev.info().has_representors()) {
        throw Violation(diag::device_not_found, DOCA_ERROR_NOT_SUPPORTED,
                        fmt::format("{} of the {} side has no representors; the two ports of the "
                                    "dpu side have",
                                    dev.function().name, to_string(dev.function().side)));
    }
    std::vector<std::shared_ptr<DevInfoRep>> infos;
    if (filter != DOCA_DEVINFO_REP_FILTER_EMULATED) {
        // Either port lists both of the host's, so that any pair of their addresses will do.
        for (const lab::Function* function : lab::settings().topology.represented()) {
            if (function->physical() || function->port == dev.function().port)
                infos.push_back(std::make_shared<DevInfoRep>(Represented::of(*function)));
        }
    }
    if (filter != DOCA_DEVINFO_REP_FILTER_NET) {
        for (const auto& function : lab::EmulatedFunction::list()) infos.push_back(of(function));
    }
    create_list(std::move(infos), list, count);
}

std::shared_ptr<DevInfoRep> DevInfoRep::of(const std::shared_ptr<lab::EmulatedFunction>& function) {
    return std::make_shared<DevInfoRep>(
        Represented{.pci = function->host_address(),
                    .vuid = function->vuid(),
                    .vhca_id = static_cast<uint16_t>(0x100 + function->slot()),
                    .emulated = function});
}

void DevInfoRep::create_list(std::vector<std::shared_ptr<DevInfoRep>> infos,
                             doca_devinfo_rep**& list, uint32_t& count) {
    const std::lock_guard lock(devices.get().mutex);
    devices.get().representor_lists.add(std::move(infos), list, count);
}

void DevInfoRep::destroy_list(doca_devinfo_rep** list) {
    const std::lock_guard lock(devices.get().mutex);
    devices.get().representor_lists.remove(list);
}

}  // namespace softdpu::doca
