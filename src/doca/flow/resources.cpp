#include "doca/flow/resources.hpp"

#include "diag/rules/net.hpp"
#include "doca/common/object/violation.hpp"
#include "doca/flow/action_checks.hpp"
#include "doca/flow/flow.hpp"
#include "doca/flow/forwards.hpp"

namespace softdpu::doca {
namespace {

constexpr std::array resource_names{
    "meter", "counter", "RSS", "PSP key", "encapsulation", "decapsulation", "security association",
    "mirror"};

/// A counter has nothing to configure, and what a port gives out is bound to it.
const char* lacking_step(doca_flow_shared_resource_type type,
                         const SharedResources::Resource& resource) {
    if (!resource.configured && type != DOCA_FLOW_SHARED_RESOURCE_COUNTER) return "configured";
    return resource.ever_bound || resource.issuer != nullptr ? nullptr : "bound";
}

}  // namespace

size_t shared_index(doca_flow_shared_resource_type type) {
    return in_range(type, 0, shared_resource_types - 1, "the type of resource");
}

net::Rss rss_of(const neutral::Rss& config, const net::Rss::Key& key) {
    const auto chosen = [](uint32_t flags) {
        return (flags & DOCA_FLOW_RSS_AUTO) != 0 ? net::Rss().outer : flags;
    };
    const uint16_t* queues = non_null(config.queues, "the array of queues");
    net::Rss rss{.queues = {queues, queues + in_range(config.queue_count, 1, UINT16_MAX,
                                                      "the number of queues")},
                 .inner = chosen(config.inner_flags),
                 .symmetric = config.symmetric,
                 .key = key};
    if (config.outer_flags != 0 || config.inner_flags != 0) rss.outer = chosen(config.outer_flags);
    return rss;
}

net::Rss forwarding_rss(const neutral::Rss& config, const net::Rss::Key& key) {
    net::Rss rss = rss_of(config, key);
    if (!diag::checking()) return rss;
    rss.origin = diag::current_call.site;
    net::Datapath::get().queue_watch.named(rss.queues);
    return rss;
}

neutral::Counts read_counter(const net::Counter& counter) {
    return {counter.packets(), counter.bytes()};
}

SharedResources::Resource::Resource(doca_flow_shared_resource_type type, uint32_t id) {
    mirror.id = id;
    if (type == DOCA_FLOW_SHARED_RESOURCE_IPSEC_SA)
        association = std::make_shared<SecurityAssociation>(id);
    if (type == DOCA_FLOW_SHARED_RESOURCE_PSP) psp = std::make_shared<PspSender>(id);
}

auto SharedResources::get(Name name) -> std::pair<Name, std::shared_ptr<Resource>> {
    const uint32_t count = counts_[shared_index(name.type)];
    if (name.id <= count) name.owner = nullptr;
    const std::lock_guard lock(mutex_);
    if (const auto found = resources_.find(name); found != resources_.end()) return *found;
    // Programs number them from 0 or from 1.
    if (count == 0 || name.id > count) {
        refuse_argument(
            fmt::format("the shared resource's id is {}, but its port did not give that out, and "
                        "doca_flow_cfg_set_nr_shared_resource asked for {} of its type",
                        name.id, count));
    }
    return {name, resources_[name] = std::make_shared<Resource>(name.type, name.id)};
}

std::shared_ptr<SharedResources::Resource> SharedResources::use(const Name& name) {
    auto [own, resource] = get(name);
    if (!diag::checking()) return resource;
    const std::lock_guard lock(mutex_);
    if (resource->first_use == 0 && lacking_step(name.type, *resource) != nullptr) {
        resource->first_use = diag::current_call.site;
        Flow::get().survey_by((unready_since_[own] = Clock::now()) + flow_patience);
    }
    return resource;
}

void SharedResources::settle(const Name& name, Resource& resource) {
    if (lacking_step(name.type, resource) != nullptr) return;
    unready_since_.erase(name);
    resource.unready.wait_ended();
}

Time SharedResources::look(Time now) {
    const std::lock_guard lock(mutex_);
    Time next = never;
    std::erase_if(unready_since_, [&](const auto& unready) {
        const auto& [name, since] = unready;
        if (now < since + flow_patience) {
            next = std::min(next, since + flow_patience);
            return false;
        }
        Resource& resource = *resources_.at(name);
        resource.unready.report(
            {.rule = diag::flow_resource_unconfigured,
             .message = fmt::format("shared {} {} is used here, and has never been {}",
                                    resource_names.at(name.type), name.id,
                                    lacking_step(name.type, resource)),
             .site = resource.first_use,
             .fix = resource.issuer != nullptr
                        ? "configure it with doca_flow_port_shared_resource_set_cfg"
                        : "configure it with doca_flow_shared_resource_set_cfg, and bind it to the "
                          "port with doca_flow_shared_resources_bind"});
        return true;
    });
    return next;
}

uint32_t SharedResources::issue(doca_flow_shared_resource_type type, const FlowPort& port) {
    const uint32_t limit = port.shared_counts[shared_index(type)];
    const std::lock_guard lock(mutex_);
    uint32_t& in_use = in_use_[port.handle.get()][type];
    uint32_t& id = last_issued_.try_emplace(&port.owner(), counts_).first->second[type];
    if (in_use == limit || id >= UINT32_MAX - 1) {
        refuse_limit({},
                     fmt::format("the port has given out all {} of this type of resource; see "
                                 "doca_flow_port_cfg_set_nr_resources",
                                 limit),
                     DOCA_ERROR_NO_MEMORY);
    }
    ++id;
    (resources_[{type, id, &port.owner()}] = std::make_shared<Resource>(type, id))->issuer =
        port.handle.get();
    ++in_use;
    return id;
}

SharedResources::Name SharedResources::issued(doca_flow_shared_resource_type type, uint32_t id,
                                              const FlowPort& port) {
    const auto [name, resource] = get({type, id, &port.owner()});
    if (resource->issuer != port.handle.get())
        refuse_argument(fmt::format("this port did not give out the id {}", id));
    return name;
}

void SharedResources::take_back(const Name& name) {
    const std::lock_guard lock(mutex_);
    unready_since_.erase(name);
    if (const auto taken = resources_.extract(name)) --in_use_[taken.mapped()->issuer][name.type];
}

void SharedResources::configure(const Name& name, const neutral::SharedSettings& config) {
    const auto [own_name, resource] = get(name);
    if (const auto* association = std::get_if<neutral::Association>(&config))
        resource->association->configure(*association);
    if (const auto* key = std::get_if<neutral::Key>(&config)) resource->psp->configure(key->bytes);
    std::optional<net::Mirror> mirror;
    if (const auto* given = std::get_if<neutral::Mirror>(&config))
        mirror = mirror_for(name.id, *given);
    const std::lock_guard lock(flow_lock());
    const net::TableChange change;
    if (mirror) resource->mirror = std::move(*mirror);
    if (const auto* meter = std::get_if<net::Meter::Settings>(&config))
        resource->meter.reset(*meter);
    if (const auto* rss = std::get_if<neutral::Rss>(&config))
        resource->rss = forwarding_rss(*rss, rss_key);
    if (const auto* encap = std::get_if<neutral::Encap>(&config))
        resource->wrapping = wrapping_for(*encap);
    if (const auto* decap = std::get_if<neutral::Decap>(&config))
        resource->ethernet = ethernet_for(*decap);
    if (diag::checking()) check_shared_headers(config);
    const std::lock_guard own(mutex_);
    resource->configured = true;
    settle(own_name, *resource);
}

void SharedResources::bind(doca_flow_shared_resource_type type, std::span<const uint32_t> ids,
                           void* object) {
    if (object != nullptr && find<FlowPipe>(address_of(object)) == nullptr)
        live<FlowPort>(static_cast<doca_flow_port*>(object));
    for (const uint32_t id : ids) {
        const auto [name, resource] = get({type, id});
        const std::lock_guard lock(mutex_);
        resource->bound_to = object;
        resource->ever_bound = true;
        settle(name, *resource);
    }
}

void SharedResources::unbind(void* object, doca_flow_shared_resource_unbind_cb callback) {
    for (const auto& [name, resource] : resources_) {
        if (resource->bound_to != object) continue;
        resource->bound_to = nullptr;
        if (callback != nullptr) callback(name.type, name.id, object);
    }
}

neutral::SharedState SharedResources::query(const Name& name) {
    const auto resource = get(name).second;
    if (resource->association) return resource->association->number();
    if (name.type != DOCA_FLOW_SHARED_RESOURCE_COUNTER)
        refuse_argument("only counters and security associations can be queried");
    return read_counter(resource->counter);
}

}  // namespace softdpu::doca
