/* Memory that is registered for the rings of DOCA Verbs' queues, where a program lays them out. */
#ifndef SOFTDPU_DOCA_UMEM_H
#define SOFTDPU_DOCA_UMEM_H

#include <stddef.h>
#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>
#include <doca_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_dev;
struct doca_dpa;
struct doca_gpu;
struct doca_umem;

DOCA_EXPERIMENTAL doca_error_t doca_umem_create(const struct doca_dev* dev, void* address,
                                                size_t size, uint32_t access_flags,
                                                struct doca_umem** umem);
/** The range lies in one block of the DPA's heap. */
DOCA_EXPERIMENTAL doca_error_t doca_umem_dpa_create(struct doca_dpa* dpa, uint64_t address,
                                                    size_t size, uint32_t access_flags,
                                                    struct doca_umem** umem);
DOCA_EXPERIMENTAL doca_error_t doca_umem_gpu_create(struct doca_gpu* gpu, struct doca_dev* dev,
                                                    void* address, size_t size,
                                                    uint32_t access_flags, struct doca_umem** umem);
DOCA_EXPERIMENTAL doca_error_t doca_umem_destroy(struct doca_umem* umem);

DOCA_EXPERIMENTAL doca_error_t doca_umem_get_id(const struct doca_umem* umem, uint32_t* id);
/** Fails for 4 GiB or more. */
DOCA_EXPERIMENTAL doca_error_t doca_umem_get_size(const struct doca_umem* umem, uint32_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_umem_get_address(const struct doca_umem* umem, void** address);

#ifdef __cplusplus
}
#endif

#endif
