/* What the host and DPA code both know. Programs get it through the DOCA headers. */
#ifndef SOFTDPU_DPA_TYPES_H
#define SOFTDPU_DPA_TYPES_H

#include <stdint.h>

/* The host gets these handles from its objects and passes them to kernels. */
typedef uint32_t doca_dpa_dev_mmap_t;
typedef uint64_t doca_dpa_dev_t;
typedef uint64_t doca_dpa_dev_async_ops_t;
typedef uint64_t doca_dpa_dev_buf_arr_t;
typedef uint64_t doca_dpa_dev_comch_consumer_t;
typedef uint64_t doca_dpa_dev_comch_consumer_completion_t;
typedef uint64_t doca_dpa_dev_comch_producer_t;
typedef uint64_t doca_dpa_dev_completion_t;
typedef uint64_t doca_dpa_dev_devemu_pci_db_t;
typedef uint64_t doca_dpa_dev_devemu_pci_db_completion_t;
typedef uint64_t doca_dpa_dev_devemu_pci_msix_t;
typedef uint64_t doca_dpa_dev_hash_table_t;
typedef uint64_t doca_dpa_dev_notification_completion_t;
typedef uint64_t doca_dpa_dev_rdma_t;
typedef uint64_t doca_dpa_dev_sync_event_t;
typedef uint64_t doca_dpa_dev_sync_event_remote_net_t;

/** An address that kernels may dereference. */
typedef uint64_t doca_dpa_dev_uintptr_t;

typedef enum doca_dpa_dev_log_level {
    DOCA_DPA_DEV_LOG_LEVEL_DISABLE = 10,
    DOCA_DPA_DEV_LOG_LEVEL_ERROR = 30,
    DOCA_DPA_DEV_LOG_LEVEL_WARNING = 40,
    DOCA_DPA_DEV_LOG_LEVEL_INFO = 50,
    DOCA_DPA_DEV_LOG_LEVEL_DEBUG = 60
} doca_dpa_dev_log_level_t;

/** An element of a buffer array, in the DPA's heap. */
struct doca_dpa_dev_buf {
    uintptr_t addr;
    uint64_t len;
    doca_dpa_dev_mmap_t mmap;
    unsigned char reserved[12];
};

struct doca_dpa_dev_buf_arr {
    struct doca_dpa_dev_buf* bufs;
    unsigned char reserved[20];
};

#endif
