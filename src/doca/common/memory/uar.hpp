#pragma once

#include <doca_uar.h>

#include <memory>

#include "base/os.hpp"
#include "doca/common/object/handle.hpp"

namespace softdpu::doca {

/// A page of doorbell registers. Queues that use it keep the page.
class Uar {
public:
    using CType = doca_uar;
    static constexpr size_t first_register = 0x800;

    static std::shared_ptr<std::byte> make_page() {
        const auto mapping = std::make_shared<Mapping>(Mapping::anonymous(page_size()));
        return {mapping, mapping->data()};
    }

    const std::shared_ptr<std::byte> page = make_page();
    Handle<CType> handle{this};
};

}  // namespace softdpu::doca
