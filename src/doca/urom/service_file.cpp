#include "doca/urom/service_file.hpp"

#include <arpa/inet.h>
#include <net/if.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "base/os.hpp"
#include "base/text.hpp"
#include "doca/common/object/violation.hpp"
#include "lab/settings.hpp"

namespace softdpu::urom {
namespace {

/// The node whose `side` has the address `name`.
std::optional<unsigned> node_with_address(const std::string& name, lab::Side side) {
    std::array<uint8_t, 4> address{};
    if (inet_pton(AF_INET, name.c_str(), address.data()) != 1) return std::nullopt;
    for (lab::Function function : lab::settings().topology.functions(side)) {
        for (unsigned node = 0; node < lab::max_nodes; ++node) {
            function.node = static_cast<uint8_t>(node);
            if (function.ipv4() == address) return node;
        }
    }
    return std::nullopt;
}

std::string host_name() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

bool is_this_host(const std::string& name) {
    const auto first_label = [](const std::string& text) { return text.substr(0, text.find('.')); };
    return name == "localhost" || name == "127.0.0.1" ||
           first_label(name) == first_label(host_name()) ||
           node_with_address(name, lab::Side::host) == lab::settings().node;
}

/// Either side's address for the port will do.
bool is_address_of(const lab::PciAddress& pci, const lab::Function& device) {
    const auto& others = lab::settings().topology.functions(other(device.side));
    return pci == device.pci ||
           std::any_of(others.begin(), others.end(), [&](const auto& function) {
               return function.port == device.port && function.pci == pci;
           });
}

// UCX knows nothing of the lab's own devices, such as mlx5_0:1.
std::string real_interfaces(const std::string& devices) {
    std::string kept;
    for (const std::string& name : split(devices, ",")) {
        if (if_nametoindex(name.c_str()) != 0) kept += (kept.empty() ? "" : ",") + name;
    }
    return kept;
}

}  // namespace

Placement place_service(const lab::Function& device) {
    const std::string path = environment("DOCA_UROM_SERVICE_FILE");
    if (path.empty()) return {device.node, ""};

    std::istringstream lines(read_text_file(path));
    std::string line;
    for (int number = 1; std::getline(lines, line); ++number) {
        const std::vector<std::string> fields = split(line, " \t\r");
        if (fields.empty() || fields[0].starts_with('#')) continue;
        const auto pci = fields.size() == 5 ? lab::PciAddress::parse(fields[3]) : std::nullopt;
        if (!pci || fields[1] != "dpu") {
            throw diag::Failure(
                diag::config_invalid,
                fmt::format("{}:{}: expected HOST dpu DPU_HOST PCI_ADDRESS DEVICES", path, number));
        }
        if (is_this_host(fields[0]) && is_address_of(*pci, device)) {
            return {node_with_address(fields[2], lab::Side::dpu).value_or(device.node),
                    real_interfaces(fields[4])};
        }
    }
    throw doca::Violation(diag::config_invalid, DOCA_ERROR_NOT_FOUND,
                          fmt::format("{} has no line for host {} and device {}", path, host_name(),
                                      device.pci.text()));
}

}  // namespace softdpu::urom
