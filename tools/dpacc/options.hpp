#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace softdpu::dpacc {

using Words = std::vector<std::string>;

inline Words& operator+=(Words& words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
}

inline bool starts_with_any(const std::string& word, std::initializer_list<const char*> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](const char* prefix) { return word.starts_with(prefix); });
}

struct Options {
    /// Throws std::runtime_error for a command line that NVIDIA's dpacc would refuse too.
    static Options parse(const Words& words);

    Words inputs;
    std::string output;
    std::string compiler;
    std::string app_name = "__dpa_a_out";
    std::string keep_directory;
    std::string dependency_file;
    Words host_flags;
    Words device_flags;
    Words device_libraries;
    bool compile_only = false;
    bool library = false;
    bool skip_checks = false;
    bool help = false;
    bool version = false;
    bool verbose = false;
    bool dry_run = false;
};

extern const char* const usage;

}  // namespace softdpu::dpacc
