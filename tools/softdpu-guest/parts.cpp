#include "softdpu-guest/parts.hpp"

#include <cpuid.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/os.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"

namespace softdpu::guest {
namespace {

constexpr std::string_view image_prefix = "vmlinuz-";

/// The kernel that `image` is, or else why it will not do.
Kernel examine(const Path& image) {
    if (access(image.c_str(), R_OK) != 0) throw_errno("read the kernel " + image.string());
    const std::string name = std::filesystem::canonical(image).filename();
    if (!name.starts_with(image_prefix)) {
        throw std::runtime_error(fmt::format(
            "{} is not named vmlinuz-VERSION, so its modules cannot be found", image.string()));
    }
    Kernel kernel{image, name.substr(image_prefix.size())};
    if (!std::filesystem::exists("/lib/modules/" + kernel.version + "/modules.dep")) {
        throw std::runtime_error(
            fmt::format("{} has no modules in /lib/modules/{}", image.string(), kernel.version));
    }
    return kernel;
}

}  // namespace

std::optional<Path> find_program(const std::string& name) {
    for (const std::string& folder : split(environment("PATH") + ":/usr/sbin:/sbin", ":")) {
        const Path path = std::filesystem::absolute(Path(folder) / name);
        if (access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path)) return path;
    }
    return std::nullopt;
}

Path require_program(const std::string& name, const char* package) {
    if (const auto path = find_program(name)) return *path;
    throw std::runtime_error(
        fmt::format("a guest needs {}: install the package {}", name, package));
}

std::vector<Path> libraries_of(const Path& program) {
    if (access(program.c_str(), X_OK) != 0) return {};
    const Captured listed = capture({require_program("ldd", "libc-bin"), program});
    if (listed.status != 0) return {};
    std::vector<Path> libraries;
    for (const std::string& line : split(listed.output, "\n")) {
        const size_t begin = line.find('/');
        const size_t end = line.rfind(" (0x");
        if (begin < end && end != std::string::npos)
            libraries.emplace_back(line.substr(begin, end - begin));
    }
    return libraries;
}

Kernel Kernel::find(const std::string& image) {
    if (!image.empty()) return examine(image);
    std::vector<std::string> names;
    if (access("/boot", R_OK) == 0) names = list_directory("/boot");
    std::erase_if(names, [](const std::string& name) { return !name.starts_with(image_prefix); });
    std::ranges::sort(names, [](const std::string& one, const std::string& other) {
        return strverscmp(one.c_str(), other.c_str()) > 0;
    });
    std::string reasons;
    for (const std::string& name : names) {
        try {
            return examine("/boot/" + name);
        } catch (const std::runtime_error& error) {
            reasons += fmt::format("{}; ", error.what());
        }
    }
    throw std::runtime_error(fmt::format(
        "a guest needs a kernel in /boot: {}install the package linux-image-cloud-amd64 (on "
        "Ubuntu, linux-image-generic), or name a readable image with --kernel",
        reasons));
}

std::optional<std::vector<Path>> Kernel::files_of(const std::string& module) const {
    // This machine's own configuration of modules is not the guest's.
    const Captured listed = capture({require_program("modprobe", "kmod"), "--config=/dev/null",
                                     "--show-depends", "--set-version=" + version, "--", module});
    if (listed.status != 0) return std::nullopt;
    std::vector<Path> files;
    for (const std::string& line : split(listed.output, "\n")) {
        if (line.starts_with("insmod ")) files.emplace_back(split(line, " ").at(1));
    }
    return files;
}

// Some sandboxes have a /dev/kvm without the processor's help, and a stock kernel hangs under it.
bool may_use_kvm() {
    constexpr unsigned vmx = 1U << 5, svm = 1U << 2;
    const auto has = [](unsigned leaf, unsigned bit) {
        unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
        return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit) != 0;
    };
    return access("/dev/kvm", R_OK | W_OK) == 0 && (has(1, vmx) || has(0x80000001, svm));
}

}  // namespace softdpu::guest
