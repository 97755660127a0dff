#pragma once

#include <doca_umem.h>

#include "doca/common/dev/dpa_context.hpp"
#include "doca/common/memory/pinned_pages.hpp"

namespace softdpu::doca {

/// Pinned memory that has a number and no key: a queue's ring lies in it.
class Umem {
public:
    using CType = doca_umem;

    Umem(Range memory, uint32_t permissions);
    Umem(const DpaContext& dpa, Range memory, uint32_t permissions);

    uint32_t id() const { return handle.subject().serial; }

    /// Held by each queue whose ring or record lies in it.
    std::shared_ptr<const void> add_user() const { return users_; }
    void check_destroyable() const;

    const Range range;
    Handle<CType> handle{this};

private:
    std::optional<PinnedPages> pinned_;
    std::shared_ptr<const void> users_ = std::make_shared<char>();
};

}  // namespace softdpu::doca
