#include "diag/rules/device_code.hpp"
#include "diag/rules/dpa.hpp"
#include "diag/rules/general.hpp"
#include "diag/rules/gpu.hpp"
#include "diag/rules/memory.hpp"
#include "diag/rules/net.hpp"
#include "diag/rules/pcc.hpp"
#include "diag/rules/pci.hpp"
#include "diag/rules/setup.hpp"
#include "diag/rules/telemetry.hpp"
#include "diag/rules/verbs.hpp"

namespace softdpu::diag {

std::span<const Family> families() {
    static constexpr std::array all{Family{"General", general_rules},
                                    Family{"Memory and tasks", memory_rules},
                                    Family{"Setting up", setup_rules},
                                    Family{"Building device code", device_code_rules},
                                    Family{"DPA kernels", dpa_rules},
                                    Family{"Ethernet and Flow", net_rules},
                                    Family{"GPUs", gpu_rules},
                                    Family{"PCI emulation", pci_rules},
                                    Family{"Congestion control", pcc_rules},
                                    Family{"Telemetry", telemetry_rules},
                                    Family{"Verbs", verbs_rules}};
    return all;
}

std::vector<const Rule*> all_rules() {
    std::vector<const Rule*> all;
    for (const Family& family : families())
        all.insert(all.end(), family.rules.begin(), family.rules.end());
    return all;
}

}  // namespace softdpu::diag
