
#include "doca/urom/domain.hpp"
#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

std::string copy_of(const void* bytes, size_t length) {
    if (length == 0) return {};
    return {static_cast<const char*>(non_null(bytes, "a handle or key that has a length")), length};
}

}  // namespace

doca_error_t doca_urom_domain_create(doca_urom_domain** domain) {
    return entry(__func__, [&] { create<UromDomain>(domain); });
}

doca_error_t doca_urom_domain_destroy(doca_urom_domain* domain) {
    return entry(__func__, [&] { destroy<UromDomain>(domain); });
}

doca_ctx* doca_urom_domain_as_ctx(doca_urom_domain* domain) {
    return entry_value(__func__,
                       [&]() -> doca_ctx* { return live<UromDomain>(domain).as_ctx.get(); });
}

doca_error_t doca_urom_domain_set_oob(doca_urom_domain* domain, doca_urom_domain_oob_coll* oob) {
    return entry(__func__, [&] {
        live<UromDomain>(domain).set_collective(*non_null(oob, "the collective"));
    });
}

doca_error_t doca_urom_domain_set_workers(doca_urom_domain* domain, uint64_t* ids,
                                          doca_urom_worker** workers, size_t count) {
    return entry(__func__, [&] {
        live<UromDomain>(domain).set_workers({non_null(ids, "the array of ids"), count},
                                             non_null(workers, "the array of workers"));
    });
}

doca_error_t doca_urom_domain_set_buffers_count(doca_urom_domain* domain, size_t count) {
    return entry(__func__, [&] { live<UromDomain>(domain).set_buffer_count(count); });
}

doca_error_t doca_urom_domain_add_buffer(doca_urom_domain* domain, void* buffer, size_t length,
                                         void* memh, size_t memh_length, void* mkey,
                                         size_t mkey_length) {
    return entry(__func__, [&] {
        live<UromDomain>(domain).add_buffer({{address_of(non_null(buffer, "the buffer")), length},
                                             copy_of(memh, memh_length),
                                             copy_of(mkey, mkey_length)});
    });
}
