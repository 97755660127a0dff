// Our copy of an emulated function's directory in sysfs.
#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "preload/files.hpp"
#include "vfio/driver.hpp"

namespace softdpu::vfio {
namespace {

std::string resource_table(const lab::EmulatedFunction& function) {
    std::string table;
    for (size_t i = 0; i < 7; ++i) {
        const lab::Bar bar =
            i < function.layout().bars.size() ? function.layout().bars[i] : lab::Bar{};
        const uint64_t start = bar.size() == 0 ? 0 : (8 * (function.slot() + 1) + i) * GiB;
        const uint64_t flags =
            bar.io ? 0x100 : 0x200 | (bar.wide ? 0x100000 : 0) | (bar.prefetchable ? 0x2000 : 0);
        table += fmt::format("{:#018x} {:#018x} {:#018x}\n", start,
                             start == 0 ? 0 : start + bar.size() - 1, start == 0 ? 0 : flags);
    }
    return table;
}

// The identity may change between runs, so each version of it gets a directory.
std::string describe(const lab::EmulatedFunction& function) {
    namespace fs = std::filesystem;
    const ConfigSpace config = config_space_of(function);
    const std::string_view config_text(reinterpret_cast<const char*>(config.data()), config.size());
    const fs::path root = function.sysfs_path();
    const fs::path finished = root / fmt::format("{:016x}", hash(config_text));
    if (fs::exists(finished)) return finished;

    const fs::path draft = root / fmt::format("draft-{}", gettid());
    fs::create_directories(draft);
    const auto put = [&](const char* name, std::string_view text) {
        std::ofstream(draft / name) << text;
    };
    const lab::PciIdentity identity = function.state().identity;
    put("vendor", fmt::format("{:#06x}\n", identity.vendor));
    put("device", fmt::format("{:#06x}\n", identity.device));
    put("subsystem_vendor", fmt::format("{:#06x}\n", identity.subsystem_vendor));
    put("subsystem_device", fmt::format("{:#06x}\n", identity.subsystem));
    put("class", fmt::format("{:#08x}\n", identity.class_code));
    put("revision", fmt::format("{:#04x}\n", identity.revision));
    put("numa_node", "-1\n");
    put("resource", resource_table(function));
    put("config", config_text);
    for (const auto& [link, target] :
         {std::pair{"iommu_group", fmt::format("iommu_groups/{}", function.vfio_group())},
          std::pair{"driver", std::string("drivers/vfio-pci")}}) {
        fs::create_directories(root / target);
        fs::create_directory_symlink("../" + target, draft / link);
    }
    std::error_code beaten_to_it;
    fs::rename(draft, finished, beaten_to_it);
    fs::remove_all(draft);
    return finished;
}

}  // namespace
}  // namespace softdpu::vfio

std::string softdpu::preload::redirected(const char* path) {
    constexpr std::string_view devices = "/sys/bus/pci/devices/";
    if (std::strncmp(path, devices.data(), devices.size()) != 0) return {};
    const std::string_view rest = path + devices.size();
    const std::string_view name = rest.substr(0, rest.find('/'));
    try {
        for (const auto& function : lab::EmulatedFunction::list()) {
            if (function->plugged() && name == function->host_address().text())
                return vfio::describe(*function) + std::string(rest.substr(name.size()));
        }
    } catch (const std::exception& error) {
        diag::report({diag::system_failure, error.what(), 0});
    }
    return {};
}
