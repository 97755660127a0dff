// `softdpu api`: which calls work, in general or of those that a program makes.
#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/os.hpp"
#include "base/text.hpp"
#include "prefix.hpp"
#include "softdpu-api/imports.hpp"

namespace softdpu::api {
namespace {

constexpr const char* usage = R"(Usage: softdpu api [--json] [PROGRAM...]

Lists each DOCA function as working, partial or unsupported. Given programs, libraries or object
files, it lists only the calls that they make and that do not work in full.
)";

struct Call {
    std::string library;
    std::string name;
    std::string status;
    std::vector<std::string> lacks;
};

std::vector<Call> all_calls() {
    std::vector<Call> calls;
    for (const std::string& line :
         split(read_file(installed_prefix() / "share/softdpu/api.tsv"), "\n")) {
        const std::vector<std::string> fields = split(line, "\t");
        if (fields.size() >= 3)
            calls.push_back({fields[0], fields[1], fields[2], {fields.begin() + 3, fields.end()}});
    }
    return calls;
}

std::vector<Call> calls_of(const std::vector<std::string>& programs) {
    std::set<std::string> names;
    for (const std::string& program : programs) names.merge(imports_of(program));
    std::vector<Call> calls;
    for (Call& call : all_calls()) {
        if (names.erase(call.name) != 0) calls.push_back(std::move(call));
    }
    // Our own names that are not in the table are the plumbing behind macros and inline functions.
    std::erase_if(names, [](const std::string& name) { return name.starts_with("softdpu_"); });
    for (const std::string& name : names)
        calls.push_back(
            {"", name, "unsupported", {"this function, which none of its libraries defines"}});
    return calls;
}

void print_json(const std::vector<Call>& calls) {
    auto array = nlohmann::ordered_json::array();
    for (const Call& call : calls) {
        array.push_back({{"name", call.name},
                         {"library", call.library},
                         {"status", call.status},
                         {"lacks", call.lacks}});
    }
    fmt::print("{}\n", array.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

void print_text(const std::vector<Call>& calls, std::map<std::string, size_t> counts) {
    for (const Call& call : calls) {
        fmt::print("{:<12}{:<21}{}", call.status, call.library, printable(call.name));
        if (!call.lacks.empty()) fmt::print("  (lacks {})", fmt::join(call.lacks, "; "));
        fmt::print("\n");
    }
    fmt::print("{} working, {} partial, {} unsupported\n", counts["working"], counts["partial"],
               counts["unsupported"]);
}

int run(const std::vector<std::string>& words) {
    bool json = false;
    std::vector<std::string> programs;
    for (const std::string& word : words) {
        if (word == "-h" || word == "--help") {
            fmt::print("{}", usage);
            return 0;
        }
        if (word == "--json") {
            json = true;
        } else if (word.starts_with('-') && !std::filesystem::exists(word)) {
            fmt::print(stderr, "softdpu: unknown option '{}'\n{}", printable(word), usage);
            return 2;
        } else {
            programs.push_back(word);
        }
    }
    std::vector<Call> calls = programs.empty() ? all_calls() : calls_of(programs);
    std::map<std::string, size_t> counts;
    for (const Call& call : calls) ++counts[call.status];
    if (!programs.empty())
        std::erase_if(calls, [](const Call& call) { return call.status == "working"; });
    json ? print_json(calls) : print_text(calls, counts);
    return 0;
}

}  // namespace
}  // namespace softdpu::api

int main(int argc, char** argv) {
    try {
        return softdpu::api::run({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "softdpu: %s\n", softdpu::printable(error.what()).c_str());
        return 1;
    }
}
