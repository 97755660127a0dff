// Any text as CUDA, which is either refused or keeps its lines.
#include <algorithm>
#include <stdexcept>

#include "nvcc/rewriter.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string_view source(reinterpret_cast<const char*>(data), size);
    try {
        const std::string result = softdpu::nvcc::rewrite(source);
        if (std::count(result.begin(), result.end(), '\n') !=
            std::count(source.begin(), source.end(), '\n'))
            __builtin_trap();
    } catch (const std::runtime_error&) {
        // A refusal is a right answer.
    }
    return 0;
}
