// A small congestion control algorithm. Each flow keeps one probe in flight. While its round trip
// is under a target the rate climbs by a step, and otherwise it falls in proportion to the excess.
#include <doca_pcc_dev_algo_access.h>
#include <doca_pcc_dev_event.h>

enum { TARGET_NS, STEP, PARAMETERS };
enum { PROBES, CUTS, COUNTERS };

#define ONE (1U << 16)
#define LEAST_RATE (DOCA_PCC_DEV_MAX_RATE / 1000)
#define DESCRIPTION(text) sizeof(text), (uint64_t)(text)

static uint32_t longest_round_trip;

void doca_pcc_dev_user_init(uint32_t* disabled_events) {
    const struct doca_pcc_dev_algo_meta_data about = {1, 1, 0, DESCRIPTION("Hold the delay")};
    doca_pcc_dev_algo_init_metadata(0, &about, PARAMETERS, COUNTERS);
    doca_pcc_dev_algo_init_param(0, TARGET_NS, 10000, 1000000, 1000, 1,
                                 DESCRIPTION("TARGET_NS, the round trip to aim for"));
    doca_pcc_dev_algo_init_param(0, STEP, DOCA_PCC_DEV_MAX_RATE / 200, DOCA_PCC_DEV_MAX_RATE, 1, 1,
                                 DESCRIPTION("STEP, the rise for each probe"));
    doca_pcc_dev_algo_init_counter(0, PROBES, UINT32_MAX, 0, DESCRIPTION("PROBES, answered"));
    doca_pcc_dev_algo_init_counter(0, CUTS, UINT32_MAX, 0, DESCRIPTION("CUTS, of the rate"));
    for (uint32_t port = 0; port < DOCA_PCC_DEV_MAX_NUM_PORTS; ++port)
        doca_pcc_dev_init_algo_slot(port, 0, 0, 1);
    *disabled_events = 1 << DOCA_PCC_DEV_EVNT_ROCE_ACK | 1 << DOCA_PCC_DEV_EVNT_ROCE_CNP;
}

static uint32_t next_rate(uint32_t rate, uint32_t round_trip, uint32_t port) {
    const uint32_t* parameters = doca_pcc_dev_get_algo_params(port, 0);
    uint32_t* counters = doca_pcc_dev_get_counters(port, 0);
    ++counters[PROBES];
    if (round_trip > longest_round_trip) longest_round_trip = round_trip;
    if (round_trip > parameters[TARGET_NS]) {
        const uint32_t excess = (uint64_t)(round_trip - parameters[TARGET_NS]) * ONE / round_trip;
        rate = doca_pcc_dev_fxp_mult(rate, ONE - excess / 8);
        ++counters[CUTS];
    } else {
        rate += parameters[STEP];
    }
    if (rate > DOCA_PCC_DEV_MAX_RATE) return DOCA_PCC_DEV_MAX_RATE;
    return rate < LEAST_RATE ? LEAST_RATE : rate;
}

// It steers every flow, whatever slot that was given.
void doca_pcc_dev_user_algo(doca_pcc_dev_algo_ctxt_t* context, doca_pcc_dev_event_t* event,
                            const doca_pcc_dev_attr_t* attr, doca_pcc_dev_results_t* results) {
    (void)attr;
    const doca_pcc_dev_event_general_attr_t kind = doca_pcc_dev_get_ev_attr(event);
    uint32_t* rate = &context->data[0];
    results->rtt_req = *rate == 0 || kind.ev_type == DOCA_PCC_DEV_EVNT_RTT;
    if (*rate == 0) {
        *rate = DOCA_PCC_DEV_MAX_RATE / 16;
    } else if (kind.ev_type == DOCA_PCC_DEV_EVNT_RTT) {
        const uint32_t sent = doca_pcc_dev_get_rtt_req_send_timestamp(event);
        *rate = next_rate(*rate, doca_pcc_dev_get_timestamp(event) - sent, kind.port_num);
    }
    results->rate = *rate;
}

// The bounds have been checked, but storing the values is up to the program.
doca_pcc_dev_error_t doca_pcc_dev_user_set_algo_params(uint32_t port, uint32_t slot, uint32_t first,
                                                       uint32_t count, const uint32_t* values,
                                                       uint32_t* params) {
    (void)port;
    (void)slot;
    for (uint32_t i = 0; i < count; ++i) params[first + i] = values[i];
    return DOCA_PCC_DEV_STATUS_OK;
}

// Any mail is answered with the longest round trip so far.
doca_pcc_dev_error_t doca_pcc_dev_user_mailbox_handle(void* request, uint32_t request_size,
                                                      uint32_t max_response_size, void* response,
                                                      uint32_t* response_size) {
    (void)request;
    (void)request_size;
    if (max_response_size < sizeof longest_round_trip) return DOCA_PCC_DEV_STATUS_FAIL;
    *(uint32_t*)response = longest_round_trip;
    *response_size = sizeof longest_round_trip;
    return DOCA_PCC_DEV_STATUS_OK;
}
