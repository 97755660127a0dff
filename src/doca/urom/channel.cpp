#include "doca/urom/channel.hpp"

#include <sys/stat.h>

#include <bit>
#include <stdexcept>

namespace softdpu::urom {
namespace {

uint64_t ring_bytes(Geometry geometry) {
    return (uint64_t{geometry.slots} + 1) * sizeof(NewsRing::Entry);
}

uint64_t area_offset(Geometry geometry, uint64_t index) {
    return 2 * ring_bytes(geometry) + index * align_up(geometry.message_size, 64);
}

Mapping map_channel(const Fd& file, Geometry geometry) {
    struct stat info {};
    if (!std::has_single_bit(geometry.slots) || geometry.slots > Geometry::max_slots ||
        geometry.message_size < sizeof(urom_worker_notify) ||
        geometry.message_size > Geometry::max_message || fstat(file.get(), &info) != 0 ||
        static_cast<uint64_t>(info.st_size) != geometry.file_size()) {
        throw std::runtime_error("a UROM channel's memory is not as described");
    }
    return Mapping::shared(file.get(), 0, geometry.file_size());
}

}  // namespace

uint64_t Geometry::file_size() const {
    return area_offset(*this, 2 * uint64_t{slots});
}

Channel::Channel(const Fd& file, Geometry geometry)
    : geometry(geometry),
      memory_(map_channel(file, geometry)),
      commands(pointer_to<NewsRing::Entry>(address_of(memory_.data())), geometry.slots),
      responses(pointer_to<NewsRing::Entry>(address_of(memory_.data()) + ring_bytes(geometry)),
                geometry.slots) {}

std::byte* Channel::area(uint64_t index) const {
    return memory_.data() + area_offset(geometry, index);
}

}  // namespace softdpu::urom
