#include "doca/flexio/ethernet.hpp"
#include "doca/flexio/queue_pair.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::flexio;

flexio_status flexio_cq_create(flexio_process* process, ibv_context* context,
                               const flexio_cq_attr* attributes, flexio_cq** cq) {
    LACKS("event queues, and rings in the host's memory");
    return status_of(__func__, [&] {
        Process& own = live<Process>(process);
        if (context != nullptr) function_of(context);
        own.make<Cq>(cq, *non_null(attributes, "the attributes"));
    });
}

flexio_status flexio_cq_destroy(flexio_cq* cq) {
    return status_of(__func__, [&] { destroy_part<Cq>(cq); });
}

uint32_t flexio_cq_get_cq_num(flexio_cq* cq) {
    return entry_value(__func__, [&] { return live<Cq>(cq).number; });
}

flexio_status flexio_sq_create(flexio_process* process, ibv_context* context, uint32_t cq_number,
                               const flexio_wq_attr* attributes, flexio_sq** sq) {
    LACKS("rings in the host's memory");
    return status_of(__func__, [&] {
        live<Process>(process).make<Sq>(sq, context, cq_number,
                                        *non_null(attributes, "the attributes"));
    });
}

flexio_status flexio_sq_destroy(flexio_sq* sq) {
    return status_of(__func__, [&] { destroy_part<Sq>(sq); });
}

uint32_t flexio_sq_get_wq_num(flexio_sq* sq) {
    return entry_value(__func__, [&] { return live<Sq>(sq).number; });
}

flexio_status flexio_rq_create(flexio_process* process, ibv_context* context, uint32_t cq_number,
                               const flexio_wq_attr* attributes, flexio_rq** rq) {
    LACKS("rings in the host's memory");
    return status_of(__func__, [&] {
        live<Process>(process).make<Rq>(rq, context, cq_number,
                                        *non_null(attributes, "the attributes"));
    });
}

flexio_status flexio_rq_destroy(flexio_rq* rq) {
    return status_of(__func__, [&] { destroy_part<Rq>(rq); });
}

uint32_t flexio_rq_get_wq_num(flexio_rq* rq) {
    return entry_value(__func__, [&] { return live<Rq>(rq).number; });
}

mlx5dv_devx_obj* flexio_rq_get_tir(flexio_rq* rq) {
    return entry_value(__func__, [&] { return live<Rq>(rq).tir.get(); });
}

flexio_status flexio_qp_create(flexio_process* process, ibv_context* context,
                               flexio_qp_attr* attributes, flexio_qp** qp) {
    LACKS("shared receive queues, and rings in the host's memory");
    return status_of(__func__, [&] {
        live<Process>(process).make<Qp>(qp, context, *non_null(attributes, "the attributes"));
    });
}

flexio_status flexio_qp_modify(flexio_qp* qp, flexio_qp_attr* attributes,
                               flexio_qp_attr_opt_param_mask* /*mask*/) {
    return status_of(__func__,
                     [&] { live<Qp>(qp).modify(*non_null(attributes, "the attributes")); });
}

flexio_status flexio_qp_destroy(flexio_qp* qp) {
    return status_of(__func__, [&] { destroy_part<Qp>(qp); });
}

uint32_t flexio_qp_get_qp_num(flexio_qp* qp) {
    return entry_value(__func__, [&] { return live<Qp>(qp).number; });
}
