// Pairs of an SPI and its key, which a program hands to the peers that will send to it.
#pragma once

#include <doca_flow_crypto.h>

#include "doca/common/object/handle.hpp"
#include "doca/flow/crypto/psp.hpp"

namespace softdpu::doca {

class KeyBulk {
public:
    using CType = doca_flow_crypto_psp_spi_key_bulk;

    KeyBulk(std::shared_ptr<PspReceiver> receiver, doca_flow_crypto_key_type type, uint32_t count);

    void generate();
    void get(uint32_t index, uint32_t* spi, uint32_t* key) const;
    void wipe(uint32_t index);
    void clear();

    Handle<CType> handle{this};

private:
    size_t checked_index(uint32_t index) const;

    std::shared_ptr<PspReceiver> receiver_;
    size_t key_bytes_;
    std::vector<std::optional<PspReceiver::Session>> sessions_;
};

}  // namespace softdpu::doca
