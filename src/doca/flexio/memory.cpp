#include "doca/flexio/memory.hpp"

#include "net/rings/ring_owner.hpp"

namespace softdpu::doca::flexio {
namespace {

device::Region heap_region(const Process& process, const flexio_mkey_attr& attributes) {
    const device::Domain domain = process.domain_of(attributes.pd);
    const Range range{attributes.daddr, in_range(attributes.len, 1, UINT64_MAX, "the length")};
    process.program->before_mapping(range);
    const auto right = [&](int ibv_access_flag, uint32_t granted) {
        return (attributes.access & ibv_access_flag) != 0 ? granted : 0;
    };
    return {.range = range,
            .rights = right(1, device::local_write) | right(2, device::rdma_write) |
                      right(4, device::rdma_read) | right(8, device::rdma_atomic),
            .domains = domain.devices,
            .shareable = fabric::looks_shareable(range.begin),
            .domain_number = domain.number};
}

}  // namespace

HeapKey::HeapKey(Process& process, const flexio_mkey_attr& attributes)
    : Part(process), key(heap_region(process, attributes), {.subject = handle.subject()}) {}

std::optional<std::string> Window::problem_with(const device::Segment& bytes) const {
    const device::KeyHistory key = device::key_history(bytes.key);
    const device::Region& region = key.region;
    if (!key.live || region.kind == device::Region::Kind::queue)
        return net::describe_key_problem(device::Status::gone, bytes);
    if (!region.domain().meets(domain))
        return net::describe_key_problem(device::Status::other_domain, bytes);
    if (bytes.length != 0 && !region.range.contains(bytes.address, bytes.length))
        return net::describe_key_problem(device::Status::out_of_range, bytes);
    if (region.kind == device::Region::Kind::memory && region.location != 0)
        return fmt::format("the key {:#x} has an iova, which SoftDPU's windows lack", bytes.key);
    return std::nullopt;
}

}  // namespace softdpu::doca::flexio
