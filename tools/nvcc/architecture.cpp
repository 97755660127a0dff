#include "nvcc/architecture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

namespace softdpu::nvcc {
namespace {

constexpr std::string_view macro = "__CUDA_ARCH__";

/// Line markers have a 3 after the name of a system header.
std::set<std::string> own_files(std::string_view preprocessed) {
    std::set<std::string> files;
    std::istringstream lines{std::string(preprocessed)};
    for (std::string line; std::getline(lines, line);) {
        const size_t open = line.find('"');
        const size_t close = line.rfind('"');
        if (line.starts_with("# ") && open < close && line.find('3', close) == std::string::npos)
            files.insert(line.substr(open + 1, close - open - 1));
    }
    return files;
}

void read_directives(const std::string& path, ArchitectureUse& use) {
    const auto note = [](std::string& first, const std::string& place) {
        if (first.empty()) first = place;
    };
    std::vector<std::string> open;  // For each conditional, its place if it is an #ifdef of ours.
    std::ifstream file(path);
    std::string line;
    for (int number = 1; std::getline(file, line); ++number) {
        std::erase_if(line, [](char letter) { return letter == ' ' || letter == '\t'; });
        line.resize(std::min({line.size(), line.find("//"), line.find("/*")}));
        if (line.starts_with("#if")) open.emplace_back();
        if (!line.starts_with('#') || open.empty()) continue;
        if (line.starts_with("#el") && !open.back().empty())
            note(use.forbids_it, std::exchange(open.back(), ""));
        if (line.starts_with("#endif")) {
            note(use.needs_it, open.back());
            open.pop_back();
        }
        if (!(line.starts_with("#if") || line.starts_with("#elif")) ||
            line.find(macro) == std::string::npos)
            continue;
        const std::string place = fmt::format("{}:{}", path, number);
        if (line.find_first_of("<>=") != std::string::npos) {
            note(use.needs_it, place);
        } else if (line.starts_with("#ifndef") || line.find('!') != std::string::npos) {
            note(use.forbids_it, place);
        } else {
            open.back() = place;
        }
    }
}

}  // namespace

ArchitectureUse find_architecture_use(std::string_view preprocessed) {
    ArchitectureUse use;
    for (const std::string& path : own_files(preprocessed)) read_directives(path, use);
    return use;
}

}  // namespace softdpu::nvcc
