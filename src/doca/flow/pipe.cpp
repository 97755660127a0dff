#include "doca/flow/pipe.hpp"

#include <bit>

#include "doca/flow/port.hpp"

namespace softdpu::doca {
namespace {

constexpr uint32_t default_capacity = 8192;
constexpr uint32_t lowest_acl_priority = 1024;

bool left_to_entries(const doca_flow_fwd* forward) {
    if (forward == nullptr) return true;
    switch (forward->type) {
        case DOCA_FLOW_FWD_NONE:
        case DOCA_FLOW_FWD_CHANGEABLE: return true;
        case DOCA_FLOW_FWD_PORT: return forward->port_id == UINT16_MAX;
        case DOCA_FLOW_FWD_PIPE: return forward->next_pipe == nullptr;
        case DOCA_FLOW_FWD_ORDERED_LIST_PIPE: return forward->ordered_list_pipe.idx == UINT32_MAX;
        case DOCA_FLOW_FWD_RSS:
            return forward->rss_type == DOCA_FLOW_RESOURCE_TYPE_SHARED
                       ? forward->shared_rss_id == UINT32_MAX
                       : forward->rss.nr_queues == -1;
        default: return false;
    }
}

net::Forward forward_of(const doca_flow_fwd* forward) {
    using To = net::Forward::To;
    SharedResources& shared = Flow::get().shared;
    switch (forward != nullptr ? forward->type : DOCA_FLOW_FWD_NONE) {
        case DOCA_FLOW_FWD_NONE: return {};
        case DOCA_FLOW_FWD_DROP: return {To::drop};
        case DOCA_FLOW_FWD_PORT: return {To::port, forward->port_id};
        case DOCA_FLOW_FWD_PIPE:
            return {.to = To::pipe, .pipe = live<FlowPipe>(forward->next_pipe).table};
        case DOCA_FLOW_FWD_HASH_PIPE:
            return {.to = To::pipe, .pipe = live<FlowPipe>(forward->hash_pipe.pipe).table};
        case DOCA_FLOW_FWD_ORDERED_LIST_PIPE:
            return {.to = To::pipe,
                    .index = forward->ordered_list_pipe.idx,
                    .pipe = live<FlowPipe>(forward->ordered_list_pipe.pipe).table};
        case DOCA_FLOW_FWD_TARGET: live<FlowTarget>(forward->target); return {To::kernel};
        case DOCA_FLOW_FWD_RSS:
            if (forward->rss_type == DOCA_FLOW_RESOURCE_TYPE_SHARED) {
                const auto resource =
                    shared.get(DOCA_FLOW_SHARED_RESOURCE_RSS, forward->shared_rss_id);
                return {.to = To::queues, .rss = {resource, &resource->rss}};
            }
            return {.to = To::queues,
                    .rss = std::make_shared<net::Rss>(rss_of(forward->rss, shared.rss_key))};
        default:
            refuse_argument(fmt::format("{} is not a type of forward that can be followed",
                                        static_cast<int>(forward->type)));
    }
}

net::Pipe::Lookup lookup_for(const PipeSettings& settings) {
    using Lookup = net::Pipe::Lookup;
    if (settings.type == DOCA_FLOW_PIPE_CT) refuse_unsupported("connection tracking");
    if (settings.type == DOCA_FLOW_PIPE_CONTROL || settings.type == DOCA_FLOW_PIPE_ACL)
        return Lookup::listed;
    if (settings.type == DOCA_FLOW_PIPE_ORDERED_LIST) return Lookup::indexed;
    if (settings.type != DOCA_FLOW_PIPE_HASH) return Lookup::keyed;
    switch (settings.hashing) {
        case 0:
        case DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_HASH: return Lookup::hashed;
        case DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_RANDOM: return Lookup::random;
        case DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_IDENTITY: return Lookup::identity;
        case DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_ROUND_ROBIN: return Lookup::in_turn;
        default: refuse_unsupported("flooding, select-enabled and mixed hash algorithms");
    }
}

}  // namespace

void PipeConfig::set_match(const doca_flow_match* match, const doca_flow_match* mask) {
    settings.match = match != nullptr ? *match : doca_flow_match{};
    settings.mask = mask != nullptr ? std::optional(*mask) : std::nullopt;
}

void PipeConfig::set_actions(doca_flow_actions* const* actions, doca_flow_actions* const* masks,
                             doca_flow_action_descs* const* descriptors, size_t count) {
    std::vector<ActionTemplate> templates;
    for (size_t i = 0; i < in_range(count, 0, UINT8_MAX, "the number of actions"); ++i) {
        const auto element = [i](auto* const* array) {
            return array != nullptr ? array[i] : nullptr;
        };
        templates.emplace_back(element(actions), element(masks), element(descriptors));
    }
    settings.actions = std::move(templates);
}

void PipeConfig::set_lists(std::span<doca_flow_ordered_list* const> lists) {
    std::map<uint32_t, PipeSettings::ListTemplate> templates;
    for (const doca_flow_ordered_list* list : lists) {
        PipeSettings::ListTemplate& steps = templates[non_null(list, "a list")->idx];
        for (const doca_flow_ordered_list_element& element :
             std::span(non_null(list->elements, "a list's array"), list->size)) {
            if (element.type == DOCA_FLOW_ORDERED_LIST_ELEMENT_NAT64) refuse_unsupported("NAT64");
            if (element.type == DOCA_FLOW_ORDERED_LIST_ELEMENT_MONITOR) {
                steps.emplace_back(*non_null(element.monitor, "a list's monitor"));
            } else {
                steps.emplace_back(
                    ActionTemplate(element.actions, element.actions_mask, element.action_descs));
            }
        }
    }
    settings.lists = std::move(templates);
}

doca_flow_resource_query FlowEntry::query() const {
    if (!monitoring.counted)
        refuse_argument("the entry has no counter: set counter_type in its pipe's monitor");
    return read_counter(rule.counter);
}

FlowPipe::FlowPipe(FlowPort& port, const PipeSettings& settings, const doca_flow_fwd* forward,
                   const doca_flow_fwd* miss)
    : port(port), settings(settings) {
    if (settings.monitor.shared_mirror_id != 0) refuse_unsupported("mirrors");
    table->name =
        settings.name.empty() ? fmt::format("#{}", handle.subject().serial) : settings.name;
    table->lookup = lookup_for(settings);
    table->egress = settings.domain >= DOCA_FLOW_PIPE_DOMAIN_EGRESS;
    table->port = port.wire->steering.id;
    table->capacity = settings.capacity != 0 ? settings.capacity : default_capacity;
    table->miss = forward_of(miss);
    if (!left_to_entries(forward)) forward_ = forward_of(forward);
    if (table->lookup == net::Pipe::Lookup::listed || table->lookup == net::Pipe::Lookup::indexed)
        return;
    match_.emplace(settings.type, settings.match, settings.mask ? &*settings.mask : nullptr);
    table->common = match_->constants;
    if (settings.type == DOCA_FLOW_PIPE_HASH) table->hashed_fields = match_->key;
}

void FlowPipe::check_queue(uint16_t queue) const {
    port.check_queue(queue);
    if (std::find(settings.excluded_queues.begin(), settings.excluded_queues.end(), queue) ==
        settings.excluded_queues.end())
        return;
    refuse_argument(fmt::format("queue {} is excluded from this pipe", queue));
}

FlowPipe::Behaviour FlowPipe::behaviour_for(const EntryRequest& request) const {
    SharedResources& shared = Flow::get().shared;
    Behaviour result{.forward = forward_ ? *forward_ : forward_of(request.forward)};
    const bool control = settings.type == DOCA_FLOW_PIPE_CONTROL;
    result.monitoring = append_monitor(
        result.steps, control && request.monitor != nullptr ? *request.monitor : settings.monitor,
        request.monitor, shared);
    if (control) {
        ActionTemplate(request.actions, request.actions_mask, request.descriptors)
            .append_to(result.steps, request.actions, shared);
    } else if (request.list != nullptr) {
        const auto list = settings.lists.find(request.list->idx);
        if (list == settings.lists.end() || list->second.size() != request.list->size)
            refuse_argument("the list's idx and size are not those of one of the pipe's lists");
        const doca_flow_ordered_list_element* given =
            non_null(request.list->elements, "the list's array");
        for (const auto& element : list->second) {
            const auto* monitor = std::get_if<doca_flow_monitor>(&element);
            if ((monitor != nullptr) != (given->type == DOCA_FLOW_ORDERED_LIST_ELEMENT_MONITOR))
                refuse_argument("an element's type differs from the pipe's");
            if (monitor != nullptr)
                result.monitoring.counted |=
                    append_monitor(result.steps, *monitor, given->monitor, shared).counted;
            if (monitor == nullptr)
                std::get<ActionTemplate>(element).append_to(result.steps, given->actions, shared);
            ++given;
        }
    } else if (!settings.actions.empty()) {
        const size_t index = request.action_index.value_or(
            request.actions != nullptr ? request.actions->action_idx : 0);
        settings.actions[in_range(index, 0, settings.actions.size() - 1, "action_idx")].append_to(
            result.steps, request.actions, shared);
    }
    return result;
}

void FlowPipe::count_target(const net::Forward& forward, int change) {
    if (forward.pipe && (targets_[forward.pipe.get()] += static_cast<size_t>(change)) == 0)
        targets_.erase(forward.pipe.get());
}

void FlowPipe::install(FlowEntry& entry, Behaviour behaviour) {
    count_target(entry.rule.forward, -1);
    count_target(behaviour.forward, 1);
    entry.rule.actions = std::move(behaviour.steps);
    entry.rule.forward = std::move(behaviour.forward);
    entry.rule.ages = behaviour.monitoring.aging_seconds != 0;
    if (entry.rule.ages) entry.rule.last_hit = Clock::now();
    entry.monitoring = behaviour.monitoring;
    entry.aged = false;
    port.set_aging(entry, entry.rule.ages && (settings.monitor.aging_sec != 0 ||
                                              settings.type == DOCA_FLOW_PIPE_CONTROL));
}

void FlowPipe::add(doca_flow_pipe_type type, const EntryRequest& request,
                   doca_flow_pipe_entry** added) {
    if (type != settings.type)
        refuse_argument(fmt::format("the pipe '{}' is of another type", table->name));
    check_queue(request.queue);
    static const doca_flow_match nothing{};
    const doca_flow_match& match = request.match != nullptr ? *request.match : nothing;
    std::list<FlowEntry> fresh;
    FlowEntry& entry = fresh.emplace_back(*this);
    entry.place = fresh.begin();
    entry.context = request.context;
    entry.queue = request.queue;
    entry.rule.rank = request.rank;
    Behaviour behaviour = behaviour_for(request);
    std::vector<net::MaskedField> prefixed;
    const bool keyed = table->lookup == net::Pipe::Lookup::keyed;
    const unsigned prefix = keyed ? match_->make_key(entry.rule, match, request.mask, prefixed) : 0;
    if (type == DOCA_FLOW_PIPE_CONTROL)
        entry.rule.tests = control_tests(match, request.mask, request.condition);
    if (type == DOCA_FLOW_PIPE_HASH) check_range(request.rank, 0, table->capacity - 1, "the index");
    if (type == DOCA_FLOW_PIPE_ACL) {
        check_range(request.rank, 0, lowest_acl_priority, "the priority");
        entry.rule.tests = acl_tests(settings.match, match, *non_null(request.mask, "the mask"));
    }

    std::unique_lock lock(flow_lock());
    entry.rule.serial = next_serial_;
    std::optional<net::TableChange> change(std::in_place);
    if (keyed) {
        // The card rounds its tables up.
        if (table->size >= std::bit_ceil(uint64_t{std::max(table->capacity, 64U)})) {
            refuse_limit(handle.subject(),
                         fmt::format("the pipe '{}' is full; see doca_flow_pipe_cfg_set_nr_entries",
                                     table->name),
                         DOCA_ERROR_FULL);
        }
        table->insert_keyed(entry.rule, prefixed.empty() ? match_->key : prefixed, prefix);
    } else if (table->lookup == net::Pipe::Lookup::listed) {
        table->insert_listed(entry.rule);
    } else if (!table->insert_indexed(entry.rule)) {
        refuse_argument(fmt::format("index {} already has an entry", request.rank),
                        DOCA_ERROR_ALREADY_EXIST);
    }
    ++next_serial_;
    install(entry, std::move(behaviour));
    change.reset();
    entries.splice(entries.end(), fresh);
    if (added != nullptr) *added = entry.handle.get();
    Flow::get().changed();
    if (type != DOCA_FLOW_PIPE_CONTROL)
        return port.enqueue(request.queue, entry, DOCA_FLOW_ENTRY_OP_ADD);
    port.call_back(lock, entry, request.queue, DOCA_FLOW_ENTRY_OP_ADD);
}

void FlowPipe::update(FlowEntry& entry, const EntryRequest& request) {
    check_queue(request.queue);
    Behaviour behaviour = behaviour_for(request);
    const std::lock_guard lock(flow_lock());
    if (&entry.pipe != this || entry.removed) refuse_argument("the entry is not in this pipe");
    if (request.forward == nullptr) behaviour.forward = entry.rule.forward;
    const net::TableChange change;
    install(entry, std::move(behaviour));
    port.enqueue(request.queue, entry, DOCA_FLOW_ENTRY_OP_UPD);
}

void FlowPipe::remove(FlowEntry& entry, uint16_t queue) {
    check_queue(queue);
    const std::lock_guard lock(flow_lock());
    if (std::exchange(entry.removed, true))
        refuse_state(entry.handle.subject(), "the entry has already been removed");
    const net::TableChange change;
    table->erase(entry.rule);
    install(entry, {.monitoring = {entry.monitoring.counted}});
    port.enqueue(queue, entry, DOCA_FLOW_ENTRY_OP_DEL);
}

void FlowPipe::set_miss(const doca_flow_fwd* miss) {
    net::Forward forward = forward_of(miss);
    const std::lock_guard lock(flow_lock());
    const net::TableChange change;
    table->miss = std::move(forward);
}

doca_flow_resource_query FlowPipe::misses() const {
    if (!settings.counts_misses)
        refuse_argument("the pipe has no miss counter; see doca_flow_pipe_cfg_set_miss_counter");
    return read_counter(table->misses);
}

uint32_t FlowPipe::index_for(const doca_flow_match& match) const {
    if (settings.type != DOCA_FLOW_PIPE_HASH) refuse_argument("the pipe is not a hash pipe");
    return table->hash_index(match_->values_in(match));
}

// Other pipes may still forward to the table, which then drops.
void FlowPipe::clear() {
    for (FlowEntry& entry : entries) {
        if (!entry.removed) table->erase(entry.rule);
        port.set_aging(entry, false);
    }
    entries.clear();
    table->miss = {net::Forward::To::drop};
}

std::vector<const net::Pipe*> FlowPipe::successors() const {
    std::vector<const net::Pipe*> next{table->miss.pipe.get(),
                                       forward_ ? forward_->pipe.get() : nullptr};
    for (const auto& target : targets_) next.push_back(target.first);
    std::erase(next, nullptr);
    return next;
}

}  // namespace softdpu::doca
