#include <doca_eth_txq_gpu_data_path.h>

#include "doca/common/object/entry.hpp"
#include "doca/eth/send_queue.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_eth_txq_create(doca_dev* dev, uint32_t max_burst, doca_eth_txq** queue) {
    return entry(__func__, [&] { create<SendQueue>(queue, live<Dev>(dev), max_burst); });
}

doca_error_t doca_eth_txq_destroy(doca_eth_txq* queue) {
    return entry(__func__, [&] { destroy<SendQueue>(queue); });
}

doca_ctx* doca_eth_txq_as_doca_ctx(doca_eth_txq* queue) {
    return entry_value(__func__,
                       [&]() -> doca_ctx* { return live<SendQueue>(queue).as_ctx.get(); });
}

doca_error_t doca_eth_txq_set_type(doca_eth_txq* queue, doca_eth_txq_type type) {
    return entry(__func__, [&] {
        live<SendQueue>(queue).configure();
        check_range(type, 0, DOCA_ETH_TXQ_TYPE_REGULAR, "the type");
    });
}

doca_error_t doca_eth_txq_set_max_burst_size(doca_eth_txq* queue, uint32_t size) {
    return entry(__func__, [&] { live<SendQueue>(queue).configure().burst = checked_burst(size); });
}

doca_error_t doca_eth_txq_set_max_send_buf_list_len(doca_eth_txq* queue, uint32_t length) {
    return entry(__func__, [&] {
        live<SendQueue>(queue).configure().list_length =
            in_range(length, 1, eth_limits::list_length, "the length");
    });
}

doca_error_t doca_eth_txq_set_max_lso_header_size(doca_eth_txq* queue, uint16_t size) {
    return entry(__func__, [&] {
        live<SendQueue>(queue).configure().header_bytes =
            in_range(size, 0, eth_limits::header_bytes, "the size");
    });
}

doca_error_t doca_eth_txq_set_mss(doca_eth_txq* queue, uint16_t mss) {
    return entry(__func__, [&] { live<SendQueue>(queue).configure().mss = checked_mss(mss); });
}

doca_error_t doca_eth_txq_set_metadata_num(doca_eth_txq* queue, uint8_t count) {
    return entry(__func__, [&] {
        live<SendQueue>(queue).configure().metadata_words =
            in_range(count, 0, eth_limits::metadata_words, "the number of words");
    });
}

doca_error_t doca_eth_txq_set_l3_chksum_offload(doca_eth_txq* queue, uint8_t enabled) {
    return entry(__func__, [&] {
        live<SendQueue>(queue).set_offload(DOCA_ETH_TXQ_OL_FLAGS_L3_CSUM, enabled != 0);
    });
}

doca_error_t doca_eth_txq_set_l4_chksum_offload(doca_eth_txq* queue, uint8_t enabled) {
    return entry(__func__, [&] {
        live<SendQueue>(queue).set_offload(DOCA_ETH_TXQ_OL_FLAGS_L4_CSUM, enabled != 0);
    });
}

doca_error_t doca_eth_txq_set_wait_on_time_offload(doca_eth_txq* queue) {
    return entry(__func__, [&] { live<SendQueue>(queue).configure().waits = true; });
}

doca_error_t doca_eth_txq_calculate_timestamp(doca_eth_txq* queue, uint64_t time, uint64_t* value) {
    return entry(__func__, [&] {
        live<SendQueue>(queue);
        out(value) = time;
    });
}

doca_error_t doca_eth_txq_get_flow_queue_id(doca_eth_txq* queue, uint16_t* id) {
    return entry(__func__, [&] {
        const SendQueue& own = live<SendQueue>(queue);
        own.require_running();
        out(id) = static_cast<uint16_t>(own.handle.subject().serial);
    });
}

doca_error_t doca_eth_txq_get_gpu_handle(const doca_eth_txq* queue, doca_gpu_eth_txq** handle) {
    return entry(__func__, [&] { out(handle) = live<SendQueue>(queue).gpu_handle(); });
}

