// Files that people type: the configuration, and argp's JSON.
#include "diag/finding.hpp"
#include "doca/argp/json_flags.hpp"
#include "lab/settings.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace softdpu;
    const std::string text(reinterpret_cast<const char*>(data), size);
    try {
        lab::Topology topology;
        lab::apply_config(text, "input", topology);
    } catch (const diag::Failure&) {
        // A refusal is a right answer.
    }
    try {
        doca::ArgParam param;
        param.long_name = "value";
        param.type = static_cast<doca_argp_type>(1 + size % 4);
        param.repeatable = size % 8 < 4;
        doca::read_json_flags(text, "input", {}, {&param});
    } catch (const doca::UsageError&) {
        // So is this.
    }
    return 0;
}
