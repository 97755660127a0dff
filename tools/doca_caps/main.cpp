// doca_caps: the devices, representors and libraries, in the layout that scripts read on a card.
#include <doca_rdma.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <getopt.h>

#include <algorithm>
#include <array>

#include "base/os.hpp"
#include "base/text.hpp"
#include "diag/finding.hpp"
#include "doca_caps/capabilities.hpp"
#include "softdpu/release.hpp"

namespace softdpu::caps {
namespace {

constexpr const char* usage = R"(Usage: doca_caps [options]

With no option, prints what each library can do on each device of this side.

  --list-devs          the devices and their addresses
  --list-rep-devs      each device's representors
  --list-libs          which libraries are installed
  -p, --pci-addr PCI   only the devices at this address
  --lib NAME           only this library
  -v, --version        the DOCA release
  -h, --help           this text
)";

constexpr std::array function_types{"PF", "VF", "SF"};

void require(doca_error_t result) {
    if (result != DOCA_SUCCESS) throw std::runtime_error(doca_error_get_descr(result));
}

// Scripts tell the levels apart by their indentation.
template <class Value>
void print_field(int indent, std::string_view name, const Value& value) {
    fmt::print("{:{}}{:<45} {}\n", "", indent, name, value);
}

/// Prints nothing if the device has no such attribute.
template <class Device, class Value>
void print_number(int indent, const char* name, doca_error_t (*get)(const Device*, Value*),
                  const Device* device) {
    if (Value value{}; get(device, &value) == DOCA_SUCCESS) print_field(indent, name, value);
}

template <class Device>
void print_name(int indent, const char* name, doca_error_t (*get)(const Device*, char*, uint32_t),
                const Device* device) {
    std::array<char, 256> text{};
    require(get(device, text.data(), text.size()));
    if (text[0] != '\0') print_field(indent, name, text.data());
}

std::string in_groups(const uint8_t* ipv6) {
    std::string text;
    for (int i = 0; i < DOCA_DEVINFO_IPV6_ADDR_SIZE; i += 2)
        text += fmt::format("{}{:02x}{:02x}", i != 0 ? ":" : "", ipv6[i], ipv6[i + 1]);
    return text;
}

void print_gids(doca_devinfo* device) {
    uint32_t size = 0;
    require(doca_rdma_cap_get_gid_table_size(device, &size));
    print_field(8, "gid_table_size", size);
    std::vector<doca_rdma_gid> gids(size);
    require(doca_rdma_cap_get_gid(device, 0, size, gids.data()));
    for (uint32_t i = 0; i < size; ++i) {
        if (std::ranges::any_of(gids[i].raw, std::identity()))
            print_field(8, fmt::format("GID[{}]", i), in_groups(gids[i].raw));
    }
}

void print_device(doca_devinfo* device) {
    print_name(8, "ibdev_name", doca_devinfo_get_ibdev_name, device);
    print_name(8, "iface_name", doca_devinfo_get_iface_name, device);
    print_number(8, "iface_index", doca_devinfo_get_iface_index, device);
    doca_pci_func_type type{};
    require(doca_devinfo_get_pci_func_type(device, &type));
    print_field(8, "pci_func_type", function_types.at(type));
    print_number(8, "uplink_ib_port", doca_devinfo_get_uplink_ib_port, device);
    print_number(8, "vhca_id", doca_devinfo_get_vhca_id, device);
    std::array<uint8_t, DOCA_DEVINFO_MAC_ADDR_SIZE> mac{};
    std::array<uint8_t, DOCA_DEVINFO_IPV4_ADDR_SIZE> ipv4{};
    std::array<uint8_t, DOCA_DEVINFO_IPV6_ADDR_SIZE> ipv6{};
    require(doca_devinfo_get_mac_addr(device, mac.data(), mac.size()));
    require(doca_devinfo_get_ipv4_addr(device, ipv4.data(), ipv4.size()));
    require(doca_devinfo_get_ipv6_addr(device, ipv6.data(), ipv6.size()));
    print_field(8, "mac_addr", fmt::format("{:02x}", fmt::join(mac, ":")));
    print_field(8, "ipv4_addr", fmt::format("{}", fmt::join(ipv4, ".")));
    print_field(8, "ipv6_addr", in_groups(ipv6.data()));
    print_gids(device);
}

void print_representor(const doca_devinfo_rep* representor, bool emulated) {
    std::array<char, DOCA_DEVINFO_REP_PCI_ADDR_SIZE> address{};
    doca_pci_func_type type{};
    uint8_t hotplug = 0;
    require(doca_devinfo_rep_get_pci_addr_str(representor, address.data()));
    require(doca_devinfo_rep_get_pci_func_type(representor, &type));
    require(doca_devinfo_rep_get_is_hotplug(representor, &hotplug));
    fmt::print("        representor-PCI: {}\n", address.data());
    print_field(12, "pci_func_type", function_types.at(type));
    print_field(12, "hotplug", hotplug != 0 ? "yes" : "no");
    print_name(12, "vuid", doca_devinfo_rep_get_vuid, representor);
    print_field(12, "rep_type", emulated ? "EMULATED" : "NET");
    print_number(12, "vhca_id", doca_devinfo_rep_get_vhca_id, representor);
    if (emulated) return;
    print_name(12, "iface_name", doca_devinfo_rep_get_iface_name, representor);
    print_number(12, "iface_index", doca_devinfo_rep_get_iface_index, representor);
    print_number(12, "ib_port", doca_devinfo_rep_get_ib_port, representor);
    print_number(12, "host_index", doca_devinfo_rep_get_host_index, representor);
    print_number(12, "pf_index", doca_devinfo_rep_get_pf_index, representor);
    print_number(12, "vf_index", doca_devinfo_rep_get_vf_index, representor);
    print_number(12, "sf_index", doca_devinfo_rep_get_sf_index, representor);
}

void print_representors(doca_devinfo* device) {
    uint8_t has_any = 0;
    require(doca_devinfo_rep_cap_is_filter_all_supported(device, &has_any));
    if (has_any == 0) return;
    doca_dev* opened = nullptr;
    require(doca_dev_open(device, &opened));
    for (const int filter : {DOCA_DEVINFO_REP_FILTER_NET, DOCA_DEVINFO_REP_FILTER_EMULATED}) {
        doca_devinfo_rep** list = nullptr;
        uint32_t count = 0;
        require(doca_devinfo_rep_create_list(opened, filter, &list, &count));
        for (uint32_t i = 0; i < count; ++i)
            print_representor(list[i], filter == DOCA_DEVINFO_REP_FILTER_EMULATED);
        require(doca_devinfo_rep_destroy_list(list));
    }
    require(doca_dev_close(opened));
}

void print_capabilities(doca_devinfo* device, const std::vector<Library>& wanted) {
    diag::divert_findings(
        [](const diag::Finding&) {});  // To ask for what is absent is no mistake here.
    for (const Library& library : wanted) {
        void* loaded = library.capabilities.empty() ? nullptr : library.load();
        if (loaded == nullptr) continue;
        fmt::print("    {}\n", library.name);
        for (const Capability& each : library.capabilities)
            print_field(8, each.label, each.ask(loaded, each.function, device));
    }
}

void for_each_device(const std::string& address, const std::function<void(doca_devinfo*)>& print) {
    doca_devinfo** list = nullptr;
    uint32_t count = 0;
    require(doca_devinfo_create_list(&list, &count));
    bool found = false;
    for (uint32_t i = 0; i < count; ++i) {
        uint8_t wanted = 1;
        if (!address.empty())
            require(doca_devinfo_is_equal_pci_addr(list[i], address.c_str(), &wanted));
        if (wanted == 0) continue;
        found = true;
        std::array<char, DOCA_DEVINFO_PCI_ADDR_SIZE> own{};
        require(doca_devinfo_get_pci_addr_str(list[i], own.data()));
        fmt::print("PCI: {}\n", own.data());
        print(list[i]);
    }
    require(doca_devinfo_destroy_list(list));
    if (!found) throw std::runtime_error("no DOCA device was found at " + address);
}

std::vector<Library> libraries_named(const std::string& name) {
    std::vector<Library> wanted = libraries();
    std::erase_if(wanted, [&](const Library& library) { return library.name != name; });
    if (wanted.empty())
        throw std::runtime_error("there is no library '" + name + "'; see --list-libs");
    return wanted;
}

int run(int argc, char** argv) {
    const std::array<option, 8> options{{{"list-devs", no_argument, nullptr, 'D'},
                                         {"list-rep-devs", no_argument, nullptr, 'R'},
                                         {"list-libs", no_argument, nullptr, 'L'},
                                         {"pci-addr", required_argument, nullptr, 'p'},
                                         {"lib", required_argument, nullptr, 'l'},
                                         {"version", no_argument, nullptr, 'v'},
                                         {"help", no_argument, nullptr, 'h'},
                                         {}}};
    std::string given;
    std::string address;
    std::vector<Library> wanted = libraries();
    for (int letter = 0;
         (letter = getopt_long(argc, argv, "p:vh", options.data(), nullptr)) != -1;) {
        given += static_cast<char>(letter);
        if (letter == 'p') address = optarg;
        if (letter == 'l') wanted = libraries_named(optarg);
    }
    const auto any_of = [&](const char* letters) {
        return given.find_first_of(letters) != std::string::npos;
    };
    if (any_of("?") || optind != argc) {
        fmt::print(stderr, "{}", usage);
        return 2;
    }
    if (any_of("h")) {
        fmt::print("{}", usage);
    } else if (any_of("v")) {
        fmt::print("DOCA SDK version (SoftDPU): {}",
                   read_file(cli::Release::chosen().tree() / "VERSION"));
    } else if (any_of("L")) {
        for (const Library& library : wanted)
            print_field(0, library.name, library.load() != nullptr ? "installed" : "not installed");
    } else {
        for_each_device(address, [&](doca_devinfo* device) {
            if (any_of("D")) print_device(device);
            if (any_of("R")) print_representors(device);
            if (!any_of("DR")) print_capabilities(device, wanted);
        });
    }
    return 0;
}

}  // namespace
}  // namespace softdpu::caps

int main(int argc, char** argv) try {
    return softdpu::caps::run(argc, argv);
} catch (const std::exception& error) {
    std::fprintf(stderr, "doca_caps: %s\n", softdpu::printable(error.what()).c_str());
    return 1;
}
