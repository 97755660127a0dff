// Devices and representors.
#pragma once

#include <doca_dev.h>

#include <memory>

#include "device/memory/segment.hpp"
#include "doca/common/object/handle.hpp"
#include "lab/emulated_function.hpp"
#include "lab/settings.hpp"

struct ibv_pd;

namespace softdpu::doca {

/// Linux knows none of our interfaces, so their indexes lie far from those that it gives out.
inline constexpr uint32_t first_interface_index = 0x5d000000;
/// On a switch's RDMA device, the port that follows those of all representors.
inline constexpr uint16_t uplink_ib_port = 257;

/// Lives while a list holds it or its device is open.
class DevInfo {
public:
    using CType = doca_devinfo;
    explicit DevInfo(const lab::Function& function) : function(function) {}

    static void create_list(doca_devinfo**& list, uint32_t& count);
    static void destroy_list(doca_devinfo** list);

    // These two also notice a search that fails, in order to say which side has the device.
    bool has_pci_address(const char* text) const;
    const std::string& name() const;

    bool on_dpu() const { return function.side == lab::Side::dpu; }
    bool has_representors() const { return on_dpu() && function.physical(); }
    bool can_emulate() const;

    const lab::Function& function;
    Handle<CType> handle{this};
};

/// One object for each open device and domain, counted.
class Dev {
public:
    using CType = doca_dev;
    /// A protection domain that the program made with libibverbs.
    struct Bridged {
        ibv_pd* pd = nullptr;
        device::Domain domain{};
    };

    Dev(std::shared_ptr<DevInfo> info, Bridged bridged)
        : info_(std::move(info)), bridged_(bridged) {}

    static Dev& open(const DevInfo& info);
    static Dev& open_in(Bridged bridged);
    void close();

    DevInfo& info() const { return *info_; }
    const lab::Function& function() const { return info_->function; }
    device::Domain domain() const { return {1U << function().index, bridged_.domain.number}; }
    /// Null unless it is bridged.
    ibv_pd* pd() const { return bridged_.pd; }

    Handle<CType> handle{this};

private:
    std::shared_ptr<DevInfo> info_;
    Bridged bridged_;
    unsigned opens_ = 0;
};

/// The bit that stands for a device in a set of them.
inline uint32_t device_bit(const lab::Function& function) {
    return 1U << function.index;
}

/// A function behind the card's switch, or an emulated one, as the DPU sees it.
struct Represented {
    static Represented of(const lab::Function& function);

    lab::PciAddress pci;
    std::string interface;  ///< Its port on the switch, such as "pf0sf1".
    std::string netdev;     ///< What Linux would call that port.
    std::string vuid;
    uint16_t vhca_id = 0;
    uint8_t port = 0;
    doca_pci_func_type type = DOCA_PCI_FUNC_TYPE_PF;
    uint8_t number = 0;  ///< Of a virtual function or a sub-function.
    lab::Side side = lab::Side::host;
    /// Null if it is emulated, or exists only because the program named it.
    const lab::Function* function = nullptr;
    std::shared_ptr<lab::EmulatedFunction> emulated{};
};

class DevInfoRep : public std::enable_shared_from_this<DevInfoRep> {
public:
    using CType = doca_devinfo_rep;
    explicit DevInfoRep(Represented represented) : represented(std::move(represented)) {}

    static void create_list(const Dev& dev, int filter, doca_devinfo_rep**& list, uint32_t& count);
    static void create_list(std::vector<std::shared_ptr<DevInfoRep>> infos,
                            doca_devinfo_rep**& list, uint32_t& count);
    static void destroy_list(doca_devinfo_rep** list);
    static std::shared_ptr<DevInfoRep> of(const std::shared_ptr<lab::EmulatedFunction>& function);

    const Represented represented;
    Handle<CType> handle{this};
};

class DevRep {
public:
    using CType = doca_dev_rep;
    explicit DevRep(DevInfoRep& info) : info(info.shared_from_this()) {}

    const std::shared_ptr<DevInfoRep> info;
    Handle<CType> handle{this};
};

doca_pci_func_type type_of(const lab::Function& function);

lab::PciAddress parse_pci_argument(const char* text);
/// The same for a device or representor, where leading zeroes may not be left out.
lab::PciAddress parse_device_address(const char* text);

}  // namespace softdpu::doca
