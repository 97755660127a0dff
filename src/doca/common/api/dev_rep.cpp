#include <doca_dev.h>

#include "doca/common/dev/dev.hpp"
#include "doca/common/dev/device_search.hpp"
#include "doca/common/object/entry.hpp"
#include "lab/emulated_function.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

// Programs ask every representor in a list, so the wrong type is an answer and not a mistake.
doca_error_t copy_function_number(const doca_devinfo_rep* devinfo, doca_pci_func_type type,
                                  uint32_t& number) {
    const Represented& represented = live<DevInfoRep>(devinfo).represented;
    if (represented.type == type) number = represented.number;
    return supported_if(represented.type == type);
}

}  // namespace

doca_error_t doca_devinfo_rep_cap_is_filter_all_supported(const doca_devinfo* devinfo,
                                                          uint8_t* supported) {
    return entry(__func__, [&] { out(supported) = live<DevInfo>(devinfo).has_representors(); });
}

doca_error_t doca_devinfo_rep_cap_is_filter_net_supported(const doca_devinfo* devinfo,
                                                          uint8_t* supported) {
    return entry(__func__, [&] { out(supported) = live<DevInfo>(devinfo).has_representors(); });
}

doca_error_t doca_devinfo_rep_cap_is_filter_emulated_supported(const doca_devinfo* devinfo,
                                                               uint8_t* supported) {
    return entry(__func__, [&] { out(supported) = live<DevInfo>(devinfo).has_representors(); });
}

doca_error_t doca_devinfo_rep_create_list(doca_dev* dev, int filter, doca_devinfo_rep*** list,
                                          uint32_t* count) {
    return entry(__func__,
                 [&] { DevInfoRep::create_list(live<Dev>(dev), filter, out(list), out(count)); });
}

doca_error_t doca_devinfo_rep_destroy_list(doca_devinfo_rep** list) {
    return entry(__func__, [&] { DevInfoRep::destroy_list(list); });
}

doca_error_t doca_dev_rep_open(doca_devinfo_rep* devinfo, doca_dev_rep** rep) {
    return entry(__func__, [&] { create<DevRep>(rep, live<DevInfoRep>(devinfo)); });
}

doca_error_t doca_dev_rep_close(doca_dev_rep* rep) {
    return entry(__func__, [&] { destroy<DevRep>(rep); });
}

doca_devinfo_rep* doca_dev_rep_as_devinfo(doca_dev_rep* rep) {
    return entry_value(__func__,
                       [&]() -> doca_devinfo_rep* { return live<DevRep>(rep).info->handle.get(); });
}

doca_error_t doca_devinfo_rep_get_pci_addr_str(const doca_devinfo_rep* devinfo, char* address) {
    return entry(__func__, [&] {
        copy_text(live<DevInfoRep>(devinfo).represented.pci.text(), address,
                  DOCA_DEVINFO_REP_PCI_ADDR_SIZE);
    });
}

doca_error_t doca_devinfo_rep_is_equal_pci_addr(const doca_devinfo_rep* devinfo,
                                                const char* address, uint8_t* equal) {
    return entry(__func__, [&] {
        const lab::PciAddress own = live<DevInfoRep>(devinfo).represented.pci;
        const lab::PciAddress wanted = parse_device_address(address);
        if (wanted != own && !live<DevInfoRep>(devinfo).represented.emulated)
            explain_missing_representor(wanted);
        out(equal) = wanted == own;
    });
}

doca_error_t doca_devinfo_rep_get_iface_name(const doca_devinfo_rep* devinfo, char* name,
                                             uint32_t size) {
    return entry(__func__,
                 [&] { copy_text(live<DevInfoRep>(devinfo).represented.netdev, name, size); });
}

doca_error_t doca_devinfo_rep_get_vuid(const doca_devinfo_rep* devinfo, char* vuid, uint32_t size) {
    return entry(__func__,
                 [&] { copy_text(live<DevInfoRep>(devinfo).represented.vuid, vuid, size); });
}

doca_error_t doca_devinfo_rep_get_pf_vuid(const doca_devinfo_rep* devinfo, char* vuid,
                                          uint32_t size) {
    return entry(__func__, [&] {
        const Represented& represented = live<DevInfoRep>(devinfo).represented;
        if (represented.type == DOCA_PCI_FUNC_TYPE_PF) return DOCA_ERROR_NOT_SUPPORTED;
        const auto& functions = lab::settings().topology.functions(represented.side);
        copy_text(functions.at(represented.port).vuid(), vuid, size);
        return DOCA_SUCCESS;
    });
}

doca_error_t doca_devinfo_rep_get_vhca_id(const doca_devinfo_rep* devinfo, uint16_t* id) {
    return entry(__func__, [&] { out(id) = live<DevInfoRep>(devinfo).represented.vhca_id; });
}

doca_error_t doca_devinfo_rep_get_pci_func_type(const doca_devinfo_rep* devinfo,
                                                doca_pci_func_type* type) {
    return entry(__func__, [&] { out(type) = live<DevInfoRep>(devinfo).represented.type; });
}

doca_error_t doca_devinfo_rep_get_is_hotplug(const doca_devinfo_rep* devinfo, uint8_t* hotplug) {
    return entry(__func__, [&] {
        const auto& function = live<DevInfoRep>(devinfo).represented.emulated;
        out(hotplug) = function && !lab::is_static(*function);
    });
}

doca_error_t doca_devinfo_rep_get_host_index(const doca_devinfo_rep* devinfo, uint32_t* index) {
    return entry(__func__, [&] {
        out(index) = live<DevInfoRep>(devinfo).represented.side == lab::Side::host ? 1 : 0;
    });
}

doca_error_t doca_devinfo_rep_get_pf_index(const doca_devinfo_rep* devinfo, uint32_t* index) {
    return entry(__func__, [&] { out(index) = live<DevInfoRep>(devinfo).represented.port; });
}

doca_error_t doca_devinfo_rep_get_vf_index(const doca_devinfo_rep* devinfo, uint32_t* index) {
    return entry(__func__,
                 [&] { return copy_function_number(devinfo, DOCA_PCI_FUNC_TYPE_VF, out(index)); });
}

doca_error_t doca_devinfo_rep_get_sf_index(const doca_devinfo_rep* devinfo, uint32_t* index) {
    return entry(__func__,
                 [&] { return copy_function_number(devinfo, DOCA_PCI_FUNC_TYPE_SF, out(index)); });
}

doca_error_t doca_devinfo_rep_get_iface_index(const doca_devinfo_rep* devinfo, uint32_t* index) {
    return entry(__func__, [&] {
        const Represented& represented = live<DevInfoRep>(devinfo).represented;
        out(index) = first_interface_index + 0x1000 + represented.vhca_id;
    });
}

doca_error_t doca_devinfo_rep_get_ib_port(const doca_devinfo_rep* devinfo, uint16_t* port) {
    return entry(__func__, [&] {
        constexpr std::array first_of_type{1, 2, 130};
        const Represented& represented = live<DevInfoRep>(devinfo).represented;
        out(port) = static_cast<uint16_t>(first_of_type.at(represented.type) + represented.number);
    });
}

doca_error_t doca_devinfo_rep_get_data_direct_pci_dev(doca_devinfo_rep* devinfo, char* address) {
    return entry(__func__, [&] {
        const bool emulated = live<DevInfoRep>(devinfo).represented.emulated != nullptr;
        out(address);
        return emulated ? DOCA_ERROR_NOT_SUPPORTED : DOCA_ERROR_NOT_FOUND;
    });
}
