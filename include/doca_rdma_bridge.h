/* The bridge to libibverbs. The program must run with --verbs. */
#ifndef SOFTDPU_DOCA_RDMA_BRIDGE_H
#define SOFTDPU_DOCA_RDMA_BRIDGE_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_buf;
struct doca_dev;
struct doca_mmap;
struct ibv_pd;

DOCA_STABLE doca_error_t doca_rdma_bridge_open_dev_from_pd(struct ibv_pd* pd,
                                                           struct doca_dev** dev);
DOCA_STABLE doca_error_t doca_rdma_bridge_get_dev_pd(const struct doca_dev* dev,
                                                     struct ibv_pd** pd);
DOCA_STABLE doca_error_t doca_rdma_bridge_get_buf_mkey(const struct doca_buf* buf,
                                                       struct doca_dev* dev, uint32_t* key);
DOCA_EXPERIMENTAL doca_error_t doca_rdma_bridge_get_mmap_mkey_from_pd(const struct doca_mmap* mmap,
                                                                      struct ibv_pd* pd,
                                                                      uint32_t* key);

#ifdef __cplusplus
}
#endif

#endif
