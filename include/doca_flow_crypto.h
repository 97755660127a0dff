/* IPsec and PSP in Flow. Adding headers and encrypting are separate actions. */
#ifndef SOFTDPU_DOCA_FLOW_CRYPTO_H
#define SOFTDPU_DOCA_FLOW_CRYPTO_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_flow_port;
struct doca_flow_crypto_psp_spi_key_bulk;

enum doca_flow_crypto_action_type {
    DOCA_FLOW_CRYPTO_ACTION_NONE,
    DOCA_FLOW_CRYPTO_ACTION_ENCRYPT,
    DOCA_FLOW_CRYPTO_ACTION_DECRYPT,
};

enum doca_flow_crypto_encap_action_type {
    DOCA_FLOW_CRYPTO_REFORMAT_NONE,
    DOCA_FLOW_CRYPTO_REFORMAT_ENCAP,
    DOCA_FLOW_CRYPTO_REFORMAT_DECAP,
};

enum doca_flow_crypto_encap_net_type {
    DOCA_FLOW_CRYPTO_HEADER_NONE,
    DOCA_FLOW_CRYPTO_HEADER_ESP_TUNNEL,
    DOCA_FLOW_CRYPTO_HEADER_ESP_OVER_IPV4,
    DOCA_FLOW_CRYPTO_HEADER_ESP_OVER_IPV6,
    DOCA_FLOW_CRYPTO_HEADER_UDP_ESP_OVER_IPV4,
    DOCA_FLOW_CRYPTO_HEADER_UDP_ESP_OVER_IPV6,
    DOCA_FLOW_CRYPTO_HEADER_ESP_OVER_LAN,
    DOCA_FLOW_CRYPTO_HEADER_PSP_TUNNEL,
    DOCA_FLOW_CRYPTO_HEADER_PSP_OVER_IPV4,
    DOCA_FLOW_CRYPTO_HEADER_PSP_OVER_IPV6,
    DOCA_FLOW_CRYPTO_HEADER_NON_ESP_MARKER,
};

enum doca_flow_crypto_icv_len {
    DOCA_FLOW_CRYPTO_ICV_LENGTH_8,
    DOCA_FLOW_CRYPTO_ICV_LENGTH_12,
    DOCA_FLOW_CRYPTO_ICV_LENGTH_16,
};

enum doca_flow_crypto_key_type {
    DOCA_FLOW_CRYPTO_KEY_128,
    DOCA_FLOW_CRYPTO_KEY_256,
};

enum doca_flow_crypto_replay_win_size {
    DOCA_FLOW_CRYPTO_REPLAY_WIN_SIZE_32,
    DOCA_FLOW_CRYPTO_REPLAY_WIN_SIZE_64,
    DOCA_FLOW_CRYPTO_REPLAY_WIN_SIZE_128,
    DOCA_FLOW_CRYPTO_REPLAY_WIN_SIZE_256,
};

enum doca_flow_crypto_resource_type {
    DOCA_FLOW_CRYPTO_RESOURCE_NONE,
    DOCA_FLOW_CRYPTO_RESOURCE_IPSEC_SA,
    DOCA_FLOW_CRYPTO_RESOURCE_PSP,
};

enum doca_flow_crypto_sn_offload_type {
    DOCA_FLOW_CRYPTO_SN_OFFLOAD_INC,
    DOCA_FLOW_CRYPTO_SN_OFFLOAD_AR,
};

/** Sequence numbers need no upkeep here, so every cycle ends at once: with -1, and from 3.3 with 0.
 */
DOCA_EXPERIMENTAL int doca_flow_crypto_ipsec_resource_handle(struct doca_flow_port* port,
                                                             uint64_t quota, uint32_t most);
DOCA_EXPERIMENTAL doca_error_t doca_flow_crypto_ipsec_update_sn(uint32_t id,
                                                                uint64_t sequence_number);
/** Keys from before the last rotation but one stop decrypting. */
DOCA_EXPERIMENTAL doca_error_t doca_flow_crypto_psp_master_key_rotate(struct doca_flow_port* port);
DOCA_EXPERIMENTAL doca_error_t doca_flow_crypto_psp_spi_key_bulk_alloc(
    struct doca_flow_port* port, enum doca_flow_crypto_key_type type, uint32_t count,
    struct doca_flow_crypto_psp_spi_key_bulk** keys);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_crypto_psp_spi_key_bulk_clear(struct doca_flow_crypto_psp_spi_key_bulk* keys);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_crypto_psp_spi_key_bulk_free(struct doca_flow_crypto_psp_spi_key_bulk* keys);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_crypto_psp_spi_key_bulk_generate(struct doca_flow_crypto_psp_spi_key_bulk* keys);
DOCA_EXPERIMENTAL doca_error_t doca_flow_crypto_psp_spi_key_bulk_get(
    struct doca_flow_crypto_psp_spi_key_bulk* keys, uint32_t index, uint32_t* spi, uint32_t* key);
DOCA_EXPERIMENTAL doca_error_t
doca_flow_crypto_psp_spi_key_wipe(struct doca_flow_crypto_psp_spi_key_bulk* keys, uint32_t index);

#ifdef __cplusplus
}
#endif

#endif
