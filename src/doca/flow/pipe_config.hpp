// What a program says of a pipe before creating it.
#pragma once

#include "doca/common/object/handle.hpp"
#include "doca/common/object/violation.hpp"
#include "doca/flow/actions.hpp"
#include "doca/flow/ct/settings.hpp"

namespace softdpu::doca {

struct PipeSettings {
    using ListTemplate = std::vector<std::variant<ActionTemplate, neutral::Monitor>>;

    std::string name;
    std::string label;
    doca_flow_pipe_type type = DOCA_FLOW_PIPE_BASIC;
    doca_flow_pipe_domain domain = DOCA_FLOW_PIPE_DOMAIN_DEFAULT;
    bool root = false;
    bool counts_misses = false;
    bool strict = false;
    bool resizable = false;
    uint8_t congestion_percent = 0;
    uint32_t capacity = 0;
    CtLimits connections;  ///< From 3.4 on, a CT pipe has its own.
    uint32_t hashing = DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_HASH;
    void* context = nullptr;
    std::vector<uint16_t> excluded_queues;
    neutral::Match match{};
    std::optional<neutral::Match> mask;
    std::vector<ActionTemplate> actions;
    neutral::Monitor monitor{};
    std::map<uint32_t, ListTemplate> lists;
};

class PipeConfig {
public:
    using CType = doca_flow_pipe_cfg;

    explicit PipeConfig(doca_flow_port* port) : port(port) {}
    void set_domain(doca_flow_pipe_domain domain);
    void set_lists(std::span<const neutral::OrderedList> lists);

    doca_flow_port* const port;
    PipeSettings settings;
    Handle<CType> handle{this};

private:
    bool has_domain_ = false;
};

}  // namespace softdpu::doca
