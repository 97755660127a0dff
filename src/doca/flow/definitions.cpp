#include "doca/flow/definitions.hpp"

#include "doca/flow/custom_headers.hpp"
#include "doca/flow/flow.hpp"

namespace softdpu::doca {
namespace {

constexpr std::array<const char*, 4> psp_words{"tunnel.psp.dw6", "tunnel.psp.dw7", "tunnel.psp.dw8",
                                               "tunnel.psp.dw9"};

std::optional<net::Field> definable_field(std::string_view name) {
    for (size_t i = 0; i < psp_words.size(); ++i) {
        if (name == psp_words[i])
            return net::Field{.layer = net::Layer::psp,
                              .offset = static_cast<uint8_t>(4 * (6 + i)),
                              .size = 4,
                              .name = psp_words[i]};
    }
    return HeaderSampler::field_named(name);
}

}  // namespace

void Definitions::add(std::string_view name, uint32_t offset, uint32_t length) {
    const In kind = name.starts_with(action_prefix) ? In::actions : In::match;
    const std::string_view prefix = kind == In::match ? match_prefix : action_prefix;
    const auto field =
        name.starts_with(prefix) ? definable_field(name.substr(prefix.size())) : std::nullopt;
    if (!field || (kind == In::actions && field->layer == net::Layer::sample_present))
        refuse_unsupported(other_definitions);
    check_range(length, (field->bits + 7U) / 8, sizeof(uint64_t), "the field's length");
    const auto index = static_cast<size_t>(std::ranges::find(fields_, *field, &FlowField::field) -
                                           fields_.begin());
    if (std::ranges::any_of(places_, [&](const Place& other) {
            return other.kind == kind && other.field == index;
        }))
        refuse_argument(fmt::format("'{}' is already defined", name), DOCA_ERROR_ALREADY_EXIST);
    if (index == neutral::most_defined_fields)
        refuse_limit({}, fmt::format("at most {} fields can be defined", index),
                     DOCA_ERROR_NO_MEMORY);
    if (index == fields_.size()) {
        fields_.push_back(
            {*field,
             static_cast<uint16_t>(offsetof(neutral::Match, defined) + sizeof(uint64_t) * index),
             static_cast<uint8_t>(length)});
    } else if (fields_[index].member_size != length) {
        refuse_argument(fmt::format("'{}' has {} bytes in a match or action, and {} in the other",
                                    name, length, fields_[index].member_size));
    }
    places_.push_back({kind, offset, index});
}

void Definitions::read(In kind, const void* structure, neutral::Match& into) const {
    for (const Place& place : places_) {
        if (place.kind == kind)
            std::memcpy(&into.defined[place.field],
                        static_cast<const uint8_t*>(structure) + place.offset,
                        fields_[place.field].member_size);
    }
}

std::span<const FlowField> defined_fields() {
    const Flow* flow = Flow::find();
    return flow != nullptr ? flow->settings.definitions.fields() : std::span<const FlowField>();
}

void read_defined(Definitions::In kind, const void* structure, neutral::Match& into) {
    if (const Flow* flow = Flow::find()) flow->settings.definitions.read(kind, structure, into);
}

}  // namespace softdpu::doca
