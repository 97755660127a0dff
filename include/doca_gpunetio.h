/* GPUs, their memory, and semaphores between kernels and the CPU. */
#ifndef SOFTDPU_DOCA_GPUNETIO_H
#define SOFTDPU_DOCA_GPUNETIO_H

#include <stddef.h>
#include <stdint.h>

#include <doca_buf_array.h>
#include <doca_compat.h>
#include <doca_ctx.h>
#include <doca_error.h>
#include <doca_mmap.h>
#include <doca_types.h>
#include <softdpu/gpu_queues.h>
#include <softdpu/release.h>
#if SOFTDPU_DECLARE_SINCE(301)
#include <softdpu/gpu_verbs.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct doca_gpu;
struct doca_gpu_semaphore;

/** An lvalue that is really read or written each time. */
#ifdef __SOFTDPU_CUDA__
#define DOCA_GPUNETIO_VOLATILE(x) (*::softdpu::cuda::polled(&(x)))
#else
#define DOCA_GPUNETIO_VOLATILE(x) (*(volatile __typeof__(x)*)&(x))
#endif

DOCA_EXPERIMENTAL doca_error_t doca_gpu_create(const char* pci_address, struct doca_gpu** gpu);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_destroy(struct doca_gpu* gpu);
/** Both views have one address. `for_cpu` may be null if the type is GPU. */
DOCA_EXPERIMENTAL doca_error_t doca_gpu_mem_alloc(struct doca_gpu* gpu, size_t size,
                                                  size_t alignment, enum doca_gpu_mem_type type,
                                                  void** for_gpu, void** for_cpu);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_mem_free(struct doca_gpu* gpu, void* memory);
/** NOT_SUPPORTED unless the memory is the GPU's own. The caller closes the descriptor. */
DOCA_EXPERIMENTAL doca_error_t doca_gpu_dmabuf_fd(struct doca_gpu* gpu, void* memory, size_t size,
                                                  int* fd);

#if SOFTDPU_DECLARE_SINCE(301)

/* ---- Queue pairs of DOCA Verbs, for kernels to drive. libdoca_verbs has these calls ---- */

struct doca_gpu_verbs_qp;
struct doca_verbs_cq;
struct doca_verbs_qp;

/** The queues must have an external data path. `rings` is not used: the queue pair knows its own.
 */
DOCA_EXPERIMENTAL doca_error_t doca_gpu_verbs_export_qp(struct doca_gpu* gpu, struct doca_dev* dev,
                                                        struct doca_verbs_qp* qp,
                                                        enum doca_gpu_dev_verbs_nic_handler handler,
                                                        void* rings, struct doca_verbs_cq* send_cq,
                                                        struct doca_verbs_cq* receive_cq,
                                                        struct doca_gpu_verbs_qp** exported);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_verbs_unexport_qp(struct doca_gpu* gpu,
                                                          struct doca_gpu_verbs_qp* exported);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_verbs_get_qp_dev(
    struct doca_gpu_verbs_qp* exported, struct doca_gpu_dev_verbs_qp** for_kernels);
/** With the CPU proxy, nothing that kernels submit reaches the card until this is called. */
DOCA_EXPERIMENTAL doca_error_t
doca_gpu_verbs_cpu_proxy_progress(struct doca_gpu_verbs_qp* exported);

#endif

/* ---- Semaphores: arrays of a status and some custom bytes. Items start FREE ---- */

DOCA_EXPERIMENTAL doca_error_t doca_gpu_semaphore_create(struct doca_gpu* gpu,
                                                         struct doca_gpu_semaphore** semaphore);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_semaphore_destroy(struct doca_gpu_semaphore* semaphore);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_semaphore_set_memory_type(
    struct doca_gpu_semaphore* semaphore, enum doca_gpu_mem_type type);
DOCA_EXPERIMENTAL doca_error_t
doca_gpu_semaphore_set_items_num(struct doca_gpu_semaphore* semaphore, uint32_t count);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_semaphore_set_custom_info(
    struct doca_gpu_semaphore* semaphore, uint32_t bytes, enum doca_gpu_mem_type type);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_semaphore_start(struct doca_gpu_semaphore* semaphore);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_semaphore_stop(struct doca_gpu_semaphore* semaphore);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_semaphore_get_gpu_handle(
    struct doca_gpu_semaphore* semaphore, struct doca_gpu_semaphore_gpu** handle);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_semaphore_get_status(
    struct doca_gpu_semaphore* semaphore, uint32_t index, enum doca_gpu_semaphore_status* status);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_semaphore_set_status(struct doca_gpu_semaphore* semaphore,
                                                             uint32_t index,
                                                             enum doca_gpu_semaphore_status status);
DOCA_EXPERIMENTAL doca_error_t doca_gpu_semaphore_get_custom_info_addr(
    struct doca_gpu_semaphore* semaphore, uint32_t index, void** info);

#ifdef __cplusplus
}
#endif

/* From 3.1 on, programs expect this header to bring the formats too. */
#if SOFTDPU_API >= 301 && __has_include(<infiniband/mlx5dv.h>)
#include <doca_gpunetio_verbs_def.h>
#endif

#endif
