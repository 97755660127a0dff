#include "softdpu/status.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "lab/settings.hpp"
#include "lab/status_socket.hpp"

namespace softdpu::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string plain(const Json& value) {
    return printable(value.is_string() ? value.get<std::string>() : value.dump());
}

void print_object(const Json& object, std::FILE* stream) {
    std::string heading =
        fmt::format("  {} #{}", plain(object.at("kind")), plain(object.at("serial")));
    if (!object.at("created").is_null())
        heading += fmt::format(" ({})", plain(object.at("created")));
    const char* separator = ": ";
    for (const auto& [name, value] : object.at("values").items())
        heading +=
            fmt::format("{}{} {}", std::exchange(separator, ", "), printable(name), plain(value));
    fmt::print(stream, "{}\n", heading);
    for (const Json& line : object.at("lines")) fmt::print(stream, "    {}\n", plain(line));
    for (const Json& wait : object.at("waits")) {
        fmt::print(stream, "    WAITS for {}\n", plain(wait.at("for")));
        if (!wait.at("at").is_null()) fmt::print(stream, "      at {}\n", plain(wait.at("at")));
    }
}

void print_process(const Json& process, std::FILE* stream) {
    if (!process.contains("objects"))
        return fmt::print(stream,
                          "process {} does not answer; it may be stopped, or in a debugger\n",
                          plain(process.at("pid")));
    fmt::print(stream, "process {}: {}, {} side of node {}\n", plain(process.at("pid")),
               plain(process.at("program")), plain(process.at("side")), plain(process.at("node")));
    for (const Json& object : process.at("objects")) print_object(object, stream);
}

Json ask_lab(const lab::Directory& lab) {
    Json processes = Json::array();
    for (const lab::StatusAnswer& answer : lab::ask_for_status(lab)) {
        const Json process = Json::parse(answer.text.value_or(""), nullptr, false);
        processes.push_back(process.is_object() ? process : Json{{"pid", answer.pid}});
    }
    return {{"lab", lab.name()}, {"processes", processes}};
}

void print_lab(const Json& lab, std::FILE* stream) {
    if (lab["processes"].empty())
        fmt::print(stream, "lab '{}' has no running programs\n", plain(lab["lab"]));
    for (const Json& process : lab["processes"]) print_process(process, stream);
}

}  // namespace

std::string pair_lab_prefix() {
    return fmt::format("pair-{:08x}-",
                       static_cast<uint32_t>(hash(lab::Settings::from_environment().lab)));
}

void print_status(bool as_json) {
    Json status = ask_lab(lab::Directory(lab::Settings::from_environment().lab));
    status["pairs"] = Json::array();
    for (const lab::Directory& lab : lab::Directory::find_all(pair_lab_prefix())) {
        if (Json pair = ask_lab(lab); !pair["processes"].empty())
            status["pairs"].push_back(std::move(pair));
    }
    if (as_json) return fmt::print("{}\n", status.dump(2));
    if (!status["processes"].empty() || status["pairs"].empty()) print_lab(status, stdout);
    for (const Json& pair : status["pairs"]) {
        fmt::print("a pair, in lab '{}':\n", plain(pair["lab"]));
        print_lab(pair, stdout);
    }
}

void print_status(const lab::Directory& lab, std::FILE* stream) {
    print_lab(ask_lab(lab), stream);
}

}  // namespace softdpu::cli
