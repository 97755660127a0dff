// GPUNetIO's calls for DOCA Verbs. They are here so that libdoca_gpunetio needs no verbs device.
#include "doca/common/dev/dev.hpp"
#include "doca/verbs/gpu_data_path.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_gpu_verbs_export_qp(doca_gpu* gpu, doca_dev* dev, doca_verbs_qp* qp,
                                      doca_gpu_dev_verbs_nic_handler handler, void* /*rings*/,
                                      doca_verbs_cq* send_cq, doca_verbs_cq* receive_cq,
                                      doca_gpu_verbs_qp** exported) {
    return verbs_entry(__func__, [&] {
        live<Dev>(dev);
        auto& own = live<VerbsQp>(qp);
        const auto differs = [](const VerbsCq* used, const doca_verbs_cq* given) {
            return used != nullptr && used != live_or_null<VerbsCq>(given);
        };
        if (differs(own.send_cq, send_cq) || differs(own.receive_cq, receive_cq))
            refuse_argument("the completion queues are not the queue pair's own, in that order");
        create<GpuVerbsQp>(exported, live<GpuContext>(gpu), own, handler);
    });
}

doca_error_t doca_gpu_verbs_unexport_qp(doca_gpu* gpu, doca_gpu_verbs_qp* exported) {
    return entry(__func__, [&] {
        live<GpuContext>(gpu);
        destroy<GpuVerbsQp>(exported);
    });
}

doca_error_t doca_gpu_verbs_get_qp_dev(doca_gpu_verbs_qp* exported,
                                       doca_gpu_dev_verbs_qp** for_kernels) {
    return entry(__func__, [&] { out(for_kernels) = live<GpuVerbsQp>(exported).path->shared(); });
}

doca_error_t doca_gpu_verbs_cpu_proxy_progress(doca_gpu_verbs_qp* exported) {
    return entry(__func__, [&] { live<GpuVerbsQp>(exported).path->act_as_proxy(); });
}
