// What a guest is made of, as this system has it. Whatever is missing is named with its package.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace softdpu::guest {

using Path = std::filesystem::path;

/// Looks on PATH, and then in the folders that only root has there.
std::optional<Path> find_program(const std::string& name);
Path require_program(const std::string& name, const char* package);

/// The shared libraries and the loader that a program needs. None for any other file.
std::vector<Path> libraries_of(const Path& program);

struct Kernel {
    /// The newest in /boot that can be read and has its modules, unless `image` names one.
    static Kernel find(const std::string& image);

    /// The files to load for a module or an alias, in order: none if it is built in, and nothing
    /// if the kernel lacks it.
    std::optional<std::vector<Path>> files_of(const std::string& module) const;

    Path image;
    std::string version;
};

/// Whether a guest can be trusted to run under KVM here.
bool may_use_kvm();

}  // namespace softdpu::guest
