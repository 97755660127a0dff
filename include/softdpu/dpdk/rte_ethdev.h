/* In NVIDIA's build of DPDK 22.11, this header brings PSP's with it. Programs that are built with
 * DPDK 24.11 declare that themselves. */
#ifndef SOFTDPU_RTE_ETHDEV_H
#define SOFTDPU_RTE_ETHDEV_H

#pragma GCC system_header

#include_next <rte_ethdev.h>
#include <rte_version.h>

#if RTE_VERSION < RTE_VERSION_NUM(24, 11, 0, 0)
__extension__ struct rte_psp_base_hdr {
    uint8_t nexthdr;
    uint8_t hdrextlen;
    union {
        uint8_t res_cryptofst;
        struct {
            uint8_t crypto_off : 6, rsrv0 : 2;
        };
    };
    union {
        uint8_t s_d_ver_v_1;
        struct {
            uint8_t rsrv1 : 1, v : 1, ver : 4, d : 1, s : 1;
        };
    };
    rte_be32_t spi;
    rte_be64_t iv;
} __attribute__((packed));
#endif

#endif
