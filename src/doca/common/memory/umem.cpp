#include "doca/common/memory/umem.hpp"

#include "doca/common/memory/mmap.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {

Umem::Umem(Range memory, uint32_t permissions) : range(usable_range(memory)) {
    pinned_.emplace(range, (rights_of(permissions) & device::write_rights) != 0, handle.subject());
}

Umem::Umem(const DpaContext& dpa, Range memory, uint32_t permissions)
    : range(usable_range(memory)) {
    rights_of(permissions);
    dpa.check_heap_range(range);
}

void Umem::check_destroyable() const {
    if (users_.use_count() > 1)
        refuse_state(handle.subject(), "a queue still lies in this memory", DOCA_ERROR_IN_USE);
}

}  // namespace softdpu::doca
