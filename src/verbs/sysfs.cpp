// Our copy of what Linux shows of RDMA devices in /sys and /dev. It lies in the lab's directory.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "fabric/remote/transport.hpp"
#include "lab/card.hpp"
#include "lab/settings.hpp"
#include "preload/files.hpp"
#include "verbs/device.hpp"

namespace softdpu::verbs {
namespace {

struct Tree {
    std::map<std::string, std::string> files;
    std::map<std::string, std::string> links;
};

std::string in_groups(std::span<const uint8_t> bytes) {
    std::vector<std::string> groups;
    for (size_t i = 0; i < bytes.size(); i += 2)
        groups.push_back(fmt::format("{:02x}{:02x}", bytes[i], bytes[i + 1]));
    return fmt::format("{}", fmt::join(groups, ":"));
}

std::string number_text(dev_t number) {
    return fmt::format("{}:{}", major(number), minor(number));
}

void describe_port(Tree& tree, const std::string& port, const lab::Function& function) {
    tree.files[port + "state"] = "4: ACTIVE";
    tree.files[port + "phys_state"] = "5: LinkUp";
    tree.files[port + "link_layer"] = "Ethernet";
    tree.files[port + "rate"] = fmt::format("{} Gb/sec", lab::card().port_gigabits);
    tree.files[port + "lid"] = "0x0";
    tree.files[port + "pkeys/0"] = "0xffff";
    for (uint32_t i = 0; i < device::gid_table_size; ++i) {
        tree.files[fmt::format("{}gids/{}", port, i)] = in_groups(device::gid_at(function, i));
        tree.files[fmt::format("{}gid_attrs/types/{}", port, i)] =
            i % 2 == 0 ? "IB/RoCE v1" : "RoCE v2";
        tree.files[fmt::format("{}gid_attrs/ndevs/{}", port, i)] = function.interface;
    }
}

// UCX finds a device's PCI address in the path that its link leads to.
void describe_device(Tree& tree, const lab::Function& function) {
    const std::string pci = fmt::format("devices/pci{:04x}:{:02x}/{}/", function.pci.domain,
                                        function.pci.bus, function.pci.text());
    tree.files["sys/" + pci + "vendor"] = fmt::format("{:#06x}", pci_vendor);
    tree.files["sys/" + pci + "device"] = fmt::format("{:#06x}", pci_device());
    tree.files["sys/" + pci + "numa_node"] = "-1";
    tree.files["sys/" + pci + "modalias"] =
        fmt::format("pci:v{0:08X}d{1:08X}sv{0:08X}sd00000001bc02sc00i00", pci_vendor, pci_device());

    const std::string own = pci + "infiniband/" + function.name;
    const auto address = function.ipv6();
    tree.links["sys/class/infiniband/" + function.name] = "../../" + own;
    tree.links["sys/" + own + "/device"] = "../..";
    tree.files["sys/" + own + "/node_type"] = "1: CA";
    tree.files["sys/" + own + "/node_guid"] = in_groups(std::span(address).subspan(8));
    tree.files["sys/" + own + "/board_id"] = "SOFTDPU";
    describe_port(tree, "sys/" + own + "/ports/1/", function);

    const std::string name = fmt::format("uverbs{}", function.index);
    const std::string verbs = pci + "infiniband_verbs/" + name;
    tree.links["sys/class/infiniband_verbs/" + name] = "../../" + verbs;
    tree.links["sys/" + verbs + "/device"] = "../..";
    tree.files["sys/" + verbs + "/ibdev"] = function.name;
    tree.files["sys/" + verbs + "/dev"] = number_text(device_number(function));
    tree.files["sys/" + verbs + "/abi_version"] = "1";
    tree.links["dev/infiniband/" + name] =
        "/dev/null";  // For those who ask what kind of file it is.
}

Tree describe_side() {
    Tree tree;
    tree.files["sys/class/infiniband_verbs/abi_version"] = "6";
    tree.files["sys/class/misc/rdma_cm/abi_version"] = "4";
    tree.files["sys/class/misc/rdma_cm/dev"] = number_text(connection_manager_number());
    tree.links["dev/infiniband/rdma_cm"] = "/dev/null";
    for (const lab::Function& function : devices()) describe_device(tree, function);
    return tree;
}

// The processes of a lab that would write the same tree share one.
std::string write_tree() {
    namespace fs = std::filesystem;
    const Tree tree = describe_side();
    std::string contents;
    for (const auto& [path, text] : tree.files) contents += path + text;
    const lab::Directory lab(lab::settings().lab);
    const fs::path finished = fs::path(lab.path()) / fmt::format("sysfs-{:016x}", hash(contents));
    if (fs::exists(finished)) return finished;

    const Fd exclusive = lab.exclude_other_changes();
    if (fs::exists(finished)) return finished;
    const fs::path draft = fs::path(lab.path()) / "sysfs-draft";
    fs::remove_all(draft);
    for (const auto& [path, text] : tree.files) {
        fs::create_directories((draft / path).parent_path());
        if (!(std::ofstream(draft / path) << text << std::endl))
            throw_errno("write " + (draft / path).string());
    }
    for (const auto& [path, target] : tree.links) {
        fs::create_directories((draft / path).parent_path());
        fs::create_symlink(target, draft / path);
    }
    fs::rename(draft, finished);
    return finished;
}

bool is_under(std::string_view path, std::string_view folder) {
    return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

}  // namespace
}  // namespace softdpu::verbs

std::string softdpu::preload::redirected(const char* path) {
    using verbs::is_under;
    const bool is_device = is_under(path, "/dev/infiniband");
    if (!is_device && !is_under(path, "/sys/class/infiniband") &&
        !is_under(path, "/sys/class/infiniband_verbs") &&
        !is_under(path, "/sys/class/misc/rdma_cm"))
        return {};
    // UCX passes over a device whose file it cannot find.
    if (is_device && fabric::looking_for_real_devices) return "/nonexistent";
    try {
        static const std::string& root = *new std::string(verbs::write_tree());
        return root + path;
    } catch (const diag::Failure& failure) {
        diag::report({failure.rule(), failure.what(), 0});
    } catch (const std::exception& error) {
        diag::report({diag::system_failure, error.what(), 0});
    }
    return {};
}
