#include "doca/verbs/dpa_data_path.hpp"
#include "doca/verbs/ethernet_queues.hpp"
#include "doca/verbs/queue_pair.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

doca_error_t has_time_source(const doca_verbs_device_attr* attributes, uint8_t source) {
    live<VerbsDeviceAttributes>(attributes);
    return supported_if(source <= DOCA_VERBS_TS_SOURCE_REAL_TIME);
}

}  // namespace

doca_error_t doca_verbs_qp_init_attr_set_send_dpa_completion(doca_verbs_qp_init_attr* attributes,
                                                             doca_dpa_completion* completion) {
    return entry(__func__, [&] {
        live<QpInitAttributes>(attributes).send_dpa_completion =
            live<DpaCompletion>(completion).handle.get();
    });
}

doca_error_t doca_verbs_qp_init_attr_set_receive_dpa_completion(doca_verbs_qp_init_attr* attributes,
                                                                doca_dpa_completion* completion) {
    return entry(__func__, [&] {
        live<QpInitAttributes>(attributes).receive_dpa_completion =
            live<DpaCompletion>(completion).handle.get();
    });
}

doca_error_t doca_verbs_qp_get_dpa_handle(doca_verbs_qp* qp, doca_dpa* dpa,
                                          doca_dpa_dev_verbs_qp_t* handle) {
    return entry(__func__, [&] { out(handle) = dpa_handle_of(live<VerbsQp>(qp), live_dpa(dpa)); });
}

doca_error_t doca_verbs_device_attr_get_is_eth_sq_ts_source_type_supported(
    const doca_verbs_device_attr* attributes, uint8_t source) {
    return entry(__func__, [&] { return has_time_source(attributes, source); });
}

doca_error_t doca_verbs_device_attr_get_is_eth_rq_ts_source_type_supported(
    const doca_verbs_device_attr* attributes, uint8_t source) {
    return entry(__func__, [&] { return has_time_source(attributes, source); });
}

uint32_t doca_verbs_device_attr_get_ts_free_running_clock_frequency(
    const doca_verbs_device_attr* attributes) {
    return entry_value(__func__, [&] {
        live<VerbsDeviceAttributes>(attributes);
        return uint32_t{1'000'000};
    });
}

doca_error_t doca_verbs_eth_sq_init_attr_create(doca_verbs_eth_sq_init_attr** attributes) {
    return entry(__func__, [&] { create<EthSqAttributes>(attributes); });
}

doca_error_t doca_verbs_eth_sq_init_attr_destroy(doca_verbs_eth_sq_init_attr* attributes) {
    return entry(__func__, [&] { destroy<EthSqAttributes>(attributes); });
}

doca_error_t doca_verbs_eth_sq_init_attr_set_pd(doca_verbs_eth_sq_init_attr* attributes,
                                                doca_verbs_pd* pd) {
    return entry(__func__,
                 [&] { live<EthSqAttributes>(attributes).pd = live<VerbsPd>(pd).handle.get(); });
}

doca_error_t doca_verbs_eth_sq_init_attr_set_wr_num(doca_verbs_eth_sq_init_attr* attributes,
                                                    uint32_t count) {
    return entry(__func__, [&] { live<EthSqAttributes>(attributes).requests = count; });
}

doca_error_t doca_verbs_eth_sq_init_attr_set_max_sges(doca_verbs_eth_sq_init_attr* attributes,
                                                      uint32_t count) {
    return entry(__func__, [&] { live<EthSqAttributes>(attributes).pieces = count; });
}

doca_error_t doca_verbs_eth_sq_init_attr_set_queue_id(doca_verbs_eth_sq_init_attr* attributes,
                                                      uint16_t id) {
    return entry(__func__, [&] { live<EthSqAttributes>(attributes).id = id; });
}

