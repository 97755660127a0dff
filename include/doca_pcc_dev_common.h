/* For the device code of both roles in congestion control: ports and their counters. */
#ifndef SOFTDPU_DOCA_PCC_DEV_COMMON_H
#define SOFTDPU_DOCA_PCC_DEV_COMMON_H

#include <doca_pcc_dev_utils.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DOCA_PCC_DEV_MAX_NUM_PORTS (4)

typedef enum { DOCA_PCC_DEV_STATUS_OK, DOCA_PCC_DEV_STATUS_FAIL } doca_pcc_dev_error_t;

typedef enum {
    DOCA_PCC_DEV_NIC_COUNTER_TYPE_RX_BYTES,
    DOCA_PCC_DEV_NIC_COUNTER_TYPE_TX_BYTES
} doca_pcc_dev_nic_port_counter_types_t;

#define DOCA_PCC_DEV_GET_PORT_COUNTER_ID(port, type, plane) \
    (1 << 24 | ((plane)&15) << 8 | ((type)&15) << 4 | ((port)&15))

#pragma GCC visibility push(default)
/** A bit for each port. */
uint32_t doca_pcc_dev_get_logical_ports(void);
uint32_t doca_pcc_dev_get_port_planes(uint32_t port);
/** In Gb/s. */
uint32_t doca_pcc_dev_get_port_speed(uint32_t port);

/** Chooses what each later sample writes to `values`, which must not be on the stack. */
void doca_pcc_dev_nic_counters_config(uint32_t* ids, uint32_t count, uint32_t* values);
void doca_pcc_dev_nic_counters_sample(void);

/** The program may define this. It is called for each port at the start. */
void doca_pcc_dev_user_port_info_changed(uint32_t port);
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
