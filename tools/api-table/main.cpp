// api-table OUTPUT --library NAME SOURCE... [--library NAME SOURCE...]...
// Writes a line for each entry point: its library, name, status and what it lacks, between tabs.
#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "api-table/support.hpp"

namespace softdpu::api {
namespace {

namespace fs = std::filesystem;

void read_source(const fs::path& path, const std::string& library, std::vector<Function>& all) {
    std::ostringstream text;
    if (!(text << std::ifstream(path).rdbuf()))
        throw std::runtime_error("cannot read " + path.string());
    for (Function& function : functions_in(text.str(), library)) all.push_back(std::move(function));
}

std::vector<Function> read_libraries(const std::vector<std::string>& words) {
    std::vector<Function> all;
    std::set<fs::path> folders;
    std::string library;
    for (size_t i = 0; i < words.size(); ++i) {
        if (words[i] == "--library") {
            library = words.at(++i);
            continue;
        }
        read_source(words[i], library, all);
        const fs::path folder = fs::absolute(words[i]).parent_path();
        if (!folders.insert(folder).second) continue;
        for (const auto& file : fs::directory_iterator(folder)) {
            if (file.path().extension() == ".hpp") read_source(file.path(), library, all);
        }
    }
    return all;
}

/// Calls whose signature depends on the release have symbols with our own prefix.
bool is_entry_point(const Function& function) {
    const std::string& name = function.name;
    const bool checked = std::any_of(
        function.body.begin(), function.body.end(),
        [](const std::string& word) { return word == "entry" || word == "entry_value"; });
    return function.global && function.owner.empty() &&
           (name.starts_with("doca_") || name.starts_with("flexio_") ||
            (name.starts_with("softdpu_") && checked));
}

void write_table(const std::vector<Function>& functions, const std::string& path) {
    constexpr std::array statuses{"working", "partial", "unsupported"};
    const std::vector<Support> support = support_of(functions);
    std::set<std::string> lines;
    for (size_t i = 0; i < functions.size(); ++i) {
        if (!is_entry_point(functions[i])) continue;
        std::string line = functions[i].library + '\t' + functions[i].name + '\t' +
                           statuses.at(static_cast<size_t>(support[i].level));
        for (const std::string& feature : support[i].lacks) line += '\t' + feature;
        lines.insert(line);
    }
    std::ofstream table(path);
    for (const std::string& line : lines) table << line << '\n';
    if (!table.flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace
}  // namespace softdpu::api

int main(int argc, char** argv) {
    try {
        if (argc < 2) throw std::runtime_error("no output file is given");
        softdpu::api::write_table(softdpu::api::read_libraries({argv + 2, argv + argc}), argv[1]);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "api-table: " << error.what() << '\n';
        return 1;
    }
}
