#include "doca/common/dev/dev.hpp"
#include "doca/verbs/context.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

void check_context_flags(uint32_t flags) {
    check_range(flags, 0, DOCA_VERBS_CONTEXT_CREATE_FLAGS_NONE, "the set of flags");
}

}  // namespace

doca_error_t doca_verbs_context_create(doca_devinfo* devinfo, uint32_t flags,
                                       doca_verbs_context** context) {
    return entry(__func__, [&] {
        check_context_flags(flags);
        create<VerbsContext>(context, live<DevInfo>(devinfo).function);
    });
}

doca_error_t doca_verbs_bridge_verbs_context_create(ibv_device* device, uint32_t flags,
                                                    doca_verbs_context** context) {
    return entry(__func__, [&] {
        check_context_flags(flags);
        create<VerbsContext>(context, non_null(device, "the device"));
    });
}

doca_error_t doca_verbs_bridge_verbs_context_import(ibv_context* opened, uint32_t flags,
                                                    doca_verbs_context** context) {
    return entry(__func__, [&] {
        check_context_flags(flags);
        create<VerbsContext>(context, non_null(opened, "the ibv_context"));
    });
}

doca_error_t doca_verbs_context_destroy(doca_verbs_context* context) {
    return entry(__func__, [&] { destroy<VerbsContext>(context); });
}

ibv_context* doca_verbs_bridge_get_ibv_ctx(const doca_verbs_context* context) {
    return entry_value(__func__, [&] { return live<VerbsContext>(context).opened(); });
}

doca_error_t doca_verbs_get_async_event(doca_verbs_context* context,
                                        doca_verbs_async_event* event) {
    return entry(__func__, [&] { return live<VerbsContext>(context).take_event(out(event)); });
}

doca_error_t doca_verbs_ack_async_event(doca_verbs_async_event* event) {
    IGNORE_SETTING("the acknowledgement, for which no destruction waits");
    return entry(__func__, [&] { non_null(event, "the event"); });
}

doca_error_t doca_verbs_get_async_event_handle(const doca_verbs_context* context,
                                               doca_event_handle_t* handle) {
    return entry(__func__, [&] { out(handle) = live<VerbsContext>(context).event_handle(); });
}

doca_error_t doca_verbs_pd_create(doca_verbs_context* context, doca_verbs_pd** pd) {
    return entry(__func__, [&] { create<VerbsPd>(pd, live<VerbsContext>(context)); });
}

doca_error_t doca_verbs_bridge_verbs_pd_import(ibv_pd* allocated, doca_verbs_pd** pd) {
    return entry(__func__, [&] { create<VerbsPd>(pd, non_null(allocated, "the ibv_pd")); });
}

doca_error_t doca_verbs_pd_destroy(doca_verbs_pd* pd) {
    return entry(__func__, [&] { destroy<VerbsPd>(pd); });
}

ibv_pd* doca_verbs_bridge_verbs_pd_get_ibv_pd(const doca_verbs_pd* pd) {
    return entry_value(__func__, [&] { return live<VerbsPd>(pd).allocated; });
}

doca_error_t doca_verbs_pd_as_doca_dev(doca_verbs_pd* pd, doca_dev** dev) {
    return entry(__func__, [&] {
        doca_dev*& result = out(dev);
        const VerbsPd& own = live<VerbsPd>(pd);
        result = Dev::open_in({own.allocated, own.domain().domain()}).handle.get();
    });
}

doca_error_t doca_verbs_query_device(doca_verbs_context* context,
                                     doca_verbs_device_attr** attributes) {
    return entry(__func__,
                 [&] { create<VerbsDeviceAttributes>(attributes, live<VerbsContext>(context)); });
}

doca_error_t doca_verbs_device_attr_free(doca_verbs_device_attr* attributes) {
    return entry(__func__, [&] { destroy<VerbsDeviceAttributes>(attributes); });
}

