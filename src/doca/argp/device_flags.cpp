#include "doca/argp/device_flags.hpp"

#include "base/scope_exit.hpp"
#include "doca/common/dev.hpp"

namespace softdpu::doca {
namespace {

std::string identifier_of(const lab::Function& function) {
    return function.sub_function ? fmt::format("aux/{}", function.index)
                                 : "pci/" + function.pci.text();
}

[[noreturn]] void refuse_device(const GivenFlag& flag, const std::string& why) {
    throw UsageError{DOCA_ERROR_NOT_FOUND, fmt::format("{}{} '{}': {}", flag.origin,
                                                       flag.param->spelling(), flag.value, why)};
}

doca_dev_rep* open_host_representor(const Dev& dev) {
    doca_devinfo_rep** list = nullptr;
    uint32_t count = 0;
    DevInfoRep::create_list(dev, DOCA_DEVINFO_REP_FILTER_NET, list, count);
    const ScopeExit release([&] { DevInfoRep::destroy_list(list); });
    for (doca_devinfo_rep* handle : std::span(list, count)) {
        auto& info = live<DevInfoRep>(handle);
        if (info.represented.port == dev.function().port) return (new DevRep(info))->handle.get();
    }
    return nullptr;
}

}  // namespace

doca_argp_device_rep_ctx& open_named_device(GivenFlag& flag) {
    const size_t comma = flag.value.find(',');
    std::string wanted = flag.value.substr(0, comma);
    if (wanted.starts_with("pci/")) {
        if (const auto address = lab::PciAddress::parse(wanted.substr(4)))
            wanted = "pci/" + address->text();
    }
    const char* arguments = comma != std::string::npos ? flag.value.c_str() + comma + 1 : nullptr;

    doca_devinfo** list = nullptr;
    uint32_t count = 0;
    DevInfo::create_list(list, count);
    const ScopeExit release([&] { DevInfo::destroy_list(list); });
    std::string known;
    for (doca_devinfo* handle : std::span(list, count)) {
        const auto& info = live<DevInfo>(handle);
        known += " " + identifier_of(info.function);
        if (identifier_of(info.function) != wanted) continue;

        const bool representor = flag.param->type == DOCA_ARGP_TYPE_DEVICE_REP;
        if (representor && !info.has_representors())
            refuse_device(flag, "only the DPU's ports have representors");
        if (representor && arguments != nullptr && std::string_view(arguments).starts_with("pf")) {
            refuse_device(
                flag, fmt::format("the only representor is the host function's, which is {} alone",
                                  wanted));
        }
        Dev& dev = Dev::open(info);
        flag.device = {{dev.handle.get(), arguments},
                       representor ? open_host_representor(dev) : nullptr};
        return flag.device;
    }
    refuse_device(flag, "this side has only" + known);
}

}  // namespace softdpu::doca
