// The configuration file. docs/configuration.md describes it.
// toml++ 3.3 asserts, or under NDEBUG assumes, that a table's name is well formed, just before the
// check that would say what is wrong with it.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>
#include <numeric>
#include <set>

#include "base/os.hpp"
#include "base/text.hpp"
#include "diag/finding.hpp"
#include "lab/card.hpp"
#include "lab/settings.hpp"

namespace softdpu::lab {
namespace {

constexpr int64_t config_version = 1;
/// Where the numbers of the host's sub-functions begin, if only their count is given.
constexpr uint8_t first_on_host = 64;

struct LimitKey {
    const char* name;
    uint64_t Limits::*field;
    uint64_t most;
};

constexpr std::array limit_keys{
    LimitKey{"dma_task_bytes", &Limits::dma_task_bytes, 2 * GiB},
    LimitKey{"buf_list_length", &Limits::buf_list_length, 64},
    LimitKey{"rdma_message_bytes", &Limits::rdma_message_bytes, 2 * GiB},
    LimitKey{"rdma_queue_size", &Limits::rdma_queue_size, 65536},
    LimitKey{"rdma_connections", &Limits::rdma_connections, 32768},
    LimitKey{"comch_clients", &Limits::comch_clients, 4096},
    LimitKey{"comch_buffer_bytes", &Limits::comch_buffer_bytes, GiB},
    LimitKey{"dpa_cores", &Limits::dpa_cores, 16},
    LimitKey{"dpa_units_per_core", &Limits::dpa_units_per_core, 16},
    LimitKey{"dpa_heap_bytes", &Limits::dpa_heap_bytes, 64 * GiB},
    LimitKey{"dpa_run_seconds", &Limits::dpa_run_seconds, 86400},
    LimitKey{"lab_processes", &Limits::lab_processes, 1024},
};

class ConfigReader {
public:
    ConfigReader(const std::string& path, Topology& topology) : path_(path), topology_(topology) {}

    void read(const toml::table& root) {
        // First, so that a newer file is not blamed for its newer keys.
        if (const toml::node* version = root.get("version")) {
            if (version->value_exact<int64_t>() != config_version) {
                refuse(*version, fmt::format("this release reads version {}", config_version));
            }
        }
        visit(root, "",
              {
                  {"version", [](const toml::node&) {}},
                  {"host", [&](const toml::node& node) { read_side(node, Side::host); }},
                  {"dpu", [&](const toml::node& node) { read_side(node, Side::dpu); }},
                  {"model", [&](const toml::node& node) { read_model(node); }},
                  {"multiport", [&](const toml::node& node) { read_multiport(node); }},
                  {"gpu", [&](const toml::node& node) { read_gpu(node); }},
                  {"emulation", [&](const toml::node& node) { read_emulation(node); }},
                  {"limits", [&](const toml::node& node) { read_limits(node); }},
                  {"link", [&](const toml::node& node) { read_link(node); }},
                  {"network", [&](const toml::node& node) { read_network(node); }},
              });
        require_distinct_representors(root);
    }

    [[noreturn]] void refuse(const toml::source_region& where, std::string_view why) const {
        throw diag::Failure(diag::config_invalid,
                            fmt::format("{}:{}: {}", path_, where.begin.line, why));
    }

private:
    using Keys = std::map<std::string, std::function<void(const toml::node&)>>;

    [[noreturn]] void refuse(const toml::node& node, std::string_view why) const {
        refuse(node.source(), why);
    }

    void visit(const toml::node& node, const std::string& table, const Keys& keys) const {
        if (!node.is_table())
            refuse(node, fmt::format("'{0}' must be a table: write [{0}]", table));
        const std::string prefix = table.empty() ? "" : table + ".";
        for (const auto& [key, value] : *node.as_table()) {
            const auto known = keys.find(std::string(key.str()));
            if (known != keys.end()) {
                known->second(value);
                continue;
            }
            std::vector<std::string> valid;
            for (const auto& entry : keys) valid.push_back(entry.first);
            refuse(key.source(),
                   fmt::format("unknown key '{0}{1}'; the nearest valid key is '{0}{2}'", prefix,
                               key.str(), nearest(key.str(), valid)));
        }
    }

    std::string read_name(const toml::node& node, size_t longest) const {
        std::string name = node.value_exact<std::string>().value_or("");
        const bool visible = std::all_of(name.begin(), name.end(),
                                         [](char letter) { return letter > ' ' && letter <= '~'; });
        if (name.empty() || name.size() > longest || !visible) {
            refuse(node,
                   fmt::format("expected a quoted name of 1 to {} ASCII characters, no spaces",
                               longest));
        }
        return name;
    }

    PciAddress read_pci(const toml::node& node) const {
        const auto address = PciAddress::parse(node.value_exact<std::string>().value_or(""));
        if (!address) refuse(node, "expected a quoted PCI address such as \"3b:00.0\"");
        return *address;
    }

