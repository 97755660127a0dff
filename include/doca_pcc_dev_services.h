/* For the device code of both roles in congestion control: talking to the host. */
#ifndef SOFTDPU_DOCA_PCC_DEV_SERVICES_H
#define SOFTDPU_DOCA_PCC_DEV_SERVICES_H

#include <doca_pcc_dev_common.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)
/** To the host's standard output. */
void doca_pcc_dev_printf(const char* format, ...) __attribute__((format(printf, 1, 2)));
/** `format` is an index into the table that the host gave to doca_pcc_set_trace_message. */
void doca_pcc_dev_trace_5(int format, uint64_t first, uint64_t second, uint64_t third,
                          uint64_t fourth, uint64_t fifth);
void doca_pcc_dev_trace_flush(void);
/** Always 0: one thread handles every event. */
unsigned int doca_pcc_dev_thread_rank(void);

/** The program may define this, to answer doca_pcc_mailbox_send. */
doca_pcc_dev_error_t doca_pcc_dev_user_mailbox_handle(void* request, uint32_t request_size,
                                                      uint32_t max_response_size, void* response,
                                                      uint32_t* response_size);
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
