// The algorithms that a program registers, and their parameters and counters on each port.
#pragma once

#include <doca_pcc_dev.h>

#include "doca/pcc/device_memory.hpp"

namespace softdpu::doca::pcc {

class Tables {
public:
    struct Parameter {
        std::string description;
        uint32_t initial = 0;
        uint32_t least = 0;
        uint32_t most = 0;
        bool settable = false;
    };

    struct Algorithm {
        uint32_t id = 0;
        std::string version;
        std::string description;
        std::vector<Parameter> parameters;
        std::vector<std::string> counters;  ///< Their descriptions.
    };

    struct Slot {
        uint32_t index = 0;
        bool enabled = false;
        DeviceMemory<uint32_t> parameters;
        DeviceMemory<uint32_t> counters;
    };

    explicit Tables(Program& program) : program_(program) {}

    // These throw a Violation for a number out of range.
    void add_algorithm(uint32_t index, Algorithm algorithm, uint32_t parameters, uint32_t counters);
    void describe_parameter(uint32_t index, uint32_t id, Parameter parameter);
    void describe_counter(uint32_t index, uint32_t id, std::string description);
    void fill_slot(uint32_t port, uint32_t slot, uint32_t index, bool enabled);

    /// Null if it is empty, or there is no such slot. Bits above 16 say which role it is for.
    const Slot* find(uint32_t port, uint32_t slot) const {
        slot &= 0xffff;
        return port < slots_.size() && slot < slots_[port].size() && slots_[port][slot]
                   ? &*slots_[port][slot]
                   : nullptr;
    }
    /// Throws std::runtime_error unless the parameter may be given `value`.
    const Slot& check_change(uint32_t port, uint32_t slot, uint32_t id, uint32_t value) const;
    /// An array with an object for each slot of the card's ports.
    std::string as_json() const;

private:
    Algorithm& algorithm_at(uint32_t index);

    Program& program_;
    std::array<std::optional<Algorithm>, DOCA_PCC_DEV_MAX_NUM_ALGOS> algorithms_;
    std::array<std::array<std::optional<Slot>, DOCA_PCC_DEV_MAX_NUM_USER_SLOTS>,
               DOCA_PCC_DEV_MAX_NUM_PORTS>
        slots_;
};

}  // namespace softdpu::doca::pcc
