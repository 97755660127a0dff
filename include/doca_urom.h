/* UROM: workers on the DPU, the commands that a host sends them, and domains of workers. */
#ifndef SOFTDPU_DOCA_UROM_H
#define SOFTDPU_DOCA_UROM_H

#include <stddef.h>
#include <stdint.h>
#include <ucs/type/cpu_set.h>

#include <doca_buf.h>
#include <doca_compat.h>
#include <doca_ctx.h>
#include <doca_dev.h>
#include <doca_error.h>
#include <doca_pe.h>
#include <doca_types.h>
#include <doca_urom_plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_urom_domain;
struct doca_urom_service;
struct doca_urom_service_get_workers_by_gid_task;
struct doca_urom_worker;
struct doca_urom_worker_cmd_task;

#define DOCA_UROM_WORKER_ID_ANY (-1ULL)

typedef ucs_cpu_set_t doca_cpu_set_t;
#define DOCA_CPU_ZERO(set) UCS_CPU_ZERO(set)
#define DOCA_CPU_SET(cpu, set) UCS_CPU_SET(cpu, set)
#define doca_cpu_is_set(cpu, set) ucs_cpu_is_set(cpu, set)

/* ---- The service, which starts and stops at once ---- */

DOCA_EXPERIMENTAL doca_error_t doca_urom_service_create(struct doca_urom_service** service);
DOCA_EXPERIMENTAL doca_error_t doca_urom_service_destroy(struct doca_urom_service* service);
DOCA_EXPERIMENTAL struct doca_ctx* doca_urom_service_as_ctx(struct doca_urom_service* service);
DOCA_EXPERIMENTAL doca_error_t doca_urom_service_set_dev(struct doca_urom_service* service,
                                                         struct doca_dev* dev);
/** A power of two. */
DOCA_EXPERIMENTAL doca_error_t doca_urom_service_set_max_workers(struct doca_urom_service* service,
                                                                 uint32_t count);
/** The size of a command or notification, header included. The default is 4096. */
DOCA_EXPERIMENTAL doca_error_t
doca_urom_service_set_max_comm_msg_size(struct doca_urom_service* service, size_t size);
/** The list belongs to the service, and lasts until that stops. */
DOCA_EXPERIMENTAL doca_error_t doca_urom_service_get_plugins_list(
    struct doca_urom_service* service, const struct doca_urom_service_plugin_info** plugins,
    size_t* count);
DOCA_EXPERIMENTAL doca_error_t doca_urom_service_get_cpuset(struct doca_urom_service* service,
                                                            doca_cpu_set_t* cpus);

