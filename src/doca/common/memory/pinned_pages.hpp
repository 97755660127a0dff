#pragma once

#include "device/memory/pinning.hpp"

namespace softdpu::doca {

/// Stands for the pages that a card's driver would pin. It refuses those that it could not.
class PinnedPages {
public:
    PinnedPages(Range range, bool writable, diag::Subject mmap);

private:
    device::LockedMemory locked_;
};

}  // namespace softdpu::doca
