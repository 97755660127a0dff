#include "doca/flow/actions.hpp"

#include <limits>

#include "doca/common/object/violation.hpp"
#include "doca/flow/port.hpp"

namespace softdpu::doca {
namespace {

template <class T>
T either(T of_pipe, T of_entry) {
    return of_pipe == std::numeric_limits<T>::max() ? of_entry : of_pipe;
}

/// A pointer to part of a resource, which keeps all of it alive.
template <class T>
std::shared_ptr<T> part_of(const std::shared_ptr<SharedResources::Resource>& resource,
                           T SharedResources::Resource::*part) {
    return {resource, &(*resource.*part)};
}

using Resource = SharedResources::Resource;

}  // namespace

ActionTemplate::ActionTemplate(const neutral::Actions* actions, const neutral::Actions* mask,
                               const neutral::Descriptors* descriptors) {
    if (actions != nullptr) actions_ = *actions;
    check_crypto(actions_.crypto);
    check_range(actions_.nat64_from, 0, DOCA_FLOW_L3_TYPE_IP6, "nat64.original_l3_type");
    const neutral::Match& values = actions_.writes;
    const neutral::Match masks = mask != nullptr ? mask->writes : neutral::Match{};

    std::vector<uint16_t> addends;
    for (size_t i = 0; descriptors != nullptr && i < descriptors->size(); ++i) {
        const neutral::Descriptor& descriptor = (*descriptors)[i];
        if (in_range(descriptor.type, 0, DOCA_FLOW_ACTION_COPY, "a descriptor's type") ==
            DOCA_FLOW_ACTION_AUTO)
            continue;
        const auto [target, bits] = field_named(descriptor.to, descriptor.width);
        Move& move = moves_.emplace_back(
            Move{{.to = bits, .adds = descriptor.type == DOCA_FLOW_ACTION_ADD}});
        if (descriptor.from.text != nullptr || !move.step.adds) {
            move.step.from = field_named(descriptor.from, descriptor.width).second;
            continue;
        }
        move.step.constant = target.in(values);
        if (target.all_ones(values)) move.changeable = target;
        addends.push_back(target.member);
    }
    for (const FlowField& source : fields_of({&values, &masks})) {
        if ((source.zero(values) && source.zero(masks)) ||
            std::find(addends.begin(), addends.end(), source.member) != addends.end())
            continue;
        const bool changeable = source.all_ones(values) || source.zero(values);
        writes_.push_back({source, source.zero(masks) ? source.field.all_ones() : source.in(masks),
                           changeable ? std::nullopt : std::optional(source.in(values))});
    }
    measure();
}

void ActionTemplate::measure() {
    constexpr uint32_t shortest_tunnel = 34;
    for (const Write& write : writes_) {
        const net::Field& field = write.source.field;
        if (write.constant || field.layer == net::Layer::meta) continue;
        usage_by_entry.action_bytes += field.size;
        const std::string_view name = field.name;
        if (write.mask == field.all_ones() &&
            (is_address_or_port(write.source) || name.ends_with(".ttl") ||
             name.ends_with(".hop_limit") || name.ends_with("eth.type")))
            vital_writes_.push_back(write.source);
    }
    if (actions_.encap_type != DOCA_FLOW_RESOURCE_TYPE_NON_SHARED) return;
    const neutral::Match headers = as_match(actions_.encap);
    const bool changeable =
        std::ranges::any_of(fields_of({&headers}), [&](const FlowField& source) {
            return source.member_size > 1 && source.all_ones(headers);
        });
    (changeable ? usage_by_entry : usage_once).action_bytes += shortest_tunnel;
}

// Beside a descriptor, the actions' parser_meta is the mask of what is copied from it.
std::vector<net::Field> ActionTemplate::targets() const {
    std::vector<net::Field> fields;
    for (const Write& write : writes_) {
        if (moves_.empty() || !std::string_view(write.source.field.name).starts_with("parser_meta"))
            fields.push_back(write.source.field);
    }
    for (const Move& move : moves_) fields.push_back(move.step.to.field);
    return fields;
}

bool ActionTemplate::mentions(const FlowField& source) const {
    return std::ranges::any_of(
               writes_, [&](const Write& write) { return write.source.member == source.member; }) ||
           std::ranges::any_of(
               moves_, [&](const Move& move) { return move.step.to.field == source.field; });
}

void ActionTemplate::append_to(std::vector<net::Action>& steps, const neutral::Actions* of_entry,
                               const FlowPort& port) const {
    namespace action = net::action;
    static const neutral::Actions none{};
    const neutral::Actions& given = of_entry != nullptr ? *of_entry : none;
    const neutral::Crypto* crypto = of_entry != nullptr ? &given.crypto : nullptr;
    append_opening(steps, actions_.crypto, crypto, port);
    if (actions_.decap_type == DOCA_FLOW_RESOURCE_TYPE_SHARED) {
        steps.emplace_back(
            action::Unwrap{part_of(port.use_shared(DOCA_FLOW_SHARED_RESOURCE_DECAP,
                                                   either(actions_.decap_id, given.decap_id)),
                                   &Resource::ethernet)});
    } else if (actions_.decap_type != DOCA_FLOW_RESOURCE_TYPE_NONE) {
        steps.emplace_back(action::Unwrap{std::make_shared<std::vector<uint8_t>>(
            ethernet_for(merged(actions_.decap, given.decap)))});
    }
    if (actions_.pops_vlan) steps.emplace_back(action::PopVlan{});
    if (!writes_.empty() || !moves_.empty()) {
        const neutral::Match& values = given.writes;
        for (const Write& write : writes_)
            steps.emplace_back(action::Set{
                write.source.field, write.constant.value_or(write.source.in(values)), write.mask});
        for (Move move : moves_) {
            // All ones is also minus one, which is what it means if the entry gives nothing.
            if (move.changeable && !move.changeable->zero(values))
                move.step.constant = move.changeable->in(values);
            steps.emplace_back(move.step);
        }
    }
    if (actions_.nat64_from != DOCA_FLOW_L3_TYPE_NONE)
        steps.emplace_back(action::Nat64{actions_.nat64_from == DOCA_FLOW_L3_TYPE_IP4});
    if (actions_.pushes_vlan) {
        const uint32_t type = DOCA_BETOH16(either(actions_.pushed_type, given.pushed_type));
        steps.emplace_back(
            action::PushVlan{(type != 0 ? type : DOCA_FLOW_ETHER_TYPE_VLAN) << 16 |
                             DOCA_BETOH16(either(actions_.pushed_tci, given.pushed_tci))});
    }
    if (actions_.encap_type == DOCA_FLOW_RESOURCE_TYPE_SHARED) {
        steps.emplace_back(
            action::Wrap{part_of(port.use_shared(DOCA_FLOW_SHARED_RESOURCE_ENCAP,
                                                 either(actions_.encap_id, given.encap_id)),
                                 &Resource::wrapping)});
    } else if (actions_.encap_type != DOCA_FLOW_RESOURCE_TYPE_NONE) {
        steps.emplace_back(action::Wrap{
            std::make_shared<net::Wrapping>(wrapping_for(merged(actions_.encap, given.encap)))});
    }
    append_sealing(steps, actions_.crypto, crypto, port);
}

std::vector<net::action::Set> ActionTemplate::writes() const {
    std::vector<net::action::Set> all;
    all.reserve(writes_.size());
    for (const Write& write : writes_) all.push_back({write.source.field, 0, write.mask});
    return all;
}

void ActionTemplate::read_values(const neutral::Match& of_entry, uint64_t* values) const {
    for (const Write& write : writes_)
        *values++ = write.constant.value_or(write.source.in(of_entry));
}

bool ActionTemplate::only_writes() const {
    return moves_.empty() && !actions_.pops_vlan && !actions_.pushes_vlan &&
           actions_.nat64_from == 0 && actions_.decap_type == DOCA_FLOW_RESOURCE_TYPE_NONE &&
           actions_.encap_type == DOCA_FLOW_RESOURCE_TYPE_NONE && actions_.crypto.action == 0 &&
           actions_.crypto.reformat == 0;
}

std::shared_ptr<const net::Mirror> mirror_of(const neutral::Monitor& of_pipe,
                                             const neutral::Monitor* of_entry,
                                             const FlowPort& port) {
    const uint32_t id = either(of_pipe.mirror_id, of_entry != nullptr ? of_entry->mirror_id : 0);
    if (id == 0) return nullptr;
    return part_of(port.use_shared(DOCA_FLOW_SHARED_RESOURCE_MIRROR, id), &Resource::mirror);
}

Monitoring append_monitor(std::vector<net::Action>& steps, const neutral::Monitor& of_pipe,
                          const neutral::Monitor* of_entry, const FlowPort& port) {
    const neutral::Monitor given = of_entry != nullptr ? *of_entry : neutral::Monitor{};
    if (of_pipe.counter_type == DOCA_FLOW_RESOURCE_TYPE_SHARED) {
        const uint32_t id = either(of_pipe.counter_id, given.counter_id);
        steps.emplace_back(net::action::Count{
            part_of(port.use_shared(DOCA_FLOW_SHARED_RESOURCE_COUNTER, id), &Resource::counter),
            id});
    }
    if (of_pipe.meter_type == DOCA_FLOW_RESOURCE_TYPE_SHARED) {
        const uint32_t id = either(of_pipe.meter_id, given.meter_id);
        steps.emplace_back(net::action::Police{
            part_of(port.use_shared(DOCA_FLOW_SHARED_RESOURCE_METER, id), &Resource::meter), id});
    } else if (of_pipe.meter_type != DOCA_FLOW_RESOURCE_TYPE_NONE) {
        const neutral::Monitor& meter = of_pipe.rate == UINT64_MAX ? given : of_pipe;
        const net::Meter::Settings settings{.counts_packets = meter.counts_packets,
                                            .rate = static_cast<double>(meter.rate),
                                            .burst = static_cast<double>(meter.burst)};
        steps.emplace_back(net::action::Police{std::make_shared<net::Meter>(settings)});
    }
    const uint32_t aging = either(of_pipe.aging_seconds, given.aging_seconds);
    const doca_flow_resource_type counter =
        (of_pipe.counter_type != DOCA_FLOW_RESOURCE_TYPE_NONE ? of_pipe : given).counter_type;
    return {counter != DOCA_FLOW_RESOURCE_TYPE_NONE || aging != 0,
            aging,
            {.counters = counter == DOCA_FLOW_RESOURCE_TYPE_NON_SHARED ? 1U : 0U,
             .meters = of_pipe.meter_type == DOCA_FLOW_RESOURCE_TYPE_NON_SHARED ? 1U : 0U}};
}

}  // namespace softdpu::doca
