#include "kernels.h"

#include <doca_pcc_dev_algo_access.h>
#include <doca_pcc_dev_event.h>
#include <doca_pcc_np_dev.h>

#ifndef DISABLED_EVENTS
#define DISABLED_EVENTS 0
#endif
#define TEXT(text) sizeof(text), (uint64_t)(text)

struct flow {
    uint32_t is_known;
    uint32_t probes_out;
};

static uint32_t behaviour;
static struct observed seen = {.least_round_trip = UINT32_MAX};
static uint32_t counter_ids[2] = {
    0, DOCA_PCC_DEV_GET_PORT_COUNTER_ID(0, DOCA_PCC_DEV_NIC_COUNTER_TYPE_TX_BYTES, 0)};
static uint32_t samples[2];

void doca_pcc_dev_user_init(uint32_t* disabled_events) {
    const struct doca_pcc_dev_algo_meta_data about = {7, 1, 2, TEXT("Fixed \"rate\"\n")};
    doca_pcc_dev_algo_init_metadata(0, &about, PARAMETER_COUNT, 1);
    doca_pcc_dev_algo_init_param(0, RATE_PARAMETER, 1 << 19, 1 << 20, 1, 1,
                                 TEXT("RATE, of a flow"));
    doca_pcc_dev_algo_init_param(0, LOCKED_PARAMETER, 0, 9, 0, 0, TEXT("LOCKED"));
    doca_pcc_dev_algo_init_param(0, EVEN_PARAMETER, 0, 9, 0, 1, TEXT("EVEN"));
    doca_pcc_dev_algo_init_param(0, FORGOTTEN_PARAMETER, 0, 9, 0, 1, TEXT("FORGOTTEN"));
    doca_pcc_dev_algo_init_counter(0, 0, UINT32_MAX, 0, TEXT("BURSTS"));
    for (uint32_t port = 0; port < DOCA_PCC_DEV_MAX_NUM_PORTS; ++port)
        doca_pcc_dev_init_algo_slot(port, 0, 0, 1);
    *disabled_events = DISABLED_EVENTS;
}

void doca_pcc_dev_user_port_info_changed(uint32_t port) {
    doca_pcc_dev_nic_counters_config(counter_ids, 2, samples);
    seen.port_speed = doca_pcc_dev_get_port_speed(port);
}

static void observe(struct flow* flow, doca_pcc_dev_event_t* event) {
    const doca_pcc_dev_event_general_attr_t kind = doca_pcc_dev_get_ev_attr(event);
    const uint32_t now = doca_pcc_dev_get_timestamp(event);
    ++seen.events[kind.ev_type];
    seen.new_flows += !flow->is_known;
    seen.clock_disagreements += (uint32_t)(doca_pcc_dev_get_timer() * 1000) - now + 999 > 999;
    if (kind.ev_type == DOCA_PCC_DEV_EVNT_ROCE_TX) {
        seen.bytes += 32 * doca_pcc_dev_get_roce_tx_cntrs(event).sent_32bytes;
        flow->probes_out += (kind.flags & DOCA_PCC_DEV_TX_FLAG_RTT_REQ_SENT) != 0;
        ++doca_pcc_dev_get_counters(kind.port_num, 0)[0];
    } else if (kind.ev_type == DOCA_PCC_DEV_EVNT_RTT) {
        const uint32_t round_trip = now - doca_pcc_dev_get_rtt_req_send_timestamp(event);
        if (round_trip < seen.least_round_trip) seen.least_round_trip = round_trip;
        seen.unannounced_answers += flow->probes_out-- == 0;
        __builtin_memcpy(seen.last_reply, doca_pcc_dev_get_rtt_raw_data(event), 12);
        seen.last_reply[0] -= doca_pcc_dev_get_rtt_req_send_timestamp(event);
    }
}

void doca_pcc_dev_user_algo(doca_pcc_dev_algo_ctxt_t* context, doca_pcc_dev_event_t* event,
                            const doca_pcc_dev_attr_t* attr, doca_pcc_dev_results_t* results) {
    seen.last_slot = attr->algo_slot;
    if (attr->algo_slot != 0) {
        doca_pcc_dev_default_internal_algo(context, event, attr, results);
        return;
    }
    const doca_pcc_dev_event_general_attr_t kind = doca_pcc_dev_get_ev_attr(event);
    struct flow* flow = (struct flow*)context;
    observe(flow, event);
    results->rate = behaviour == STOP_FLOWS
                        ? 0
                        : doca_pcc_dev_get_algo_params(kind.port_num, 0)[RATE_PARAMETER];
    results->rtt_req =
        behaviour == PROBE && (!flow->is_known || kind.ev_type == DOCA_PCC_DEV_EVNT_RTT);
    flow->is_known = 1;

    for (volatile uint32_t turn = 0; behaviour == DAWDLE && turn < 200000;) ++turn;
    while (*(volatile uint32_t*)&behaviour == SPIN_FOR_EVER) continue;
    if (behaviour == OVERRUN_CONTEXT) seen.last_reply[0] = *(volatile uint32_t*)(context + 1);
    if (behaviour == CRASH) *doca_pcc_dev_get_counters(0, 5) = 1;
}

doca_pcc_dev_error_t doca_pcc_dev_user_set_algo_params(uint32_t port, uint32_t slot, uint32_t first,
                                                       uint32_t count, const uint32_t* values,
                                                       uint32_t* params) {
    if (params != doca_pcc_dev_get_algo_params(port, slot) || count != 1 ||
        (first == EVEN_PARAMETER && *values % 2 != 0))
        return DOCA_PCC_DEV_STATUS_FAIL;
    if (first != FORGOTTEN_PARAMETER) params[first] = *values;
    return DOCA_PCC_DEV_STATUS_OK;
}

doca_pcc_dev_error_t doca_pcc_dev_user_mailbox_handle(void* request, uint32_t request_size,
                                                      uint32_t max_response_size, void* response,
                                                      uint32_t* response_size) {
    const struct orders* orders = request;
    if (request_size != sizeof *orders || max_response_size < sizeof seen)
        return DOCA_PCC_DEV_STATUS_FAIL;
    behaviour = orders->behaviour;
    for (uint32_t port = 0; port < 2; ++port) {
        if (orders->rates[port] != 0)
            doca_pcc_dev_get_algo_params(port, 0)[RATE_PARAMETER] = orders->rates[port];
    }
    if (behaviour == TRACE) doca_pcc_dev_trace_5(1, 10, 20, 30, 40, 50);
    doca_pcc_dev_nic_counters_sample();
    seen.port_bytes_sent = samples[0] + samples[1];
    *(struct observed*)response = seen;
    *response_size = sizeof seen;
    if (behaviour != REGISTER_TOO_MUCH) return DOCA_PCC_DEV_STATUS_OK;
    return doca_pcc_dev_algo_init_param(0, PARAMETER_COUNT, 0, 0, 0, 0, 0, 0);
}

doca_pcc_dev_error_t doca_pcc_dev_np_user_packet_handler(
    struct doca_pcc_np_dev_request_packet* in, struct doca_pcc_np_dev_response_packet* out) {
    uint32_t* words = (void*)out->data;
    words[0] = __builtin_bswap32(*(uint32_t*)(void*)doca_pcc_np_dev_get_payload(in));
    words[1] = doca_pcc_np_dev_get_l4_header(in)[2] << 8 | doca_pcc_np_dev_get_l4_header(in)[3];
    words[2] = doca_pcc_np_dev_get_port_num(in);
    return DOCA_PCC_DEV_STATUS_OK;
}
