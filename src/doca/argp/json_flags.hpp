#pragma once

#include "doca/argp/command.hpp"

namespace softdpu::doca {

struct JsonFlags {
    std::vector<GivenFlag> flags;
    std::vector<std::string> dpdk_words;
};

/// Reads the text of a flags file, which may have comments. Errors name `path` and the line.
JsonFlags read_json_flags(const std::string& text, const std::string& path,
                          const std::vector<const ArgParam*>& general,
                          const std::vector<const ArgParam*>& program);

}  // namespace softdpu::doca
