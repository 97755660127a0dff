#include "doca/pcc/tables.hpp"

#include <fmt/ranges.h>

#include "device/link/events.hpp"
#include "diag/json.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca::pcc {
namespace {

void check_id(uint32_t id, size_t declared, const char* what) {
    if (id < declared) return;
    refuse_argument(
        fmt::format("there is no {0} {1}: the algorithm declared {2} {0}s", what, id, declared));
}

}  // namespace

Tables::Algorithm& Tables::algorithm_at(uint32_t index) {
    if (index >= algorithms_.size() || !algorithms_[index])
        refuse_argument(
            fmt::format("doca_pcc_dev_algo_init_metadata has not declared algorithm {}", index));
    return *algorithms_[index];
}

void Tables::add_algorithm(uint32_t index, Algorithm algorithm, uint32_t parameters,
                           uint32_t counters) {
    check_range(index, 0, algorithms_.size() - 1, "the algorithm's index");
    if (algorithms_[index]) refuse_argument(fmt::format("algorithm {} is declared already", index));
    algorithm.parameters.resize(
        in_range(parameters, 0, DOCA_PCC_DEV_MAX_NUM_PARAMS_PER_ALGO, "the number of parameters"));
    algorithm.counters.resize(
        in_range(counters, 0, DOCA_PCC_DEV_MAX_NUM_COUNTERS_PER_ALGO, "the number of counters"));
    algorithms_[index] = std::move(algorithm);
}

void Tables::describe_parameter(uint32_t index, uint32_t id, Parameter parameter) {
    std::vector<Parameter>& parameters = algorithm_at(index).parameters;
    check_id(id, parameters.size(), "parameter");
    parameters[id] = std::move(parameter);
}

void Tables::describe_counter(uint32_t index, uint32_t id, std::string description) {
    std::vector<std::string>& counters = algorithm_at(index).counters;
    check_id(id, counters.size(), "counter");
    counters[id] = std::move(description);
}

void Tables::fill_slot(uint32_t port, uint32_t slot, uint32_t index, bool enabled) {
    check_range(port, 0, slots_.size() - 1, "the port");
    check_range(slot &= 0xffff, 0, slots_[port].size() - 1, "the slot");
    const Algorithm& algorithm = algorithm_at(index);
    Slot filled{index, enabled, DeviceMemory<uint32_t>(program_, algorithm.parameters.size()),
                DeviceMemory<uint32_t>(program_, algorithm.counters.size())};
    for (size_t id = 0; id < algorithm.parameters.size(); ++id)
        filled.parameters[id] = algorithm.parameters[id].initial;
    slots_[port][slot] = std::move(filled);
}

const Tables::Slot& Tables::check_change(uint32_t port, uint32_t slot, uint32_t id,
                                         uint32_t value) const {
    const Slot* found = find(port, slot);
    if (found == nullptr || id >= found->parameters.size())
        throw std::runtime_error("there is no such parameter");
    const Parameter& parameter = algorithms_[found->index]->parameters[id];
    if (!parameter.settable) throw std::runtime_error("the program has made it read-only");
    if (value < parameter.least || value > parameter.most)
        throw std::runtime_error(
            fmt::format("it must be from {} to {}", parameter.least, parameter.most));
    return *found;
}

std::string Tables::as_json() const {
    using diag::json_quoted;
    std::vector<std::string> all;
    for (uint32_t port = 0; port < device::link::ports_per_card; ++port) {
        for (uint32_t number = 0; number < slots_[port].size(); ++number) {
            const Slot* slot = find(port, number);
            if (slot == nullptr) continue;
            const Algorithm& algorithm = *algorithms_[slot->index];
            std::vector<std::string> parameters;
            for (const Parameter& parameter : algorithm.parameters) {
                parameters.push_back(fmt::format(
                    R"({{"description":{},"value":{},"default":{},"min":{},"max":{},"settable":{}}})",
                    json_quoted(parameter.description), slot->parameters[parameters.size()],
                    parameter.initial, parameter.least, parameter.most, parameter.settable));
            }
            std::vector<std::string> counters;
            for (const std::string& description : algorithm.counters) {
                counters.push_back(fmt::format(R"({{"description":{},"value":{}}})",
                                               json_quoted(description),
                                               slot->counters[counters.size()]));
            }
            all.push_back(fmt::format(
                R"({{"port":{},"slot":{},"enabled":{},"id":{},"version":"{}","description":{},)"
                R"("parameters":[{}],"counters":[{}]}})",
                port, number, slot->enabled, algorithm.id, algorithm.version,
                json_quoted(algorithm.description), fmt::join(parameters, ","),
                fmt::join(counters, ",")));
        }
    }
    return fmt::format("[{}]", fmt::join(all, ","));
}

}  // namespace softdpu::doca::pcc
