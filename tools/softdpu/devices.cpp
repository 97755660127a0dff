#include "softdpu/devices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "lab/emulated_function.hpp"
#include "lab/settings.hpp"

namespace softdpu::cli {

void print_devices(bool as_json) {
    const lab::Settings settings = lab::Settings::from_environment();
    const lab::Topology& node = settings.topology;
    auto devices = nlohmann::ordered_json::array();
    for (const lab::Function& function : node.functions(settings.side)) {
        devices.push_back({{"name", function.name},
                           {"pci", function.pci.text()},
                           {"kind", "nic"},
                           {"function", function.type()},
                           {"interface", function.interface},
                           {"mac", fmt::format("{:02x}", fmt::join(function.mac(), ":"))},
                           {"ipv4", fmt::format("{}", fmt::join(function.ipv4(), "."))}});
    }
    if (settings.side == lab::Side::host) {
        devices.push_back({{"name", "gpu0"}, {"pci", node.gpu.text()}, {"kind", "gpu"}});
    } else {
        for (const lab::Function* function : node.represented()) {
            devices.push_back({{"name", function->representor_name()},
                               {"pci", function->pci.text()},
                               {"kind", "representor"},
                               {"function", function->type()},
                               {"interface", function->representor_interface()},
                               {"vuid", function->vuid()}});
        }
    }

    for (const auto& function : lab::EmulatedFunction::list()) {
        if (settings.side == lab::Side::host && !function->plugged()) continue;
        auto& device =
            devices.emplace_back(nlohmann::ordered_json{{"name", function->vuid()},
                                                        {"pci", function->host_address().text()},
                                                        {"kind", "emulated"}});
        if (function->plugged()) device["vfio_group"] = function->vfio_group();
    }
    if (as_json) return fmt::print("{}\n", devices.dump(2));
    const auto print_row = [](const auto&... cells) {
        std::string row = fmt::format("{:<19} {:<13} {:<12} {:<16} {:<18} {}", cells...);
        fmt::print("{}\n", row.erase(row.find_last_not_of(' ') + 1));
    };
    print_row("NAME", "PCI", "KIND", "INTERFACE", "MAC", "IPV4");
    for (const auto& device : devices) {
        const auto cell = [&](const char* key) { return device.value(key, ""); };
        const std::string interface = device.contains("vfio_group")
                                          ? "VFIO group " + device["vfio_group"].dump()
                                          : cell("interface");
        print_row(cell("name"), cell("pci"), cell("kind"), interface, cell("mac"), cell("ipv4"));
    }
}

}  // namespace softdpu::cli