doca_error_t doca_eth_txq_cap_is_type_supported(const doca_devinfo* devinfo, doca_eth_txq_type type,
                                                doca_eth_txq_data_path_type path) {
    return entry(__func__, [&] {
        live<DevInfo>(devinfo);
        return supported_if(type == DOCA_ETH_TXQ_TYPE_REGULAR &&
                            path <= DOCA_ETH_TXQ_DATA_PATH_TYPE_GPU);
    });
}

doca_error_t doca_eth_txq_cap_is_l3_chksum_offload_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_eth_txq_cap_is_l4_chksum_offload_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_eth_txq_cap_get_max_burst_size(const doca_devinfo* devinfo,
                                                 uint32_t /*list_length*/, uint16_t /*header_size*/,
                                                 uint32_t* value) {
    return entry(__func__, [&] {
        live<DevInfo>(devinfo);
        out(value) = eth_limits::burst;
    });
}

doca_error_t doca_eth_txq_cap_get_max_lso_header_size(const doca_devinfo* devinfo,
                                                      uint16_t* value) {
    return entry(__func__, [&] {
        live<DevInfo>(devinfo);
        out(value) = eth_limits::header_bytes;
    });
}

doca_error_t doca_eth_txq_cap_get_max_lso_msg_size(const doca_devinfo* devinfo, uint32_t* value) {
    return entry(__func__, [&] {
        live<DevInfo>(devinfo);
        out(value) = eth_limits::message_bytes;
    });
}

doca_error_t doca_eth_txq_cap_get_max_metadata_num(const doca_devinfo* devinfo, uint8_t* value) {
    return entry(__func__, [&] {
        live<DevInfo>(devinfo);
        out(value) = eth_limits::metadata_words;
    });
}

doca_error_t doca_eth_txq_cap_get_max_send_buf_list_len(const doca_devinfo* devinfo,
                                                        uint32_t* value) {
    return entry(__func__, [&] {
        live<DevInfo>(devinfo);
        out(value) = eth_limits::list_length;
    });
}

doca_error_t doca_eth_txq_cap_get_wait_on_time_offload_supported(
    const doca_devinfo* devinfo, doca_eth_wait_on_time_type* value) {
    return entry(__func__, [&] {
        live<DevInfo>(devinfo);
        out(value) = DOCA_ETH_WAIT_ON_TIME_TYPE_NATIVE;
    });
}

doca_error_t doca_eth_txq_gpu_set_completion_on_gpu(doca_eth_txq* queue) {
    return entry(__func__, [&] { live<SendQueue>(queue).configure().completes_on_gpu = true; });
}

doca_error_t doca_eth_txq_gpu_event_error_send_packet_register(
    doca_eth_txq* queue, doca_eth_txq_gpu_event_error_send_packet_cb_t callback,
    doca_data user_data) {
    return entry(__func__, [&] {
        live<SendQueue>(queue).configure().on_error = {non_null(callback, "the callback"),
                                                       user_data};
    });
}

doca_error_t doca_eth_txq_gpu_event_notify_send_packet_register(
    doca_eth_txq* queue, doca_eth_txq_gpu_event_notify_send_packet_cb_t callback,
    doca_data user_data) {
    return entry(__func__, [&] {
        live<SendQueue>(queue).configure().on_sent = {non_null(callback, "the callback"),
                                                      user_data};
    });
}

doca_error_t doca_eth_txq_gpu_event_error_send_packet_get_position(
    const doca_eth_txq_gpu_event_error_send_packet* event, uint16_t* position) {
    return entry(__func__, [&] { out(position) = live<SendErrorEvent>(event).position; });
}

doca_error_t doca_eth_txq_gpu_event_notify_send_packet_get_position(
    const doca_eth_txq_gpu_event_notify_send_packet* event, uint16_t* position) {
    return entry(__func__, [&] { out(position) = live<SentEvent>(event).position; });
}

doca_error_t doca_eth_txq_gpu_event_notify_send_packet_get_timestamp(
    const doca_eth_txq_gpu_event_notify_send_packet* event, uint64_t* time) {
    return entry(__func__, [&] { out(time) = live<SentEvent>(event).time; });
}
