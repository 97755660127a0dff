#include "doca/common/object/entry.hpp"
#include "doca/flow/crypto/key_bulk.hpp"
#include "doca/flow/flow.hpp"

using namespace softdpu;
using namespace softdpu::doca;

int doca_flow_crypto_ipsec_resource_handle(doca_flow_port* port, uint64_t /*quota*/,
                                           uint32_t /*most*/) {
    int result = -1;
    entry(__func__, [&] { result = live<FlowPort>(port).release.end_of_ipsec_cycle; });
    return result;
}

doca_error_t doca_flow_crypto_ipsec_update_sn(uint32_t id, uint64_t sequence_number) {
    return entry(__func__, [&] {
        Flow::get()
            .shared.use({DOCA_FLOW_SHARED_RESOURCE_IPSEC_SA, id})
            ->association->set_number(sequence_number);
    });
}

doca_error_t doca_flow_port_crypto_ipsec_update_sn(doca_flow_port* port, uint32_t id,
                                                   uint64_t sequence_number) {
    return entry(__func__, [&] {
        live<FlowPort>(port)
            .use_shared(DOCA_FLOW_SHARED_RESOURCE_IPSEC_SA, id)
            ->association->set_number(sequence_number);
    });
}

doca_error_t doca_flow_crypto_psp_master_key_rotate(doca_flow_port* port) {
    return entry(__func__, [&] { live<FlowPort>(port).psp_receiver()->rotate(); });
}

doca_error_t doca_flow_crypto_psp_spi_key_bulk_alloc(doca_flow_port* port,
                                                     doca_flow_crypto_key_type type, uint32_t count,
                                                     doca_flow_crypto_psp_spi_key_bulk** keys) {
    return entry(__func__,
                 [&] { create<KeyBulk>(keys, live<FlowPort>(port).psp_receiver(), type, count); });
}

doca_error_t doca_flow_crypto_psp_spi_key_bulk_clear(doca_flow_crypto_psp_spi_key_bulk* keys) {
    return entry(__func__, [&] { live<KeyBulk>(keys).clear(); });
}

doca_error_t doca_flow_crypto_psp_spi_key_bulk_free(doca_flow_crypto_psp_spi_key_bulk* keys) {
    return entry(__func__, [&] { destroy<KeyBulk>(keys); });
}

doca_error_t doca_flow_crypto_psp_spi_key_bulk_generate(doca_flow_crypto_psp_spi_key_bulk* keys) {
    return entry(__func__, [&] { live<KeyBulk>(keys).generate(); });
}

doca_error_t doca_flow_crypto_psp_spi_key_bulk_get(doca_flow_crypto_psp_spi_key_bulk* keys,
                                                   uint32_t index, uint32_t* spi, uint32_t* key) {
    return entry(__func__, [&] { live<KeyBulk>(keys).get(index, spi, key); });
}

doca_error_t doca_flow_crypto_psp_spi_key_wipe(doca_flow_crypto_psp_spi_key_bulk* keys,
                                               uint32_t index) {
    return entry(__func__, [&] { live<KeyBulk>(keys).wipe(index); });
}
