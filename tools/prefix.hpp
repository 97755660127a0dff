#pragma once

#include <filesystem>

namespace softdpu {

/// The root of the installed tree that this tool is part of, wherever that has been moved.
inline std::filesystem::path installed_prefix() {
    return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
}

}  // namespace softdpu
