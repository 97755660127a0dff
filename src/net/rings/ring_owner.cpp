#include "net/rings/ring_owner.hpp"

#include <fmt/format.h>

namespace softdpu::net {

std::string describe_key_problem(device::Status status, const device::Segment& segment) {
    using device::Status;
    const device::KeyHistory key = device::key_history(segment.key);
    const Range covered = key.region.range;
    std::string problem = "lacks IBV_ACCESS_LOCAL_WRITE";
    if (status == Status::gone) {
        problem = key.subject.kind != nullptr && !key.live ? "has been destroyed" : "is no key";
        if (device::key_history(device::byte_swapped(segment.key)).live)
            problem = "is no key, but would be one in the other byte order";
    } else if (status == Status::other_domain) {
        problem = "belongs to another protection domain";
    } else if (status == Status::out_of_range) {
        problem = fmt::format("covers {} bytes at {:#x}, and so not the {} bytes at {:#x}{}",
                              covered.length, covered.begin, segment.length, segment.address,
                              covered.contains(device::byte_swapped(segment.address), 1)
                                  ? ", whose address is in the wrong byte order"
                                  : "");
    } else if (status != Status::no_permission) {
        problem = fmt::format("covers {:#x}, but the program has unmapped or protected that memory",
                              segment.address);
    }
    return fmt::format("the key {:#x} {}", segment.key, problem);
}

}  // namespace softdpu::net
