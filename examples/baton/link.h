// Two processes, each with a queue pair that its GPU drives, and GPU memory that the other may
// write.
#ifndef BATON_LINK_H
#define BATON_LINK_H

#include <sys/types.h>

#include <doca_gpunetio_verbs_def.h>
#include <doca_verbs_bridge.h>

#ifdef __cplusplus
extern "C" {
#endif

/// What a kernel needs. Both ends lay their memory out alike.
struct route {
    struct doca_gpu_dev_verbs_qp* qp;
    struct doca_gpu_dev_verbs_addr own;
    struct doca_gpu_dev_verbs_addr far;
    bool starts;  ///< True at one of the two ends.
};

struct link {
    struct route route;
    struct doca_gpu* gpu;
    struct doca_verbs_context* context;
    struct doca_verbs_pd* pd;
    struct doca_dev* dev;
    struct doca_verbs_cq* cq;
    struct doca_verbs_qp* qp;
    struct doca_gpu_verbs_qp* exported;
    struct ibv_mr* region;
    void* memory;
    void* rings;
    struct doca_umem* umem;
    int socket;
    pid_t child;
};

/// It forks, and returns in both processes once they are connected. The memory is zeroed.
struct link open_link(size_t bytes);
/// Waits for the other end. False if that has failed.
bool close_link(struct link* link);

#ifdef __cplusplus
}
#endif

#endif
