#include "softdpu-pcc/program.hpp"

#include <strings.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "doca/pcc/control_socket.hpp"
#include "fabric/local/socket.hpp"
#include "lab/settings.hpp"

namespace softdpu::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string ask(const std::string& question) {
    const lab::Settings& settings = lab::settings();
    const doca::pcc::ControlPath path(lab::Directory(settings.lab), settings.node);
    const Fd socket = fabric::connect_to(path.text());
    if (!socket) {
        throw std::runtime_error(
            fmt::format("no congestion control program is active on node {} of lab '{}'",
                        settings.node, settings.lab));
    }
    return fabric::ask_for_text(socket, question, "the program");
}

std::string name_of(const Json& entry) {
    const std::string description = entry["description"];
    return description.substr(0, description.find(','));
}

Json chosen_slots(const SlotChoice& choice) {
    Json chosen = Json::array();
    for (Json& slot : Json::parse(ask("tables"))) {
        if ((choice.port && slot["port"] != *choice.port) ||
            (choice.slot && slot["slot"] != *choice.slot))
            continue;
        for (const char* table : {"parameters", "counters"}) {
            for (Json& entry : slot[table]) entry["name"] = name_of(entry);
        }
        chosen.push_back(slot);
    }
    return chosen;
}

std::string place_of(const Json& slot) {
    return fmt::format("port {} slot {}", slot["port"].get<int>(), slot["slot"].get<int>());
}

void print_table(const Json& entries, const char* kind) {
    int id = 0;
    for (const Json& entry : entries) {
        fmt::print("  {:<9} {:>2}  {:<24} {:>10}", kind, id++, printable(name_of(entry)),
                   entry["value"].get<uint32_t>());
        if (entry.value("settable", false))
            fmt::print("  ({} to {})", entry["min"].get<uint32_t>(), entry["max"].get<uint32_t>());
        fmt::print("\n");
    }
}

uint32_t parse_value(std::string_view text) {
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    uint32_t value = 0;
    const auto [end, error] =
        std::from_chars(text.begin() + (is_hex ? 2 : 0), text.end(), value, is_hex ? 16 : 10);
    if (error == std::errc{} && end == text.end()) return value;
    throw std::runtime_error(
        fmt::format("'{}' is not a whole number from 0 to {}", text, UINT32_MAX));
}

}  // namespace

void list_algorithms(const SlotChoice& choice, Listing listing) {
    const Json slots = chosen_slots(choice);
    if (listing == Listing::json) return fmt::print("{}\n", slots.dump(2));
    if (slots.empty()) fmt::print("The program has registered no algorithm there.\n");
    for (const Json& slot : slots) {
        fmt::print("{}: {} (id {:#x}, version {}{})\n", place_of(slot),
                   printable(slot["description"].get<std::string>()), slot["id"].get<uint32_t>(),
                   slot["version"].get<std::string>(), slot["enabled"] ? "" : ", disabled");
        if (listing == Listing::everything) print_table(slot["parameters"], "parameter");
        print_table(slot["counters"], "counter");
    }
}

void set_parameter(const SlotChoice& choice, const std::string& name, const std::string& value) {
    const uint32_t number = parse_value(value);
    std::vector<std::string> known;
    bool found = false;
    for (const Json& slot : chosen_slots({choice.port, choice.slot.value_or(0)})) {
        for (size_t id = 0; id < slot["parameters"].size(); ++id) {
            const std::string own_name = known.emplace_back(name_of(slot["parameters"][id]));
            if (name != std::to_string(id) && strcasecmp(name.c_str(), own_name.c_str()) != 0)
                continue;
            const std::string answer = ask(fmt::format("set {} {} {} {}", slot["port"].get<int>(),
                                                       slot["slot"].get<int>(), id, number));
            if (!answer.starts_with(doca::pcc::accepted)) {
                throw std::runtime_error(
                    fmt::format("{}: {} cannot be {}: {}", place_of(slot), own_name, number,
                                answer.empty() ? "the program has ended" : answer));
            }
            fmt::print("{}: {}: {}\n", place_of(slot), printable(own_name),
                       answer.substr(doca::pcc::accepted.size()));
            found = true;
            break;
        }
    }
    if (found) return;
    if (known.empty())
        throw std::runtime_error(
            fmt::format("slot {} has no parameters there", choice.slot.value_or(0)));
    throw std::runtime_error(
        fmt::format("there is no parameter '{}'; the nearest is '{}'", name, nearest(name, known)));
}

}  // namespace softdpu::cli
