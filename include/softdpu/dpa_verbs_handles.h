/* The host gets these from DOCA Verbs' queues, and passes them to kernels. */
#ifndef SOFTDPU_DPA_VERBS_HANDLES_H
#define SOFTDPU_DPA_VERBS_HANDLES_H

#include <stdint.h>

typedef uint64_t doca_dpa_dev_verbs_qp_t;
typedef uint64_t doca_dpa_dev_verbs_eth_sq_t;
typedef uint64_t doca_dpa_dev_verbs_eth_rq_t;

#endif