uint32_t doca_verbs_device_attr_get_max_qp(const doca_verbs_device_attr* attributes) {
    return static_cast<uint32_t>(entry_value(
        __func__, [&] { return live<VerbsDeviceAttributes>(attributes).limits.max_qp; }));
}

uint32_t doca_verbs_device_attr_get_max_qp_wr(const doca_verbs_device_attr* attributes) {
    return static_cast<uint32_t>(entry_value(
        __func__, [&] { return live<VerbsDeviceAttributes>(attributes).limits.max_qp_wr; }));
}

uint32_t doca_verbs_device_attr_get_max_sge(const doca_verbs_device_attr* attributes) {
    return static_cast<uint32_t>(entry_value(
        __func__, [&] { return live<VerbsDeviceAttributes>(attributes).limits.max_sge; }));
}

uint32_t doca_verbs_device_attr_get_max_cq(const doca_verbs_device_attr* attributes) {
    return static_cast<uint32_t>(entry_value(
        __func__, [&] { return live<VerbsDeviceAttributes>(attributes).limits.max_cq; }));
}

uint32_t doca_verbs_device_attr_get_max_cqe(const doca_verbs_device_attr* attributes) {
    return static_cast<uint32_t>(entry_value(
        __func__, [&] { return live<VerbsDeviceAttributes>(attributes).limits.max_cqe; }));
}

uint32_t doca_verbs_device_attr_get_max_mr(const doca_verbs_device_attr* attributes) {
    return static_cast<uint32_t>(entry_value(
        __func__, [&] { return live<VerbsDeviceAttributes>(attributes).limits.max_mr; }));
}

uint32_t doca_verbs_device_attr_get_max_pd(const doca_verbs_device_attr* attributes) {
    return static_cast<uint32_t>(entry_value(
        __func__, [&] { return live<VerbsDeviceAttributes>(attributes).limits.max_pd; }));
}

uint32_t doca_verbs_device_attr_get_max_ah(const doca_verbs_device_attr* attributes) {
    return static_cast<uint32_t>(entry_value(
        __func__, [&] { return live<VerbsDeviceAttributes>(attributes).limits.max_ah; }));
}

uint16_t doca_verbs_device_attr_get_max_pkeys(const doca_verbs_device_attr* attributes) {
    return static_cast<uint16_t>(entry_value(
        __func__, [&] { return live<VerbsDeviceAttributes>(attributes).limits.max_pkeys; }));
}

uint8_t doca_verbs_device_attr_get_max_qp_rd_atom(const doca_verbs_device_attr* attributes) {
    return static_cast<uint8_t>(entry_value(
        __func__, [&] { return live<VerbsDeviceAttributes>(attributes).limits.max_qp_rd_atom; }));
}

uint8_t doca_verbs_device_attr_get_max_qp_init_rd_atom(const doca_verbs_device_attr* attributes) {
    return static_cast<uint8_t>(entry_value(__func__, [&] {
        return live<VerbsDeviceAttributes>(attributes).limits.max_qp_init_rd_atom;
    }));
}

doca_error_t doca_verbs_device_attr_get_is_qp_type_supported(
    const doca_verbs_device_attr* attributes, uint32_t type) {
    return entry(__func__, [&] {
        live<VerbsDeviceAttributes>(attributes);
        return supported_if(type == DOCA_VERBS_QP_TYPE_RC || type == DOCA_VERBS_QP_TYPE_UC);
    });
}

doca_error_t doca_verbs_device_attr_get_is_cqe_inline_supported(
    const doca_verbs_device_attr* attributes) {
    return entry(__func__, [&] { live<VerbsDeviceAttributes>(attributes); });
}

doca_error_t doca_verbs_device_attr_get_is_send_dbr_mode_supported(
    const doca_verbs_device_attr* attributes, doca_verbs_qp_send_dbr_mode mode) {
    return entry(__func__, [&] {
        live<VerbsDeviceAttributes>(attributes);
        return supported_if(mode == DOCA_VERBS_QP_SEND_DBR_MODE_DBR_VALID);
    });
}