    /// A count, for numbers from `first` on, or else a list of the numbers.
    std::vector<uint8_t> read_numbers(const toml::node& node, uint8_t first, bool may_list) const {
        constexpr int64_t most = max_functions - 2;
        std::vector<uint8_t> numbers;
        if (may_list && node.is_array()) {
            for (const toml::node& element : *node.as_array()) {
                const int64_t number = element.value_exact<int64_t>().value_or(-1);
                if (number < 0 || number > highest_function_number ||
                    std::ranges::count(numbers, number) != 0) {
                    refuse(element, fmt::format("expected different whole numbers from 0 to {}",
                                                highest_function_number));
                }
                numbers.push_back(static_cast<uint8_t>(number));
            }
            return numbers;
        }
        const int64_t count = node.value_exact<int64_t>().value_or(-1);
        if (count < 0 || count > most)
            refuse(node, fmt::format("expected a whole number from 0 to {}", most));
        numbers.resize(static_cast<size_t>(count));
        std::iota(numbers.begin(), numbers.end(), first);
        return numbers;
    }

    // Before the side's other keys, since these say which functions there are to name.
    void read_function_counts(const toml::node& table, Side side) {
        const bool host = side == Side::host;
        std::array<PortFunctions, 2> ports;
        size_t total = ports.size();
        for (size_t port = 0; port < ports.size(); ++port) {
            const auto setting = [&](const char* key) {
                const toml::node_view<const toml::node> whole(table);
                const toml::node* own = whole[fmt::format("port{}", port)][key].node();
                return own != nullptr ? own : whole[key].node();
            };
            if (const toml::node* node = setting("virtual_functions"); node != nullptr && host)
                ports[port].virtual_functions = read_numbers(*node, 0, false);
            if (const toml::node* node = setting("sub_functions")) {
                ports[port].sub_functions = read_numbers(*node, host ? first_on_host : 0, true);
            } else if (!host) {
                ports[port].sub_functions = {0};
            }
            total += ports[port].virtual_functions.size() + ports[port].sub_functions.size();
        }
        if (total > max_functions) {
            refuse(table, fmt::format("the {} side would have {} devices, and can have {}",
                                      to_string(side), total, max_functions));
        }
        topology_.set_functions(side, ports);
    }

    /// Makes known the keys that `read_function_counts` has read.
    static void allow_function_counts(Keys& keys, Side side) {
        keys["sub_functions"] = [](const toml::node&) {};
        if (side == Side::host) keys["virtual_functions"] = keys["sub_functions"];
    }

    void read_function(const toml::node& table, const std::string& name, Function& function) const {
        Keys keys{
            {"name", [&](const toml::node& node) { function.name = read_name(node, 63); }},
            {"interface",
             [&](const toml::node& node) { function.interface = read_name(node, 15); }},
        };
        if (function.physical()) {
            keys["link"] = [&](const toml::node& node) { function.link = read_name(node, 15); };
            keys["kernel"] = [&](const toml::node& node) { function.kernel = read_name(node, 15); };
            keys["pci"] = [&](const toml::node& node) { function.pci = read_pci(node); };
            allow_function_counts(keys, function.side);
        }
        visit(table, name, keys);
    }

    void read_side(const toml::node& table, Side side) {
        read_function_counts(table, side);
        std::vector<Function>& functions = topology_.functions(side);
        // Keys are visited in sorted order, so a port's own address overrides the card's.
        Keys keys{
            {"pci", [&](const toml::node& node) { topology_.move_card(side, read_pci(node)); }}};
        allow_function_counts(keys, side);
        std::map<std::string_view, unsigned> seen;
        for (Function& function : functions) {
            const std::string_view kind = function.physical() ? "port" : function.type();
            const std::string key = fmt::format("{}{}", kind, seen[kind]++);
            keys[key] = [this, &function, key, side](const toml::node& node) {
                read_function(node, fmt::format("{}.{}", to_string(side), key), function);
            };
        }
        visit(table, std::string(to_string(side)), keys);
        topology_.follow_ports(side);

        for (size_t i = 0; i < functions.size(); ++i) {
            for (size_t j = 0; j < i; ++j) require_distinct(table, functions[j], functions[i]);
        }
    }

    void require_distinct(const toml::node& table, const Function& one, const Function& two) const {
        if (one.name == two.name) refuse(table, fmt::format("two devices are named {}", one.name));
        if (one.pci != two.pci || one.sub_function || two.sub_function) return;
        refuse(table, fmt::format("{} and {} both have the address {}", one.name, two.name,
                                  one.pci.text()));
    }

    // A device argument such as pf0sf1 does not say which side it means.
    void require_distinct_representors(const toml::node& root) const {
        std::set<std::string> names;
        for (const Function* function : topology_.represented()) {
            if (names.insert(function->representor_name()).second) continue;
            refuse(*root.as_table()->get("host"),
                   fmt::format("port {} has a sub-function {} on both sides", function->port,
                               function->number));
        }
    }

    void read_model(const toml::node& node) {
        const auto model = Card::parse(node.value_exact<std::string>().value_or(""));
        if (!model) refuse(node, fmt::format("model must be {}, in quotes", Card::choices));
        topology_.model = *model;
    }

