/* NVIDIA's build of DPDK has more in this header than Debian's, and DOCA programs use it. */
#ifndef SOFTDPU_RTE_TCP_H
#define SOFTDPU_RTE_TCP_H

#pragma GCC system_header

#define rte_tcp_hdr softdpu_stock_tcp_hdr
#include_next <rte_tcp.h>
#undef rte_tcp_hdr

__extension__ struct rte_tcp_hdr {
    rte_be16_t src_port;
    rte_be16_t dst_port;
    rte_be32_t sent_seq;
    rte_be32_t recv_ack;
    union {
        uint8_t data_off;
        struct {
            uint8_t rsrv : 4, dt_off : 4;
        };
    };
    union {
        uint8_t tcp_flags;
        struct {
            uint8_t fin : 1, syn : 1, rst : 1, psh : 1, ack : 1, urg : 1, ecne : 1, cwr : 1;
        };
    };
    rte_be16_t rx_win;
    rte_be16_t cksum;
    rte_be16_t tcp_urp;
} __attribute__((packed));

#define RTE_TCP_OPT_END 0
#define RTE_TCP_OPT_NOP 1
#define RTE_TCP_OPT_MSS 2
#define RTE_TCP_OPT_WND_SCALE 3
#define RTE_TCP_OPT_SACK_PERMITTED 4
#define RTE_TCP_OPT_SACK 5
#define RTE_TCP_OPT_TIMESTAMP 8

static inline uint8_t rte_tcp_hdr_len(const struct rte_tcp_hdr* header) {
    return (uint8_t)(4 * header->dt_off);
}

#endif
