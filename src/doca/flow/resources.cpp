#include "doca/flow/resources.hpp"

#include "doca/common/object/violation.hpp"
#include "doca/flow/port.hpp"

namespace softdpu::doca {
namespace {

net::Meter::Settings meter_of(const doca_flow_resource_meter_cfg& config) {
    const bool single = config.alg == DOCA_FLOW_METER_ALGORITHM_TYPE_RFC2697;
    return {.kind = static_cast<net::Meter::Kind>(
                in_range(config.alg, 0, DOCA_FLOW_METER_ALGORITHM_TYPE_RFC4115, "the algorithm")),
            .counts_packets = config.limit_type == DOCA_FLOW_METER_LIMIT_TYPE_PACKETS,
            .colour_aware = config.color_mode == DOCA_FLOW_METER_COLOR_MODE_AWARE,
            .rate = static_cast<double>(config.cir),
            .burst = static_cast<double>(config.cbs),
            .second_rate = single ? 0 : static_cast<double>(config.rfc2698.pir),
            .second_burst = static_cast<double>(single ? config.rfc2697.ebs : config.rfc2698.pbs)};
}

void require_supported(doca_flow_shared_resource_type type) {
    if (type == DOCA_FLOW_SHARED_RESOURCE_MIRROR) refuse_unsupported("mirrors");
    if (type == DOCA_FLOW_SHARED_RESOURCE_PSP || type == DOCA_FLOW_SHARED_RESOURCE_IPSEC_SA)
        refuse_unsupported("encryption in Flow");
}

}  // namespace

size_t shared_index(doca_flow_shared_resource_type type) {
    return in_range(type, 0, shared_resource_types - 1, "the type of resource");
}

net::Rss rss_of(const doca_flow_resource_rss_cfg& config, const net::Rss::Key& key) {
    const uint16_t* queues = non_null(config.queues_array, "the array of queues");
    net::Rss rss{
        .queues = {queues,
                   queues + in_range(config.nr_queues, 1, UINT16_MAX, "the number of queues")},
        .inner = config.inner_flags,
        .symmetric = config.rss_hash_func == DOCA_FLOW_RSS_HASH_FUNCTION_SYMMETRIC_TOEPLITZ,
        .key = key};
    if (config.outer_flags != 0 || config.inner_flags != 0) rss.outer = config.outer_flags;
    return rss;
}

doca_flow_resource_query read_counter(const net::Counter& counter) {
    doca_flow_resource_query result{};
    result.counter.total_pkts = counter.packets();
    result.counter.total_bytes = counter.bytes();
    return result;
}

std::shared_ptr<SharedResources::Resource> SharedResources::get(doca_flow_shared_resource_type type,
                                                                uint32_t id) {
    require_supported(type);
    const uint32_t count = counts_[shared_index(type)];
    const std::lock_guard lock(mutex_);
    if (const auto found = resources_.find({type, id}); found != resources_.end())
        return found->second;
    // Programs number them from 0 or from 1.
    if (count == 0 || id > count) {
        refuse_argument(
            fmt::format("the shared resource's id is {}, but no port gave that out, and "
                        "doca_flow_cfg_set_nr_shared_resource asked for {} of its type",
                        id, count));
    }
    return resources_[{type, id}] = std::make_shared<Resource>();
}

uint32_t SharedResources::issue(doca_flow_shared_resource_type type, const doca_flow_port* port,
                                uint32_t limit) {
    require_supported(type);
    const std::lock_guard lock(mutex_);
    uint32_t& in_use = issued_[{port, type}];
    uint32_t& id = last_issued_[shared_index(type)];
    if (in_use == limit || id >= UINT32_MAX - 1) {
        refuse_limit({},
                     fmt::format("the port has given out all {} of this type of resource; see "
                                 "doca_flow_port_cfg_set_nr_resources",
                                 limit),
                     DOCA_ERROR_NO_MEMORY);
    }
    (resources_[{type, ++id}] = std::make_shared<Resource>())->issuer = port;
    ++in_use;
    return id;
}

void SharedResources::require_issued(doca_flow_shared_resource_type type,
                                     std::span<const uint32_t> ids, const doca_flow_port* port) {
    for (const uint32_t id : ids) {
        if (get(type, id)->issuer != port)
            refuse_argument(fmt::format("this port did not give out the id {}", id));
    }
}

void SharedResources::take_back(doca_flow_shared_resource_type type, uint32_t id,
                                const doca_flow_port* port) {
    require_issued(type, {&id, 1}, port);
    const std::lock_guard lock(mutex_);
    issued_[{port, type}] -= static_cast<uint32_t>(resources_.erase({type, id}));
}

void SharedResources::configure(doca_flow_shared_resource_type type, uint32_t id,
                                const doca_flow_shared_resource_cfg& config) {
    const auto resource = get(type, id);
    const std::lock_guard lock(flow_lock());
    const net::TableChange change;
    if (type == DOCA_FLOW_SHARED_RESOURCE_METER) resource->meter.reset(meter_of(config.meter_cfg));
    if (type == DOCA_FLOW_SHARED_RESOURCE_RSS) resource->rss = rss_of(config.rss_cfg, rss_key);
    if (type == DOCA_FLOW_SHARED_RESOURCE_ENCAP)
        resource->wrapping = wrapping_for(config.encap_cfg);
    if (type == DOCA_FLOW_SHARED_RESOURCE_DECAP)
        resource->ethernet = ethernet_for(config.decap_cfg);
}

void SharedResources::bind(doca_flow_shared_resource_type type, std::span<const uint32_t> ids,
                           void* object) {
    for (const uint32_t id : ids) get(type, id)->bound_to = object;
}

void SharedResources::unbind(void* object, doca_flow_shared_resource_unbind_cb callback) {
    for (const auto& [name, resource] : resources_) {
        if (resource->bound_to != object) continue;
        resource->bound_to = nullptr;
        if (callback != nullptr) callback(name.first, name.second, object);
    }
}

void SharedResources::query(doca_flow_shared_resource_type type, std::span<const uint32_t> ids,
                            doca_flow_resource_query* results) {
    for (const uint32_t id : ids) {
        const auto resource = get(type, id);
        if (type != DOCA_FLOW_SHARED_RESOURCE_COUNTER)
            refuse_argument("only counters can be queried");
        *results++ = read_counter(resource->counter);
    }
}

}  // namespace softdpu::doca