doca_error_t doca_verbs_eth_sq_init_attr_set_user_index(doca_verbs_eth_sq_init_attr* attributes,
                                                        uint32_t index) {
    return entry(__func__, [&] {
        live<EthSqAttributes>(attributes).user_index = in_range(index, 0, 0xff'ffff, "the index");
    });
}

doca_error_t doca_verbs_eth_sq_init_attr_set_dpa(doca_verbs_eth_sq_init_attr* attributes,
                                                 doca_dpa* dpa) {
    return entry(__func__,
                 [&] { live<EthSqAttributes>(attributes).dpa = live_dpa(dpa).handle.get(); });
}

doca_error_t doca_verbs_eth_sq_init_attr_set_dpa_completion(doca_verbs_eth_sq_init_attr* attributes,
                                                            doca_dpa_completion* completion) {
    return entry(__func__, [&] {
        live<EthSqAttributes>(attributes).completion = live<DpaCompletion>(completion).handle.get();
    });
}

doca_error_t doca_verbs_eth_sq_init_attr_set_ts_source_type(doca_verbs_eth_sq_init_attr* attributes,
                                                            uint8_t source) {
    IGNORE_SETTING("the clock; each one gives the time of day");
    return entry(__func__, [&] {
        live<EthSqAttributes>(attributes);
        check_range(source, 0, DOCA_VERBS_TS_SOURCE_REAL_TIME, "the source");
    });
}

doca_error_t doca_verbs_eth_sq_init_attr_set_external_datapath_en(
    doca_verbs_eth_sq_init_attr* attributes, uint8_t enabled) {
    return entry(__func__, [&] { live<EthSqAttributes>(attributes).external = enabled != 0; });
}

doca_error_t doca_verbs_eth_sq_init_attr_set_sig_all(doca_verbs_eth_sq_init_attr* attributes,
                                                     uint8_t enabled) {
    return entry(__func__, [&] { live<EthSqAttributes>(attributes).signals_all = enabled != 0; });
}

doca_error_t doca_verbs_eth_sq_init_attr_set_l3_chksum(doca_verbs_eth_sq_init_attr* attributes,
                                                       uint8_t enabled) {
    return entry(__func__, [&] { live<EthSqAttributes>(attributes).l3_checksum = enabled != 0; });
}

doca_error_t doca_verbs_eth_sq_init_attr_set_l4_chksum(doca_verbs_eth_sq_init_attr* attributes,
                                                       uint8_t enabled) {
    return entry(__func__, [&] { live<EthSqAttributes>(attributes).l4_checksum = enabled != 0; });
}

doca_error_t doca_verbs_eth_sq_create(doca_verbs_context* context,
                                      doca_verbs_eth_sq_init_attr* attributes,
                                      doca_verbs_eth_sq** queue) {
    LACKS("Ethernet queues that the CPU drives");
    return entry(__func__, [&] {
        create<VerbsEthSq>(queue, live<VerbsContext>(context), live<EthSqAttributes>(attributes));
    });
}

doca_error_t doca_verbs_eth_sq_destroy(doca_verbs_eth_sq* queue) {
    return entry(__func__, [&] { destroy<VerbsEthSq>(queue); });
}

doca_error_t doca_verbs_eth_sq_get_dpa_handle(doca_verbs_eth_sq* queue, doca_dpa* dpa,
                                              doca_dpa_dev_verbs_eth_sq_t* handle) {
    return entry(__func__,
                 [&] { out(handle) = live<VerbsEthSq>(queue).device_handle(live_dpa(dpa)); });
}

doca_error_t doca_verbs_eth_rq_init_attr_create(doca_verbs_eth_rq_init_attr** attributes) {
    return entry(__func__, [&] { create<EthRqAttributes>(attributes); });
}

doca_error_t doca_verbs_eth_rq_init_attr_destroy(doca_verbs_eth_rq_init_attr* attributes) {
    return entry(__func__, [&] { destroy<EthRqAttributes>(attributes); });
}

doca_error_t doca_verbs_eth_rq_init_attr_set_pd(doca_verbs_eth_rq_init_attr* attributes,
                                                doca_verbs_pd* pd) {
    return entry(__func__,
                 [&] { live<EthRqAttributes>(attributes).pd = live<VerbsPd>(pd).handle.get(); });
}

doca_error_t doca_verbs_eth_rq_init_attr_set_wr_num(doca_verbs_eth_rq_init_attr* attributes,
                                                    uint32_t count) {
    return entry(__func__, [&] { live<EthRqAttributes>(attributes).requests = count; });
}

doca_error_t doca_verbs_eth_rq_init_attr_set_max_sges(doca_verbs_eth_rq_init_attr* attributes,
                                                      uint32_t count) {
    return entry(__func__, [&] { live<EthRqAttributes>(attributes).pieces = count; });
}

doca_error_t doca_verbs_eth_rq_init_attr_set_queue_id(doca_verbs_eth_rq_init_attr* attributes,
                                                      uint16_t id) {
    return entry(__func__, [&] { live<EthRqAttributes>(attributes).id = id; });
}

doca_error_t doca_verbs_eth_rq_init_attr_set_user_index(doca_verbs_eth_rq_init_attr* attributes,
                                                        uint32_t index) {
    return entry(__func__, [&] {
        live<EthRqAttributes>(attributes).user_index = in_range(index, 0, 0xff'ffff, "the index");
    });
}

doca_error_t doca_verbs_eth_rq_init_attr_set_dpa(doca_verbs_eth_rq_init_attr* attributes,
                                                 doca_dpa* dpa) {
    return entry(__func__,
                 [&] { live<EthRqAttributes>(attributes).dpa = live_dpa(dpa).handle.get(); });
}

doca_error_t doca_verbs_eth_rq_init_attr_set_dpa_completion(doca_verbs_eth_rq_init_attr* attributes,
                                                            doca_dpa_completion* completion) {
    return entry(__func__, [&] {
        live<EthRqAttributes>(attributes).completion = live<DpaCompletion>(completion).handle.get();
    });
}

doca_error_t doca_verbs_eth_rq_init_attr_set_ts_source_type(doca_verbs_eth_rq_init_attr* attributes,
                                                            uint8_t source) {
    IGNORE_SETTING("the clock; each one gives the time of day");
    return entry(__func__, [&] {
        live<EthRqAttributes>(attributes);
        check_range(source, 0, DOCA_VERBS_TS_SOURCE_REAL_TIME, "the source");
    });
}

doca_error_t doca_verbs_eth_rq_init_attr_set_external_datapath_en(
    doca_verbs_eth_rq_init_attr* attributes, uint8_t enabled) {
    return entry(__func__, [&] { live<EthRqAttributes>(attributes).external = enabled != 0; });
}

doca_error_t doca_verbs_eth_rq_create(doca_verbs_context* context,
                                      doca_verbs_eth_rq_init_attr* attributes,
                                      doca_verbs_eth_rq** queue) {
    LACKS("Ethernet queues that the CPU drives");
    return entry(__func__, [&] {
        create<VerbsEthRq>(queue, live<VerbsContext>(context), live<EthRqAttributes>(attributes));
    });
}

doca_error_t doca_verbs_eth_rq_destroy(doca_verbs_eth_rq* queue) {
    return entry(__func__, [&] { destroy<VerbsEthRq>(queue); });
}

doca_error_t doca_verbs_eth_rq_get_dpa_handle(doca_verbs_eth_rq* queue, doca_dpa* dpa,
                                              doca_dpa_dev_verbs_eth_rq_t* handle) {
    return entry(__func__,
                 [&] { out(handle) = live<VerbsEthRq>(queue).device_handle(live_dpa(dpa)); });
}
