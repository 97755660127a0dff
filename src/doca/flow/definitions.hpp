// Fields that a program has added behind its matches and actions. Each has a place in a neutral
// match's `defined`, which the match and the action of one field share.
#pragma once

#include <doca_flow_definitions.h>

#include <span>

#include "doca/common/object/handle.hpp"
#include "doca/flow/fields.hpp"

namespace softdpu::doca {

inline constexpr std::string_view match_prefix = "match.packet.";
inline constexpr std::string_view action_prefix = "actions.packet.";
inline constexpr std::string_view other_definitions =
    "defining other fields than PSP's words 6 to 9 and samplers";

class Definitions {
public:
    enum class In { match, actions };

    void add(std::string_view name, uint32_t offset, uint32_t length);

    /// It reads no more of the program's structure than the fields of its kind.
    void read(In kind, const void* structure, neutral::Match& into) const;
    std::span<const FlowField> fields() const { return fields_; }

private:
    struct Place {
        In kind;
        uint32_t offset;
        size_t field;
    };

    std::vector<FlowField> fields_;
    std::vector<Place> places_;
};

struct DefinitionsConfig {
    using CType = doca_flow_definitions_cfg;
    Handle<CType> handle{this};
};

struct FlowDefinitions {
    using CType = doca_flow_definitions;
    Definitions definitions;
    Handle<CType> handle{this};
};

/// These go by the definitions that Flow was initialised with, if any.
std::span<const FlowField> defined_fields();
void read_defined(Definitions::In kind, const void* structure, neutral::Match& into);

}  // namespace softdpu::doca
