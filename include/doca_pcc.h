/* Programmable congestion control, as the host sees it. While a program is active, the lab's RDMA
 * traffic crosses a modelled link. */
#ifndef SOFTDPU_DOCA_PCC_H
#define SOFTDPU_DOCA_PCC_H

#include <doca_compat.h>
#include <doca_dev.h>
#include <doca_error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_pcc;
/** What dpacc makes. */
struct doca_pcc_app;
/** A trace record, which programs define for themselves: the format's index and a sequence number
 * in 32 bits each, and then in 64 bits each the thread and six arguments. From release 3.4, a
 * timestamp follows the thread, and there are five. */
struct doca_pcc_bin_report;

typedef enum {
    DOCA_PCC_PS_ACTIVE,
    DOCA_PCC_PS_STANDBY, /**< Another context is active on the card. This one is next. */
    DOCA_PCC_PS_DEACTIVATED,
    DOCA_PCC_PS_ERROR
} doca_pcc_process_state_t;

typedef enum {
    DOCA_PCC_CCMAD_CUSTOM_HEADER_LOCATION_MAD_PAYLOAD = 1
} doca_pcc_ccmad_custom_header_loc_t;

typedef int (*doca_pcc_trace_callback_t)(void* context, struct doca_pcc_bin_report* records,
                                         int count);

DOCA_STABLE doca_error_t doca_devinfo_get_is_pcc_supported(const struct doca_devinfo* device);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_np_cap_is_supported(const struct doca_devinfo* device);

/** A reaction point, which sets the rates of its card's flows. */
DOCA_STABLE doca_error_t doca_pcc_create(struct doca_dev* device, struct doca_pcc** pcc);
/** A notification point, which answers probes. */
DOCA_EXPERIMENTAL doca_error_t doca_pcc_np_create(struct doca_dev* device, struct doca_pcc** pcc);
DOCA_STABLE doca_error_t doca_pcc_destroy(struct doca_pcc* pcc);

/* ---- Settings. After the start they give BAD_STATE ---- */

DOCA_STABLE doca_error_t doca_pcc_set_app(struct doca_pcc* pcc, struct doca_pcc_app* app);
DOCA_STABLE doca_error_t doca_pcc_get_min_num_threads(struct doca_pcc* pcc, uint32_t* count);
DOCA_STABLE doca_error_t doca_pcc_get_max_num_threads(struct doca_pcc* pcc, uint32_t* count);
/** They are checked, but one thread handles every event. */
DOCA_STABLE doca_error_t doca_pcc_set_thread_affinity(struct doca_pcc* pcc, uint32_t count,
                                                      uint32_t* units);
DOCA_STABLE doca_error_t doca_pcc_set_print_buffer_size(struct doca_pcc* pcc, size_t bytes);
/** It gets a few lines of text if the device code faults. */
DOCA_STABLE doca_error_t doca_pcc_set_dev_coredump_file(struct doca_pcc* pcc, const char* path);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_set_mailbox(struct doca_pcc* pcc, uint32_t max_request_size,
                                                    uint32_t max_response_size);

/** There is one, numbered 0. */
DOCA_EXPERIMENTAL doca_error_t doca_pcc_cap_get_num_probe_format_slots(struct doca_pcc* pcc,
                                                                       uint32_t* count);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_set_ccmad_probe_packet_format(struct doca_pcc* pcc,
                                                                      uint32_t format_slot);
/** Whether a notification point on the far card is to answer, in place of its port. */
DOCA_EXPERIMENTAL doca_error_t doca_pcc_rp_set_ccmad_remote_sw_handler(struct doca_pcc* pcc,
                                                                       uint32_t format_slot,
                                                                       bool by_program);

/* ---- Running ---- */

DOCA_STABLE doca_error_t doca_pcc_start(struct doca_pcc* pcc);
DOCA_STABLE doca_error_t doca_pcc_stop(struct doca_pcc* pcc);
/** Until a signal or a change of state. A negative time is for ever. Once a positive one has run
 * out, the state is DEACTIVATED. */
DOCA_STABLE doca_error_t doca_pcc_wait(struct doca_pcc* pcc, int seconds);
DOCA_STABLE doca_error_t doca_pcc_get_process_state(const struct doca_pcc* pcc,
                                                    doca_pcc_process_state_t* state);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_enable_debug(const struct doca_pcc* pcc, bool enable);
