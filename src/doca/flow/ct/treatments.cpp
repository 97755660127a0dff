#include "doca/flow/ct/treatments.hpp"

#include "diag/rules/net.hpp"
#include "doca/flow/action_checks.hpp"
#include "doca/flow/flow.hpp"
#include "doca/flow/forwards.hpp"

namespace softdpu::doca {
namespace {

bool same_way(const net::Forward& one, const net::Forward& other) {
    const auto spread = [](const net::Rss& rss) {
        return std::tie(rss.queues, rss.outer, rss.inner, rss.symmetric);
    };
    return one.to == other.to && one.port == other.port && one.index == other.index &&
           one.pipe == other.pipe &&
           (one.rss == other.rss ||
            (one.rss && other.rss && spread(*one.rss) == spread(*other.rss)));
}

}  // namespace

void register_forwards(FlowPort& port, const doca_flow_fwd* forwards, std::span<uint32_t> handles) {
    const CtForm& form = Flow::get().tracking().form;
    std::vector<net::Forward> fresh(handles.size());
    for (size_t i = 0; i < handles.size(); ++i)
        fresh[i] = early_forward(form.forward_at(forwards, i), &port.owner());
    const std::lock_guard lock(flow_lock());
    if (port.tracker() != nullptr)
        refuse_state(port.handle.subject(),
                     "forwards must be registered before the CT pipe is created");
    for (size_t i = 0; i < handles.size(); ++i) {
        port.ct_forwards.push_back(fresh[i]);
        handles[i] = static_cast<uint32_t>(port.ct_forwards.size());
    }
}

Treatments::Treatments(FlowPipe& pipe, const CtSettings& settings, net::ConnectionTable& table)
    : pipe_(pipe), settings_(settings), table_(table) {
    for (const ActionTemplate& actions : pipe.settings.actions) add_plan(actions);
    for (size_t reply = 0; pipe.settings.actions.empty() && reply < 2; ++reply) {
        const neutral::Actions mask{.writes = {.meta = settings.modify_masks[reply]}};
        add_plan(ActionTemplate(nullptr, &mask, nullptr));
    }
    table.forwards[0] = pipe.fixed_forward().value_or(net::Forward{});
    const std::lock_guard lock(flow_lock());
    std::ranges::copy(pipe.port.ct_forwards, std::back_inserter(table.forwards));
}

void Treatments::add_plan(const ActionTemplate& actions) {
    if (!actions.only_writes()) refuse_unsupported(missing_pipes[1]);
    Plan& plan = plans_.emplace_back(Plan{actions, actions.writes()});
    // A template has to name one protocol, and serves connections of both.
    for (net::action::Set& write : plan.writes) {
        const bool is_port = write.field.offset < 4 && (write.field.layer == net::Layer::tcp ||
                                                        write.field.layer == net::Layer::udp);
        if (is_port) write.field.layer = net::Layer::ports;
    }
    plan.marking_writes = plan.writes;
    plan.marking_writes.push_back({field_named({"meta.mark"}, 0).first.field, 0, 0xffffff});
}

neutral::Actions Treatments::decode(const doca_flow_ct_actions* array, size_t index) const {
    constexpr size_t head = offsetof(doca_flow_ct_actions, data.l4_port);
    const size_t mark_bytes = settings_.form.wide_meta ? sizeof(doca_be32_t) : 0;
    const auto* bytes =
        reinterpret_cast<const uint8_t*>(array) + index * (sizeof *array + mark_bytes);
    doca_flow_ct_actions given;
    std::memcpy(&given, bytes, head);
    std::memcpy(reinterpret_cast<uint8_t*>(&given) + head, bytes + head + mark_bytes,
                sizeof given - head);
    uint32_t mark = 0;
    std::memcpy(&mark, bytes + head, mark_bytes);

    const auto& data = given.data;
    neutral::Actions actions{.index = data.action_idx};
    actions.writes.meta = {data.meta.pkt_meta, std::to_array(data.meta.u32),
                           mark != 0 ? mark : data.meta.mark};
    neutral::Headers& outer = actions.writes.outer;
    outer.ip4 = {data.ip4.src_ip, data.ip4.dst_ip};
    outer.ip6 = {std::to_array(data.ip6.src_ip), std::to_array(data.ip6.dst_ip)};
    outer.src_port = data.l4_port.src_port;
    outer.dst_port = data.l4_port.dst_port;
    return actions;
}

net::Rewrite Treatments::rewrite_for(const neutral::Actions& given, bool reply) const {
    const Plan& plan = pipe_.settings.actions.empty()
                           ? plans_[reply ? 1 : 0]
                           : plans_[in_range(given.index, 0, plans_.size() - 1, "action_idx")];
    if (diag::checking()) check_written_values(pipe_, plan.actions, &given);
    const uint32_t mark = be32toh(given.writes.meta.mark);
    net::Rewrite rewrite{mark != 0 ? &plan.marking_writes : &plan.writes};
    rewrite.values = std::make_unique<uint64_t[]>(rewrite.writes->size());  // NOLINT(*-c-arrays)
    plan.actions.read_values(given.writes, rewrite.values.get());
    if (mark != 0) rewrite.values[plan.writes.size()] = mark;
    return rewrite;
}

std::vector<net::Rewrite> Treatments::rewrites_for(const doca_flow_ct_actions* actions,
                                                   size_t count) const {
    std::vector<net::Rewrite> all(count);
    for (size_t i = 0; i < count; ++i)
        all[i] = rewrite_for(decode(non_null(actions, "the array of actions"), i), false);
    return all;
}

uint32_t Treatments::index_of(const neutral::Forward& forward) {
    const net::Forward wanted = forward_of(pipe_, &forward);
    const std::lock_guard lock(flow_lock());
    std::vector<net::Forward>& known = table_.forwards;
    const auto index = static_cast<uint32_t>(
        std::ranges::find_if(known,
                             [&](const net::Forward& other) { return same_way(wanted, other); }) -
        known.begin());
    if (index != known.size()) return index;
    pipe_.count_target(wanted, 1);
    const net::TableChange change;
    known.push_back(wanted);
    return index;
}

void Treatments::check_shared(uint32_t handle) const {
    if (handle >= table_.shared_rewrites.size() || table_.shared_rewrites[handle].writes == nullptr)
        refuse_argument(fmt::format("{} is not a handle of shared actions", handle));
}

net::ConnectionTable::Treatment Treatments::of(const CtDirection& given, bool reply) {
    net::ConnectionTable::Treatment treatment;
    if (given.forward && !given.forward->left_to_entries)
        treatment.forward = index_of(*given.forward);
    if (given.forward_handle != 0)
        treatment.forward = in_range(given.forward_handle, 0, pipe_.port.ct_forwards.size(),
                                     "the handle of the forward");
    if (given.actions == nullptr || given.actions->resource_type == DOCA_FLOW_RESOURCE_TYPE_NONE)
        return treatment;
    if (given.actions->resource_type == DOCA_FLOW_RESOURCE_TYPE_SHARED) {
        const uint32_t handle = given.actions->action_handle;
        if (handle == DOCA_FLOW_CT_ACTION_HANDLE_INVALID) return treatment;
        const std::lock_guard lock(flow_lock());
        check_shared(handle);
        treatment.shared = handle + 1;
        return treatment;
    }
    treatment.own = rewrite_for(decode(given.actions, 0), reply);
    if (settings_.user_actions == 0 && !settings_.form.actions_in_bytes &&
        !treatment.own.writes->empty())
        diag::report({.rule = diag::flow_budget_exceeded,
                      .message = "a connection has actions, and none were reserved",
                      .subject = pipe_.handle.subject(),
                      .fix = "reserve some with doca_flow_ct_cfg_set_user_actions"});
    return treatment;
}

// A handle is reused late, since connections may still have it.
bool Treatments::add_shared(const doca_flow_ct_actions* actions, std::span<uint32_t> handles) {
    std::vector<net::Rewrite> fresh = rewrites_for(actions, handles.size());
    const std::lock_guard lock(flow_lock());
    std::vector<net::Rewrite>& all = table_.shared_rewrites;
    const size_t most = settings_.form.actions_in_bytes ? net::ConnectionTable::most_connections
                                                        : settings_.user_actions;
    if (all.size() - free_handles_.size() + handles.size() > most) return false;
    const net::TableChange change;
    for (size_t i = 0; i < handles.size(); ++i) {
        if (all.size() < most) {
            handles[i] = static_cast<uint32_t>(all.size());
            all.emplace_back();
        } else {
            handles[i] = free_handles_.front();
            free_handles_.pop_front();
        }
        all[handles[i]] = std::move(fresh[i]);
    }
    return true;
}

void Treatments::update_shared(const doca_flow_ct_actions* actions,
                               std::span<const uint32_t> handles) {
    std::vector<net::Rewrite> fresh = rewrites_for(actions, handles.size());
    const std::lock_guard lock(flow_lock());
    for (const uint32_t handle : handles) check_shared(handle);
    const net::TableChange change;
    for (size_t i = 0; i < handles.size(); ++i)
        table_.shared_rewrites[handles[i]] = std::move(fresh[i]);
}

void Treatments::remove_shared(std::span<const uint32_t> handles) {
    const std::lock_guard lock(flow_lock());
    const net::TableChange change;
    for (const uint32_t handle : handles) {
        check_shared(handle);
        free_handles_.push_back(handle);
        table_.shared_rewrites[handle] = {};
    }
}

}  // namespace softdpu::doca