    void read_multiport(const toml::node& node) {
        if (!node.is_boolean()) refuse(node, "multiport must be true or false");
        topology_.multiport = node.value_or(false);
    }

    void read_gpu(const toml::node& table) {
        visit(table, "gpu",
              {{"pci", [&](const toml::node& node) { topology_.gpu = read_pci(node); }}});
    }

    void read_emulation(const toml::node& table) {
        const auto read_count = [&](const toml::node& node) {
            topology_.virtio_fs_functions =
                static_cast<unsigned>(read_numbers(node, 0, false).size());
        };
        visit(table, "emulation", {{"virtio_fs_functions", read_count}});
    }

    void read_limits(const toml::node& table) {
        Keys keys;
        for (const LimitKey& limit : limit_keys) {
            keys[limit.name] = [this, &limit](const toml::node& node) {
                const int64_t value = node.value_exact<int64_t>().value_or(0);
                if (value < 1 || static_cast<uint64_t>(value) > limit.most) {
                    refuse(node, fmt::format("limits.{} must be a whole number from 1 to {}",
                                             limit.name, limit.most));
                }
                topology_.limits.*limit.field = static_cast<uint64_t>(value);
            };
        }
        visit(table, "limits", keys);
    }

    void read_link(const toml::node& table) {
        Link& link = topology_.link.emplace();
        Keys keys;
        for (const LinkKey& key : link_keys) {
            keys[key.name] = [this, &link, &key](const toml::node& node) {
                link.*key.field = static_cast<uint64_t>(node.value_exact<int64_t>().value_or(-1));
                if (link.*key.field >= key.least && link.*key.field <= key.most) return;
                refuse(node, fmt::format("link.{} must be a whole number from {} to {}", key.name,
                                         key.least, key.most));
            };
        }
        visit(table, "link", keys);
        if (link.mark_from_bytes <= link.mark_all_bytes) return;
        refuse(table,
               fmt::format("link.mark_from_bytes is {}, which is above link.mark_all_bytes, {}",
                           link.mark_from_bytes, link.mark_all_bytes));
    }

    void read_network(const toml::node& table) {
        Network& network = topology_.network;
        visit(table, "network",
              {
                  {"nodes", [&](const toml::node& node) { read_nodes(node); }},
                  {"secret",
                   [&](const toml::node& node) {
                       network.secret = node.value_exact<std::string>().value_or("");
                   }},
                  {"timeout_seconds",
                   [&](const toml::node& node) {
                       network.timeout =
                           std::chrono::seconds(node.value_exact<int64_t>().value_or(0));
                       if (network.timeout.count() < 1 || network.timeout.count() > 86400) {
                           refuse(node,
                                  "network.timeout_seconds must be a whole number from 1 to 86400");
                       }
                   }},
              });
        if (network.secret.size() < 16)
            refuse(table, "network.secret must be a quoted text of at least 16 characters");
        const unsigned own = topology_.host.front().node;
        if (!network.nodes.contains(own))
            refuse(table,
                   fmt::format("[network.nodes] has no address for this process's node, {}", own));
    }

    void read_nodes(const toml::node& table) {
        if (!table.is_table())
            refuse(table, "'network.nodes' must be a table: write [network.nodes]");
        for (const auto& [key, value] : *table.as_table()) {
            unsigned node = 0;
            const auto [end, error] = std::from_chars(key.str().begin(), key.str().end(), node);
            if (error != std::errc{} || end != key.str().end() || node >= max_nodes) {
                refuse(key.source(),
                       fmt::format("a key of [network.nodes] is a node's number, from 0 to {}",
                                   max_nodes - 1));
            }
            const auto address = NetAddress::parse(value.value_exact<std::string>().value_or(""));
            if (!address)
                refuse(value,
                       R"(expected a quoted IPv4 address such as "10.0.0.1" or "10.0.0.1:17930")");
            topology_.network.nodes[node] = *address;
        }
    }

    const std::string& path_;
    Topology& topology_;
};

// toml++ 3.3 has undefined behaviour on many other characters, and no key or value needs them.
std::string only_ascii(std::string_view text, const ConfigReader& reader) {
    std::string result(text);
    toml::source_region where{.begin = {1, 1}};
    bool in_comment = false;
    for (char& letter : result) {
        where.begin.line += letter == '\n' ? 1 : 0;
        in_comment = letter == '#' || (in_comment && letter != '\n');
        if (static_cast<unsigned char>(letter) < 0x80) continue;
        if (!in_comment) reader.refuse(where, "only comments may have characters outside ASCII");
        letter = ' ';
    }
    return result;
}

}  // namespace

void apply_config(std::string_view text, const std::string& path, Topology& topology) {
    ConfigReader reader(path, topology);
    try {
        reader.read(toml::parse(only_ascii(text, reader)));
    } catch (const toml::parse_error& error) {
        reader.refuse(error.source(), error.description());
    }
}

}  // namespace softdpu::lab
