/* The page of doorbell registers for DOCA Verbs' queues. */
#ifndef SOFTDPU_DOCA_UAR_H
#define SOFTDPU_DOCA_UAR_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_dev;
struct doca_dpa;
struct doca_uar;

enum doca_uar_allocation_type {
    DOCA_UAR_ALLOCATION_TYPE_BLUEFLAME,
    DOCA_UAR_ALLOCATION_TYPE_NONCACHE,
    DOCA_UAR_ALLOCATION_TYPE_NONCACHE_DEDICATED
};

DOCA_EXPERIMENTAL doca_error_t doca_uar_create(const struct doca_dev* dev,
                                               enum doca_uar_allocation_type type,
                                               struct doca_uar** uar);
DOCA_EXPERIMENTAL doca_error_t doca_uar_dpa_create(struct doca_dpa* dpa, struct doca_uar** uar);
DOCA_EXPERIMENTAL doca_error_t doca_uar_destroy(struct doca_uar* uar);
DOCA_EXPERIMENTAL doca_error_t doca_uar_id_get(const struct doca_uar* uar, uint32_t* id);
DOCA_EXPERIMENTAL doca_error_t doca_uar_page_get(const struct doca_uar* uar, void** page);
DOCA_EXPERIMENTAL doca_error_t doca_uar_reg_addr_get(const struct doca_uar* uar, void** address);

#ifdef __cplusplus
}
#endif

#endif
