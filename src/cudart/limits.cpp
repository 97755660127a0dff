#include "cudart/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "diag/rules/gpu.hpp"
#include "diag/source_line.hpp"
#include "diag/switches.hpp"

namespace softdpu::cudart {
namespace {

constexpr size_t most_parameter_bytes = 32764;
constexpr size_t watched_past_shared = 8 * KiB;

constexpr const char* build_fails = "NVIDIA's nvcc refuses the program";
constexpr const char* launch_fails = "the kernel never runs, and only cudaGetLastError tells of it";

std::atomic<size_t> allowed_dynamic_bytes{0};

void report_limit(diag::Site site, const std::string& message, const char* hardware,
                  const char* fix, diag::Severity severity = diag::Severity::warning) {
    diag::report({diag::gpu_limit, message, site, {}, severity, fix, hardware});
}

std::string text_of(dim3 size) {
    return fmt::format("{} x {} x {}", size.x, size.y, size.z);
}

bool is_allowed(size_t static_bytes, size_t dynamic_bytes) {
    return static_bytes + dynamic_bytes <= usual_shared_bytes ||
           (dynamic_bytes <= allowed_dynamic_bytes &&
            static_bytes + dynamic_bytes <= most_shared_bytes);
}

void report_dynamic_shared(const Grid& grid, size_t static_bytes, diag::Severity severity) {
    const size_t bytes = static_bytes + grid.dynamic_shared_bytes;
    const bool is_possible = bytes <= most_shared_bytes;
    report_limit(
        grid.site,
        fmt::format("{} needs {} bytes of shared memory for a block, and may have {}", grid.name,
                    bytes, is_possible ? usual_shared_bytes : most_shared_bytes),
        launch_fails,
        is_possible ? "use less, or ask for more with cudaFuncSetAttribute and "
                      "cudaFuncAttributeMaxDynamicSharedMemorySize"
                    : "keep the data in global memory",
        severity);
}

cudaError_t check_shape(const Grid& grid) {
    const auto refuse = [&](const std::string& what, const char* fix, diag::Severity severity) {
        report_limit(grid.site, fmt::format("{} is launched with {}", grid.name, what),
                     launch_fails, fix, severity);
        return cudaErrorInvalidConfiguration;
    };
    const dim3 block = grid.threads;
    const dim3 blocks = grid.blocks;
    // Only a note: a program with nothing to do loses nothing.
    if (std::min({block.x, block.y, block.z, blocks.x, blocks.y, blocks.z}) == 0)
        return refuse("no threads", "skip the launch when there is no work", diag::Severity::note);
    if (block.x > most_threads || block.y > most_threads || block.z > 64 ||
        block.x * block.y * block.z > most_threads) {
        return refuse(fmt::format("blocks of {} threads", text_of(block)),
                      "a block has at most 1024 threads, and 64 along z; use more blocks",
                      diag::Severity::error);
    }
    if (blocks.x > INT32_MAX || blocks.y > UINT16_MAX || blocks.z > UINT16_MAX) {
        return refuse(fmt::format("{} blocks", text_of(blocks)),
                      "a grid has at most 65535 blocks along y and z, and 2^31 - 1 along x",
                      diag::Severity::error);
    }
    return cudaSuccess;
}

void check_parameters(const Grid& grid) {
    if (grid.parameter_bytes > most_parameter_bytes) {
        report_limit(grid.site,
                     fmt::format("{} takes {} bytes of parameters, and may take {}", grid.name,
                                 grid.parameter_bytes, most_parameter_bytes),
                     build_fails, "copy the data to global memory, and pass its address");
    }
    const auto& freed = grid.freed_an_argument;
    if (!freed) return;
    diag::report({diag::gpu_memory_freed,
                  fmt::format("an argument of {} points to memory that was released{}", grid.name,
                              freed->function != nullptr
                                  ? fmt::format(" by {} at {}", freed->function,
                                                diag::source_line(freed->site).place())
                                  : ""),
                  grid.site});
}

}  // namespace

void allow_dynamic_shared(size_t bytes) {
    for (size_t old = 0; old < bytes && !allowed_dynamic_bytes.compare_exchange_weak(old, bytes);)
        continue;
}

size_t allowed_dynamic_shared() {
    return std::max(usual_shared_bytes, allowed_dynamic_bytes.load());
}

cudaError_t check_launch(const Grid& grid) {
    if (const cudaError_t error = check_shape(grid); error != cudaSuccess) return error;
    if (grid.dynamic_shared_bytes > most_shared_bytes ||
        !is_allowed(0, grid.dynamic_shared_bytes)) {
        report_dynamic_shared(grid, 0, diag::Severity::error);
        return cudaErrorInvalidValue;
    }
    const unsigned threads = grid.thread_count();
    if (grid.launch_bound != 0 && threads > grid.launch_bound) {
        report_limit(grid.site,
                     fmt::format("{} is launched with {} threads to a block, and its "
                                 "__launch_bounds__ allow {}",
                                 grid.name, threads, grid.launch_bound),
                     launch_fails, "use smaller blocks, or raise the bound", diag::Severity::error);
        return cudaErrorInvalidValue;
    }
    if (diag::checking()) check_parameters(grid);
    return cudaSuccess;
}

void check_static_shared(Grid& grid, size_t bytes, diag::Site declaration) {
    const bool is_too_large = bytes > usual_shared_bytes;
    if ((!is_too_large && is_allowed(bytes, grid.dynamic_shared_bytes)) ||
        grid.shared_reported.exchange(true))
        return;
    if (!is_too_large) return report_dynamic_shared(grid, bytes, diag::Severity::warning);
    report_limit(declaration,
                 fmt::format("with this, the __shared__ variables of {} take {} bytes, and a block "
                             "has {}",
                             grid.name, bytes, usual_shared_bytes),
                 build_fails, "shrink the arrays, or keep them in global memory");
}

void check_dynamic_shared(Grid& grid, const std::byte* memory) {
    const std::byte* begin = memory + grid.dynamic_shared_bytes;
    const std::byte* end =
        memory + std::min(grid.dynamic_shared_bytes + watched_past_shared, most_shared_bytes);
    const std::byte* stored =
        std::find_if(begin, end, [](auto byte) { return byte != std::byte{}; });
    if (stored == end || grid.shared_reported.exchange(true)) return;
    report_limit(grid.site,
                 fmt::format("{} stored to byte {} of its extern __shared__ array, and the launch "
                             "gave that {} bytes",
                             grid.name, stored - memory, grid.dynamic_shared_bytes),
                 "the kernel fails with an illegal address, unless the GPU's rounding hides it",
                 "give the array's size, in bytes, as the third value in <<<...>>>");
}

}  // namespace softdpu::cudart

void softdpu::cuda::declare_shared_global(size_t bytes) {
    using namespace cudart;
    if (bytes <= usual_shared_bytes) return;
    report_limit(address_of(__builtin_return_address(0)),
                 fmt::format("this __shared__ variable takes {} bytes, and a block has {}", bytes,
                             usual_shared_bytes),
                 build_fails, "shrink the array, or keep it in global memory");
}

void softdpu::cuda::declare_constant(size_t bytes, size_t& of_source) {
    using namespace cudart;
    const size_t before = std::exchange(of_source, of_source + bytes);
    if (before > most_constant_bytes || of_source <= most_constant_bytes) return;
    report_limit(address_of(__builtin_return_address(0)),
                 fmt::format("with this, the source's __constant__ variables take {} bytes, and a "
                             "GPU has {}",
                             of_source, most_constant_bytes),
                 build_fails,
                 "declare the large ones __device__, which puts them in global memory");
}