/** Prints how many events of each type it has handled, if debugging is enabled. */
DOCA_EXPERIMENTAL doca_error_t doca_pcc_dump_debug(const struct doca_pcc* pcc);

DOCA_EXPERIMENTAL doca_error_t doca_pcc_mailbox_get_request_buffer(struct doca_pcc* pcc,
                                                                   void** buffer);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_mailbox_get_response_buffer(struct doca_pcc* pcc,
                                                                    void** buffer);
/** Runs doca_pcc_dev_user_mailbox_handle, which gives `status`. */
DOCA_EXPERIMENTAL doca_error_t doca_pcc_mailbox_send(struct doca_pcc* pcc, uint32_t request_size,
                                                     uint32_t* response_size, uint32_t* status);

/* ---- Traces. They go to the handler, or else as text to the buffer, the file or standard output
 * ---- */

/** `formats` ends with a null. Each may convert up to five integers. */
DOCA_STABLE doca_error_t doca_pcc_set_trace_message(struct doca_pcc* pcc, char** formats);
/** It is active at first. */
DOCA_EXPERIMENTAL doca_error_t doca_pcc_activate_tracer(struct doca_pcc* pcc);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_deactivate_tracer(struct doca_pcc* pcc);
/** Text that does not fit is dropped. */
DOCA_EXPERIMENTAL doca_error_t doca_pcc_trace_buf_set(struct doca_pcc* pcc, void* buffer,
                                                      uint32_t size);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_trace_buf_get(struct doca_pcc* pcc, void** buffer,
                                                      uint32_t* size);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_trace_file_set(struct doca_pcc* pcc, const char* path);
/** `*path` is the caller's array, and `*length` at first its size. */
DOCA_EXPERIMENTAL doca_error_t doca_pcc_trace_file_get(struct doca_pcc* pcc, char** path,
                                                       uint32_t* length);
#if SOFTDPU_API >= 304
#define doca_pcc_register_trace_handler softdpu_pcc_register_timed_trace_handler
#endif
DOCA_EXPERIMENTAL doca_error_t doca_pcc_register_trace_handler(struct doca_pcc* pcc,
                                                               doca_pcc_trace_callback_t handler,
                                                               void* context);

/* ---- Not supported: custom headers, and the probes of switch telemetry ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_pcc_cap_is_ccmad_custom_header_supported(const struct doca_devinfo* device);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_rp_set_ccmad_custom_header_size(struct doca_pcc* pcc,
                                                                        uint32_t format_slot,
                                                                        uint8_t words);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_rp_set_ccmad_custom_header_location(
    struct doca_pcc* pcc, uint32_t format_slot, doca_pcc_ccmad_custom_header_loc_t location);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_set_ifa1_probe_packet_format(struct doca_pcc* pcc,
                                                                     uint32_t format_slot);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_set_ifa1_probe_marker(struct doca_pcc* pcc,
                                                              uint32_t format_slot,
                                                              uint64_t marker);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_set_ifa2_probe_packet_format(struct doca_pcc* pcc,
                                                                     uint32_t format_slot);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_rp_set_ifa2_gns(struct doca_pcc* pcc, uint32_t format_slot,
                                                        uint8_t gns);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_rp_set_ifa2_hop_limit(struct doca_pcc* pcc,
                                                              uint32_t format_slot, uint8_t limit);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_np_set_ifa2_gns_ignore(struct doca_pcc* pcc,
                                                               uint32_t format_slot, uint8_t mask,
                                                               uint8_t value);

#if SOFTDPU_DECLARE_SINCE(301)
/* Nor are resource files: every execution unit is available without one. */
struct doca_pcc_resources;
DOCA_EXPERIMENTAL doca_error_t doca_pcc_resources_create(const char* key, const char* text,
                                                         size_t length,
                                                         struct doca_pcc_resources** resources);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_resources_get_num_eus(struct doca_pcc_resources* resources,
                                                              uint32_t* count);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_resources_get_eus(struct doca_pcc_resources* resources,
                                                          uint32_t count, uint32_t* units);
DOCA_EXPERIMENTAL doca_error_t doca_pcc_resources_destroy(struct doca_pcc_resources* resources);
#endif

#ifdef __cplusplus
}
#endif

#endif
