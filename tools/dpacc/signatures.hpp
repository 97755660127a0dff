// The entry points of a device image, with their parameters, from its debug information.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace softdpu::dpacc {

/// A C type that is passed exactly as the kernel's own is, and needs none of its headers.
struct Parameter {
    std::string type;
    std::string promoted;  ///< As it travels through "...".
    uint64_t size = 0;
    bool is_word = false;  ///< An integer or pointer of at most 64 bits.
};

struct EntryPoint {
    std::string name;
    bool is_rpc = false;
    std::vector<Parameter> parameters;
};

/// Whether a function of this name is one that the congestion control library calls. The host has
/// no symbol for those, so applications in one program may each define them.
inline bool is_callback(const std::string& name) {
    return name.starts_with("doca_pcc_dev_");
}

/// It includes callbacks, with nothing but their names.
std::vector<EntryPoint> read_entry_points(const std::string& image_path);

}  // namespace softdpu::dpacc
