#include "softdpu/environment.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/os.hpp"
#include "base/text.hpp"
#include "lab/settings.hpp"
#include "prefix.hpp"
#include "softdpu/release.hpp"

namespace softdpu::cli {
namespace {

/// A folder in here holds one header, whose presence tells a build its side.
constexpr std::string_view marker_folders = "/include/softdpu/";
/// The folders of the compilers' wrappers begin like this; see dpu-compiler.
constexpr std::string_view wrapper_folders = "/libexec/softdpu-dpu-";

// An inherited marker goes, so that the side and the release can be changed back.
std::string search_path(const char* name, const std::vector<std::string>& first) {
    std::vector<std::string> entries = first;
    for (std::string& entry : split(environment(name), ":")) {
        if (entry.find(marker_folders) != std::string::npos ||
            entry.find("/" SOFTDPU_TREES "/") != std::string::npos ||
            entry.find(wrapper_folders) != std::string::npos ||
            entry.find("/pkgconfig/softdpu-") != std::string::npos ||
            entry == installed_prefix() / "cuda/bin" ||
            entry == installed_prefix() / "cuda/include" ||
            std::find(first.begin(), first.end(), entry) != first.end())
            continue;
        entries.push_back(std::move(entry));
    }
    std::string path;
    for (const std::string& entry : entries) path += (path.empty() ? "" : ":") + entry;
    return path;
}

// The user's own come last, and so win. valgrind would split a path at its spaces.
std::string valgrind_options(const std::string& prefix) {
    std::string ours = "--fair-sched=try";
    if (prefix.find_first_of(" \t\n") == std::string::npos)
        ours += " --suppressions=" + prefix + "/share/softdpu/valgrind.supp";
    std::string all = environment("VALGRIND_OPTS");
    if (all.find(ours) == std::string::npos) all.insert(0, all.empty() ? ours : ours + " ");
    return all;
}

bool is_installed(const char* program) {
    const std::vector<std::string> folders = split(search_path("PATH", {}), ":");
    return std::ranges::any_of(folders, [&](const std::string& folder) {
        return access((folder + "/" + program).c_str(), X_OK) == 0;
    });
}

}  // namespace

void export_all(const Variables& variables) {
    for (const auto& [name, value] : variables)
        checked(setenv(name.c_str(), value.c_str(), 1), "set " + name);
}

Variables enter_environment(Variables chosen) {
    for (const char* file :
         {"SOFTDPU_CONFIG", "SOFTDPU_REPORT", "SOFTDPU_SUPPRESS", "SOFTDPU_TRACE", "SOFTDPU_STATS",
          "SOFTDPU_PCAP_IN", "SOFTDPU_PCAP_OUT"}) {  // The program may change directory.
        if (chosen.contains(file)) chosen[file] = std::filesystem::absolute(chosen[file]);
    }
    const auto vfio = chosen.extract("--vfio");
    const auto verbs = chosen.extract("--verbs");
    export_all(chosen);
    const lab::Settings settings = lab::Settings::from_environment();
    const Release release = Release::chosen();
    for (const char* output : {"SOFTDPU_REPORT", "SOFTDPU_TRACE", "SOFTDPU_STATS"}) {
        if (!chosen.contains(output)) continue;
        const std::string& path = chosen[output];
        Fd(checked(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666),
                   "write " + path))
            .reset();
    }

    const std::string prefix = installed_prefix();
    if (prefix.find(':') != std::string::npos) {
        throw std::runtime_error(prefix +
                                 " has a ':' in its name, so it cannot go on a search path");
    }
    const std::string libraries = prefix + "/" SOFTDPU_LIBDIR;
    std::vector<std::string> headers{prefix + "/include"};
    if (settings.side == lab::Side::dpu)
        headers.push_back(prefix + std::string(marker_folders) + "dpu");
    std::vector<std::string> packages{libraries + "/pkgconfig"};
    if (!release.is_default()) headers.insert(headers.begin(), release.tree() / "include");
    // `build --samples` shows them in the release's tree, which must then be pkg-config's prefix.
    if (!release.is_default() || std::filesystem::exists(release.tree() / "samples"))
        packages.insert(packages.begin(), libraries + "/pkgconfig/softdpu-" + release.name);
    std::vector<std::string> programs{prefix + "/bin", prefix + "/tools"};
    if (environment("SOFTDPU_GPU") != "cuda") {
        programs.push_back(prefix + "/cuda/bin");
        headers.push_back(prefix + "/cuda/include");  // As NVIDIA's guide has users do.
    }
    for (const char* toolkit : {"CUDA_HOME", "CUDA_PATH"}) {
        if (environment("SOFTDPU_GPU") != "cuda") {
            chosen[toolkit] = prefix + "/cuda";
        } else if (environment(toolkit) == prefix + "/cuda") {
            chosen[toolkit] = "";
        }
    }
    if (settings.side == lab::Side::dpu) {
        for (const char* family : {"gcc", "clang"}) {
            if (is_installed(family))
                programs.push_back(prefix + std::string(wrapper_folders) + family);
        }
        // NVIDIA's nvcc refuses the flag. Its host compiler is wrapped all the same.
        if (environment("SOFTDPU_GPU") != "cuda")
            packages.insert(packages.begin(), libraries + "/pkgconfig/softdpu-dpu");
    }
    // Bare names, because the loader would split a path at its spaces.
    std::vector<std::string> preloads;
    const auto preload = [&](const Variables::node_type& option, const char* needs) {
        if (!option) return;
        if (!std::filesystem::exists(libraries + "/" + option.mapped()))
            throw std::runtime_error(option.key() + " is not in this build: it needs " + needs);
        preloads.push_back(option.mapped());
    };
    preload(vfio, "Zydis, and is not supported yet on processors other than x86-64");
    preload(verbs, "the headers of libibverbs and librdmacm");
    if (!preloads.empty()) {
        chosen["LD_PRELOAD"] = search_path("LD_PRELOAD", preloads);
        // AddressSanitizer wants to be loaded first, for fear of another malloc. Ours have none.
        chosen["ASAN_OPTIONS"] = search_path("ASAN_OPTIONS", {"verify_asan_link_order=0"});
    }
    chosen["VALGRIND_OPTS"] = valgrind_options(prefix);
    chosen["SOFTDPU_SIDE"] = to_string(settings.side);
    chosen["PATH"] = search_path("PATH", programs);
    chosen["PKG_CONFIG_PATH"] = search_path("PKG_CONFIG_PATH", packages);
    chosen["CPATH"] = search_path("CPATH", headers);
    chosen["LIBRARY_PATH"] = search_path("LIBRARY_PATH", {libraries});
    chosen["LD_LIBRARY_PATH"] = search_path("LD_LIBRARY_PATH", {libraries});
    export_all(chosen);
    return chosen;
}

ScopedEnvironment::ScopedEnvironment(const Variables& chosen) {
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (const char* equals = std::strchr(*entry, '='))
            before_.emplace(std::string(*entry, static_cast<size_t>(equals - *entry)), equals + 1);
    }
    enter_environment(chosen);
}

ScopedEnvironment::~ScopedEnvironment() {
    clearenv();
    for (const auto& [name, value] : before_) setenv(name.c_str(), value.c_str(), 1);
}

std::string as_shell_commands(const Variables& variables) {
    std::string text;
    for (const auto& [name, value] : variables)
        text += fmt::format("export {}={}\n", name, shell_quoted(value));
    return text;
}

}  // namespace softdpu::cli
