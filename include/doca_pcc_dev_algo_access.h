/* Registering algorithms, with the parameters and counters that `softdpu pcc` shows. An index
 * names an algorithm, and a slot the place on a port from which flows get it. */
#ifndef SOFTDPU_DOCA_PCC_DEV_ALGO_ACCESS_H
#define SOFTDPU_DOCA_PCC_DEV_ALGO_ACCESS_H

#include <doca_pcc_dev_common.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DOCA_PCC_DEV_TARGET_APP_RP (0)
#define DOCA_PCC_DEV_TARGET_APP_NP (1)
#define DOCA_PCC_DEV_ALGO_SLOT(target, slot) ((target) << 16 | ((slot)&0xffff))

/** Here and below, a description is a pointer cast to 64 bits, and its size in bytes. */
struct doca_pcc_dev_algo_meta_data {
    uint32_t algo_id;
    uint32_t algo_major_version;
    uint32_t algo_minor_version;
    uint32_t algo_desc_size;
    uint64_t algo_desc_addr;
};

#pragma GCC visibility push(default)
/* For doca_pcc_dev_user_init, in this order. */
doca_pcc_dev_error_t doca_pcc_dev_algo_init_metadata(uint32_t index,
                                                     const struct doca_pcc_dev_algo_meta_data* data,
                                                     uint32_t params, uint32_t counters);
/** With `permissions` 0 it cannot be changed. */
doca_pcc_dev_error_t doca_pcc_dev_algo_init_param(uint32_t index, uint32_t id, uint32_t initial,
                                                  uint32_t most, uint32_t least,
                                                  uint32_t permissions, uint32_t description_size,
                                                  uint64_t description);
doca_pcc_dev_error_t doca_pcc_dev_algo_init_counter(uint32_t index, uint32_t id, uint32_t most,
                                                    uint32_t permissions, uint32_t description_size,
                                                    uint64_t description);
doca_pcc_dev_error_t doca_pcc_dev_init_algo_slot(uint32_t port, uint32_t slot, uint32_t index,
                                                 uint32_t enabled);

/* For a slot with no algorithm these give null, 0, and DOCA_PCC_DEV_ALGO_INDEX_INTERNAL. */
uint32_t* doca_pcc_dev_get_algo_params(uint32_t port, uint32_t slot);
uint32_t* doca_pcc_dev_get_counters(uint32_t port, uint32_t slot);
uint32_t doca_pcc_dev_get_algo_params_num(uint32_t port, uint32_t slot);
uint32_t doca_pcc_dev_get_counters_num(uint32_t port, uint32_t slot);
uint32_t doca_pcc_dev_get_algo_index(uint32_t port, uint32_t slot);
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
