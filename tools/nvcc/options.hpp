#pragma once

#include "base/subprocess.hpp"

namespace softdpu::nvcc {

/// NVIDIA's command line, as the host compiler's.
struct Options {
    /// Throws std::runtime_error for an option that lacks its value.
    static Options parse(const Command& arguments);

    enum class Goal { program, objects, device_link, preprocessed, archive, version };

    Goal goal = Goal::program;
    std::string compiler = "c++";
    std::string output;
    bool run = false;
    bool verbose = false;
    bool all_cuda = false;
    Command preprocessing;
    Command compiling;  ///< Also given when preprocessing and linking.
    Command dependencies;
    Command linking;              ///< Inputs and libraries, in their order.
    std::vector<size_t> sources;  ///< Indexes into `linking`.
};

}  // namespace softdpu::nvcc