typedef void (*doca_urom_service_get_workers_by_gid_task_completion_cb_t)(
    struct doca_urom_service_get_workers_by_gid_task* task, union doca_data task_user_data,
    union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_urom_service_get_workers_by_gid_task_allocate(
    struct doca_urom_service* service, struct doca_urom_service_get_workers_by_gid_task** task);
DOCA_EXPERIMENTAL doca_error_t doca_urom_service_get_workers_by_gid_task_allocate_init(
    struct doca_urom_service* service, uint32_t gid,
    doca_urom_service_get_workers_by_gid_task_completion_cb_t callback,
    struct doca_urom_service_get_workers_by_gid_task** task);
DOCA_EXPERIMENTAL doca_error_t doca_urom_service_get_workers_by_gid_task_release(
    struct doca_urom_service_get_workers_by_gid_task* task);
DOCA_EXPERIMENTAL struct doca_task* doca_urom_service_get_workers_by_gid_task_as_task(
    struct doca_urom_service_get_workers_by_gid_task* task);
DOCA_EXPERIMENTAL void doca_urom_service_get_workers_by_gid_task_set_gid(
    struct doca_urom_service_get_workers_by_gid_task* task, uint32_t gid);
DOCA_EXPERIMENTAL void doca_urom_service_get_workers_by_gid_task_set_cb(
    struct doca_urom_service_get_workers_by_gid_task* task,
    doca_urom_service_get_workers_by_gid_task_completion_cb_t callback);
DOCA_EXPERIMENTAL size_t doca_urom_service_get_workers_by_gid_task_get_workers_count(
    struct doca_urom_service_get_workers_by_gid_task* task);
DOCA_EXPERIMENTAL const uint64_t* doca_urom_service_get_workers_by_gid_task_get_worker_ids(
    struct doca_urom_service_get_workers_by_gid_task* task);

/* ---- Workers, which start and stop during progress ---- */

DOCA_EXPERIMENTAL doca_error_t doca_urom_worker_create(struct doca_urom_worker** worker);
DOCA_EXPERIMENTAL doca_error_t doca_urom_worker_destroy(struct doca_urom_worker* worker);
DOCA_EXPERIMENTAL struct doca_ctx* doca_urom_worker_as_ctx(struct doca_urom_worker* worker);
DOCA_EXPERIMENTAL doca_error_t doca_urom_worker_set_service(struct doca_urom_worker* worker,
                                                            struct doca_urom_service* service);
/** Contexts with the same id, in any program, share one worker process. */
DOCA_EXPERIMENTAL doca_error_t doca_urom_worker_set_id(struct doca_urom_worker* worker,
                                                       uint64_t id);
DOCA_EXPERIMENTAL doca_error_t doca_urom_worker_get_id(struct doca_urom_worker* worker,
                                                       uint64_t* id);
DOCA_EXPERIMENTAL doca_error_t doca_urom_worker_set_gid(struct doca_urom_worker* worker,
                                                        uint32_t gid);
DOCA_EXPERIMENTAL doca_error_t doca_urom_worker_get_gid(struct doca_urom_worker* worker,
                                                        uint32_t* gid);
/** The ids of the plugins to load, or-ed together. */
DOCA_EXPERIMENTAL doca_error_t doca_urom_worker_set_plugins(struct doca_urom_worker* worker,
                                                            uint64_t plugins);
/** A subset of the service's set. */
DOCA_EXPERIMENTAL doca_error_t doca_urom_worker_set_cpuset(struct doca_urom_worker* worker,
                                                           doca_cpu_set_t cpus);
/** Each entry is NAME=value. */
DOCA_EXPERIMENTAL doca_error_t doca_urom_worker_set_env(struct doca_urom_worker* worker,
                                                        char* const* variables, size_t count);
/** A power of two. */
DOCA_EXPERIMENTAL doca_error_t
doca_urom_worker_set_max_inflight_tasks(struct doca_urom_worker* worker, uint32_t count);

/* ---- Commands, which may complete in any order ---- */

typedef void (*doca_urom_worker_cmd_task_completion_cb_t)(struct doca_urom_worker_cmd_task* task,
                                                          union doca_data task_user_data,
                                                          union doca_data ctx_user_data);

DOCA_EXPERIMENTAL doca_error_t doca_urom_worker_cmd_task_allocate(
    struct doca_urom_worker* worker, struct doca_urom_worker_cmd_task** task);
DOCA_EXPERIMENTAL doca_error_t doca_urom_worker_cmd_task_allocate_init(
    struct doca_urom_worker* worker, uint64_t plugin, struct doca_urom_worker_cmd_task** task);
DOCA_EXPERIMENTAL doca_error_t
doca_urom_worker_cmd_task_release(struct doca_urom_worker_cmd_task* task);
DOCA_EXPERIMENTAL struct doca_task* doca_urom_worker_cmd_task_as_task(
    struct doca_urom_worker_cmd_task* task);
DOCA_EXPERIMENTAL void doca_urom_worker_cmd_task_set_plugin(struct doca_urom_worker_cmd_task* task,
                                                            uint64_t plugin);
/** Called on success and on failure. */
DOCA_EXPERIMENTAL void doca_urom_worker_cmd_task_set_cb(
    struct doca_urom_worker_cmd_task* task, doca_urom_worker_cmd_task_completion_cb_t callback);
/** Its data starts as the whole buffer; shrink it to the command. */
DOCA_EXPERIMENTAL struct doca_buf* doca_urom_worker_cmd_task_get_payload(
    struct doca_urom_worker_cmd_task* task);
/** The plugin's notification without its header, or null if none came. */
DOCA_EXPERIMENTAL struct doca_buf* doca_urom_worker_cmd_task_get_response(
    struct doca_urom_worker_cmd_task* task);
/** 32 bytes for the caller. */
DOCA_EXPERIMENTAL void* doca_urom_worker_cmd_task_get_user_data(
    struct doca_urom_worker_cmd_task* task);

/* ---- Domains, which tell workers each other's addresses ---- */

/** Starts gathering `length` bytes from every participant, in the order of their indexes. */
typedef doca_error_t (*doca_urom_domain_allgather_cb_t)(void* own, void* all, size_t length,
                                                        void* coll_info, void** request);
/** DOCA_ERROR_IN_PROGRESS until the gathering is done. */
typedef doca_error_t (*doca_urom_domain_req_test_cb_t)(void* request);
typedef doca_error_t (*doca_urom_domain_req_free_cb_t)(void* request);
struct doca_urom_domain_oob_coll {
    doca_urom_domain_allgather_cb_t allgather;
    doca_urom_domain_req_test_cb_t req_test;
    doca_urom_domain_req_free_cb_t req_free;
    void* coll_info;
    uint32_t n_oob_indexes;
    uint32_t oob_index;
};

/** Starting it is collective, and goes on during progress. */
DOCA_EXPERIMENTAL doca_error_t doca_urom_domain_create(struct doca_urom_domain** domain);
DOCA_EXPERIMENTAL doca_error_t doca_urom_domain_destroy(struct doca_urom_domain* domain);
DOCA_EXPERIMENTAL struct doca_ctx* doca_urom_domain_as_ctx(struct doca_urom_domain* domain);
DOCA_EXPERIMENTAL doca_error_t doca_urom_domain_set_oob(struct doca_urom_domain* domain,
                                                        struct doca_urom_domain_oob_coll* oob);
/** Plugins look a worker up by the id that it is given here. */
DOCA_EXPERIMENTAL doca_error_t doca_urom_domain_set_workers(struct doca_urom_domain* domain,
                                                            uint64_t* ids,
                                                            struct doca_urom_worker** workers,
                                                            size_t count);
DOCA_EXPERIMENTAL doca_error_t doca_urom_domain_set_buffers_count(struct doca_urom_domain* domain,
                                                                  size_t count);
/** The handle and the key are copied, and reach plugins as they are. */
DOCA_EXPERIMENTAL doca_error_t doca_urom_domain_add_buffer(struct doca_urom_domain* domain,
                                                           void* buffer, size_t length, void* memh,
                                                           size_t memh_length, void* mkey,
                                                           size_t mkey_length);

#ifdef __cplusplus
}
#endif

#endif
