// Our copies of the directories in /sys and /dev that show emulated functions.
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "diag/finding.hpp"
#include "preload/files.hpp"
#include "vfio/config_space.hpp"

namespace softdpu::vfio {
namespace {

namespace fs = std::filesystem;
using Functions = std::vector<std::shared_ptr<lab::EmulatedFunction>>;

constexpr std::string_view devices_folder = "/sys/bus/pci/devices";
constexpr std::string_view groups_folder = "/sys/kernel/iommu_groups";
constexpr std::string_view nodes_folder = "/dev/vfio";

/// What stands for a node in /dev/vfio in all calls but open: a character device that all may use.
constexpr const char* any_node = "/dev/null";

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

/// A directory that `fill` has filled. Each version gets its own, so none changes under a reader.
template <class Fill>
fs::path directory_for(const lab::EmulatedFunction& function, std::string_view version, Fill fill) {
    const fs::path root = function.sysfs_path();
    fs::path finished = root / fmt::format("{:016x}", hash(version));
    if (fs::exists(finished)) return finished;
    const fs::path draft = root / fmt::format("draft-{}", gettid());
    fs::create_directories(draft);
    fill(draft, finished);
    std::error_code beaten_to_it;
    fs::rename(draft, finished, beaten_to_it);
    fs::remove_all(draft);
    return finished;
}

std::string group_name(const lab::EmulatedFunction& function) {
    return std::to_string(function.vfio_group());
}

// Links are absolute, because some programs resolve them as text.
fs::path describe(const lab::EmulatedFunction& function) {
    const ConfigSpace config(function);
    const std::string_view config_text(reinterpret_cast<const char*>(config.bytes().data()),
                                       ConfigSpace::size);
    const fs::path whole =
        directory_for(function, config_text, [&](const fs::path& draft, const fs::path& finished) {
            const std::string address = function.host_address().text();
            const auto put = [&](const char* name, std::string_view text) {
                std::ofstream(draft / address / name) << text;
            };
            const lab::PciIdentity identity = function.state().identity;
            fs::create_directory(draft / address);
            put("vendor", fmt::format("{:#06x}\n", identity.vendor));
            put("device", fmt::format("{:#06x}\n", identity.device));
            put("subsystem_vendor", fmt::format("{:#06x}\n", identity.subsystem_vendor));
            put("subsystem_device", fmt::format("{:#06x}\n", identity.subsystem));
            put("class", fmt::format("{:#08x}\n", identity.class_code));
            put("revision", fmt::format("{:#04x}\n", identity.revision));
            put("irq", "0\n");
            put("numa_node", "-1\n");
            put("resource", resource_table(function));
            put("config", config_text);
            const fs::path group = fs::path("iommu_groups") / group_name(function);
            fs::create_directories(draft / group / "devices");
            fs::create_directories(draft / "drivers/vfio-pci");
            fs::create_symlink(finished / address, draft / group / "devices" / address);
            fs::create_symlink(finished / group, draft / address / "iommu_group");
            fs::create_symlink(finished / "drivers/vfio-pci", draft / address / "driver");
        });
    return whole / function.host_address().text();
}

/// What we add to one of the three folders: each name, and what stands for it.
std::map<std::string, fs::path> entries_of(std::string_view folder, const Functions& functions) {
    std::map<std::string, fs::path> entries;
    if (folder == nodes_folder) entries["vfio"] = any_node;
    for (const auto& function : functions) {
        if (folder == devices_folder) {
            entries[function->host_address().text()] = describe(*function);
        } else {
            entries[group_name(*function)] =
                folder == nodes_folder ? any_node : describe(*function) / "iommu_group/.";
        }
    }
    return entries;
}

/// A folder of links: to our entries, and to the real folder's.
fs::path listing(std::string_view folder, const Functions& functions) {
    std::map<std::string, fs::path> entries = entries_of(folder, functions);
    // Through another name, or we would be asked again.
    const std::string real = "/proc/self/root" + std::string(folder);
    if (fs::exists(real)) {
        for (const std::string& name : list_directory(real))
            entries.try_emplace(name, fs::path(folder) / name);
    }
    std::string version;
    for (const auto& [name, target] : entries) version += name + target.string();
    return directory_for(*functions.front(), version, [&](const fs::path& draft, const fs::path&) {
        for (const auto& [name, target] : entries) fs::create_symlink(target, draft / name);
    });
}

/// `rest` is what follows the folder's name in the path.
std::string redirect(std::string_view folder, std::string_view rest) {
    Functions functions = lab::EmulatedFunction::list();
    std::erase_if(functions, [](const auto& function) { return !function->plugged(); });
    rest.remove_prefix(std::min(rest.find_first_not_of('/'), rest.size()));
    if (rest.empty()) return functions.empty() ? "" : listing(folder, functions).string() + "/.";
    const std::string name(rest.substr(0, rest.find('/')));
    const auto entries = entries_of(folder, functions);
    const auto entry = entries.find(name);
    return entry != entries.end() ? entry->second.string().append(rest.substr(name.size())) : "";
}

}  // namespace
}  // namespace softdpu::vfio

std::string softdpu::preload::redirected(const char* path) {
    using namespace vfio;
    const std::string_view whole = path;
    for (const std::string_view folder : {devices_folder, groups_folder, nodes_folder}) {
        if (whole != folder && !(whole.starts_with(folder) && whole[folder.size()] == '/'))
            continue;
        try {
            return redirect(folder, whole.substr(folder.size()));
        } catch (const std::exception& error) {
            diag::report({diag::system_failure, error.what(), 0});
        }
    }
    return {};
}
