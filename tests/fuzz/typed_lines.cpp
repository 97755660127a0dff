// The other things that people type: suppressions, faults, the UROM service file, and options.
#include "base/text.hpp"
#include "diag/faults.hpp"
#include "diag/suppressions.hpp"
#include "doca/urom/service_file.hpp"
#include "dpacc/options.hpp"
#include "dpdk/eal_arguments.hpp"
#include "input_file.hpp"
#include "lab/settings.hpp"
#include "nvcc/options.hpp"

namespace {

template <class Parse>
void may_refuse(Parse parse) {
    try {
        parse();
    } catch (const std::runtime_error&) {
        // A refusal is a right answer. A logic_error, such as out_of_range, is not.
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace softdpu;
    const std::string text(reinterpret_cast<const char*>(data), size);
    const Fd suppressions = name_as_file("SOFTDPU_SUPPRESS", text);
    const Fd services = name_as_file("DOCA_UROM_SERVICE_FILE", text);
    may_refuse([] { diag::Suppressions::from_environment(); });
    may_refuse([] { urom::place_service(lab::settings().topology.functions(lab::Side::host)[0]); });
    may_refuse([&] { diag::parse_faults(text); });
    may_refuse([&] { lab::PciAddress::parse(text); });

    const std::vector<std::string> words = split("program\n" + text, "\n");
    may_refuse([&] { const dpdk::EalArguments arguments(words); });
    may_refuse([&] { nvcc::Options::parse(words); });
    may_refuse([&] { dpacc::Options::parse(words); });
    return 0;
}
