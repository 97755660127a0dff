/* Types that several libraries share. */
#ifndef SOFTDPU_DOCA_TYPES_H
#define SOFTDPU_DOCA_TYPES_H

#include <stddef.h>
#include <stdint.h>

#include <doca_compat.h>

#define DOCA_GID_BYTE_LENGTH 16

typedef uint16_t doca_be16_t;
typedef uint32_t doca_be32_t;
typedef uint64_t doca_be64_t;

/** A file descriptor to wait on. */
typedef int doca_event_handle_t;
typedef doca_event_handle_t doca_notification_handle_t;
#define doca_event_invalid_handle (-1)

/** A value that is handed back to the program untouched. */
union doca_data {
    void* ptr;
    uint64_t u64;
};

struct doca_gather_list {
    void* addr;
    uint64_t len;
    struct doca_gather_list* next;
};

/** Local reads are always allowed. */
enum doca_access_flag {
    DOCA_ACCESS_FLAG_LOCAL_READ_ONLY = 0,
    DOCA_ACCESS_FLAG_LOCAL_READ_WRITE = 0x01,
    DOCA_ACCESS_FLAG_RDMA_READ = 0x02,
    DOCA_ACCESS_FLAG_RDMA_WRITE = 0x04,
    DOCA_ACCESS_FLAG_RDMA_ATOMIC = 0x08,
    DOCA_ACCESS_FLAG_PCI_READ_ONLY = 0x10,
    DOCA_ACCESS_FLAG_PCI_READ_WRITE = 0x20,
    DOCA_ACCESS_FLAG_PCI_RELAXED_ORDERING = 0x40
};

enum doca_pci_func_type { DOCA_PCI_FUNC_TYPE_PF, DOCA_PCI_FUNC_TYPE_VF, DOCA_PCI_FUNC_TYPE_SF };

enum doca_gpu_mem_type {
    DOCA_GPU_MEM_TYPE_GPU,
    DOCA_GPU_MEM_TYPE_GPU_CPU,
    DOCA_GPU_MEM_TYPE_CPU_GPU
};

enum doca_eth_wait_on_time_type {
    DOCA_ETH_WAIT_ON_TIME_TYPE_NONE,
    DOCA_ETH_WAIT_ON_TIME_TYPE_NATIVE,
    DOCA_ETH_WAIT_ON_TIME_TYPE_DPDK
};

enum doca_mtu_size {
    DOCA_MTU_SIZE_256_BYTES,
    DOCA_MTU_SIZE_512_BYTES,
    DOCA_MTU_SIZE_1K_BYTES,
    DOCA_MTU_SIZE_2K_BYTES,
    DOCA_MTU_SIZE_4K_BYTES,
    DOCA_MTU_SIZE_RAW_ETHERNET
};

#endif
