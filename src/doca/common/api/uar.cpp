#include "doca/common/memory/uar.hpp"
#include "doca/common/dev/dev.hpp"
#include "doca/common/dev/dpa_context.hpp"
#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_uar_create(const doca_dev* dev, doca_uar_allocation_type type, doca_uar** uar) {
    return entry(__func__, [&] {
        live<Dev>(dev);
        check_range(type, 0, DOCA_UAR_ALLOCATION_TYPE_NONCACHE_DEDICATED, "the type");
        create<Uar>(uar);
    });
}

doca_error_t doca_uar_dpa_create(doca_dpa* dpa, doca_uar** uar) {
    return entry(__func__, [&] {
        live<DpaContext>(dpa);
        create<Uar>(uar);
    });
}

doca_error_t doca_uar_destroy(doca_uar* uar) {
    return entry(__func__, [&] { destroy<Uar>(uar); });
}

doca_error_t doca_uar_id_get(const doca_uar* uar, uint32_t* id) {
    return entry(__func__, [&] { out(id) = live<Uar>(uar).handle.subject().serial; });
}

doca_error_t doca_uar_page_get(const doca_uar* uar, void** page) {
    return entry(__func__, [&] { out(page) = live<Uar>(uar).page.get(); });
}

doca_error_t doca_uar_reg_addr_get(const doca_uar* uar, void** address) {
    return entry(__func__, [&] { out(address) = live<Uar>(uar).page.get() + Uar::first_register; });
}
