#include "doca/verbs/queue_memory.hpp"

#include "doca/common/memory/uar.hpp"
#include "doca/common/memory/umem.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {

QueueMemory::QueueMemory(const VerbsPlacement& placement, uint64_t ring_bytes, bool external)
    : doorbells(placement.uar != nullptr ? live<Uar>(placement.uar).page : Uar::make_page()) {
    constexpr uint64_t record_bytes = 8;
    if (!external && (placement.ring.umem != nullptr || placement.record.umem != nullptr))
        refuse_argument("a queue in external memory must have an external data path too");
    const uint64_t bytes = ring_bytes + (placement.record.umem == nullptr ? record_bytes : 0);
    if (placement.ring.umem != nullptr) {
        ring = take(placement.ring, bytes,
                    bytes != ring_bytes ? "the ring with its record" : "the ring");
    } else {
        own_ = Mapping::anonymous(bytes);
        ring = address_of(own_.data());
    }
    record = placement.record.umem != nullptr
                 ? take(placement.record, record_bytes, "the doorbell record")
                 : ring + ring_bytes;
}

uint64_t QueueMemory::take(VerbsPlacement::InUmem place, uint64_t bytes, const char* name) {
    const Umem& umem = live<Umem>(place.umem);
    if (!Range{0, umem.range.length}.contains(place.offset, bytes)) {
        refuse_argument(fmt::format("{} takes {} bytes at offset {}, but the doca_umem has {}",
                                    name, bytes, place.offset, umem.range.length));
    }
    umems_.push_back(umem.add_user());
    return umem.range.begin + place.offset;
}

}  // namespace softdpu::doca
