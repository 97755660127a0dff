/* Comch: messages between a server on the DPU and its clients on the host. */
#ifndef SOFTDPU_DOCA_COMCH_H
#define SOFTDPU_DOCA_COMCH_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_ctx.h>
#include <doca_dev.h>
#include <doca_error.h>
#include <doca_pe.h>
#include <doca_types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_comch_client;
struct doca_comch_connection;
struct doca_comch_event_connection_status_changed;
struct doca_comch_event_consumer;
struct doca_comch_event_msg_recv;
struct doca_comch_server;
struct doca_comch_task_send;

enum doca_comch_counter {
    DOCA_COMCH_COUNTER_SENT_MESSAGES = 1,
    DOCA_COMCH_COUNTER_SENT_BYTES,
    DOCA_COMCH_COUNTER_RECV_MESSAGES,
    DOCA_COMCH_COUNTER_RECV_BYTES
};

/** The bytes last until the callback returns. */
typedef void (*doca_comch_event_msg_recv_cb_t)(struct doca_comch_event_msg_recv* event,
                                               uint8_t* message, uint32_t length,
                                               struct doca_comch_connection* connection);
typedef void (*doca_comch_event_connection_status_changed_cb_t)(
    struct doca_comch_event_connection_status_changed* event,
    struct doca_comch_connection* connection, uint8_t succeeded);
typedef void (*doca_comch_event_consumer_cb_t)(struct doca_comch_event_consumer* event,
                                               struct doca_comch_connection* connection,
                                               uint32_t id);

typedef void (*doca_comch_task_send_completion_cb_t)(struct doca_comch_task_send* task,
                                                     union doca_data task_user_data,
                                                     union doca_data ctx_user_data);

/* ---- Capabilities ---- */

DOCA_STABLE doca_error_t doca_comch_cap_server_is_supported(const struct doca_devinfo* devinfo);
DOCA_STABLE doca_error_t doca_comch_cap_client_is_supported(const struct doca_devinfo* devinfo);
DOCA_STABLE doca_error_t doca_comch_cap_get_max_clients(const struct doca_devinfo* devinfo,
                                                        uint32_t* count);
DOCA_STABLE doca_error_t doca_comch_cap_get_max_msg_size(const struct doca_devinfo* devinfo,
                                                         uint32_t* size);
DOCA_STABLE doca_error_t doca_comch_cap_get_max_name_len(const struct doca_devinfo* devinfo,
                                                         uint32_t* length);
DOCA_STABLE doca_error_t doca_comch_cap_get_max_recv_queue_size(const struct doca_devinfo* devinfo,
                                                                uint32_t* size);
DOCA_STABLE doca_error_t doca_comch_cap_get_max_send_tasks(const struct doca_devinfo* devinfo,
                                                           uint32_t* count);

/* ---- The server ---- */

/** It serves the clients of the host function that `representor` stands for. */
DOCA_STABLE doca_error_t doca_comch_server_create(struct doca_dev* dev,
                                                  struct doca_dev_rep* representor,
                                                  const char* name,
                                                  struct doca_comch_server** server);
DOCA_STABLE doca_error_t doca_comch_server_destroy(struct doca_comch_server* server);
DOCA_STABLE struct doca_ctx* doca_comch_server_as_ctx(struct doca_comch_server* server);
DOCA_STABLE struct doca_comch_server* doca_comch_server_get_server_ctx(
    const struct doca_comch_connection* connection);
DOCA_STABLE doca_error_t doca_comch_server_get_device(const struct doca_comch_server* server,
                                                      struct doca_dev** dev);
DOCA_STABLE doca_error_t doca_comch_server_set_max_msg_size(struct doca_comch_server* server,
                                                            uint32_t size);
DOCA_STABLE doca_error_t doca_comch_server_get_max_msg_size(const struct doca_comch_server* server,
                                                            uint32_t* size);
DOCA_STABLE doca_error_t doca_comch_server_set_recv_queue_size(struct doca_comch_server* server,
                                                               uint32_t size);
DOCA_STABLE doca_error_t
doca_comch_server_get_recv_queue_size(const struct doca_comch_server* server, uint32_t* size);
DOCA_STABLE doca_error_t doca_comch_server_event_msg_recv_register(
    struct doca_comch_server* server, doca_comch_event_msg_recv_cb_t received);

/** The peer's consumers. */
DOCA_STABLE doca_error_t doca_comch_server_event_consumer_register(
    struct doca_comch_server* server, doca_comch_event_consumer_cb_t started,
    doca_comch_event_consumer_cb_t expired);
DOCA_STABLE doca_error_t doca_comch_server_task_send_set_conf(
    struct doca_comch_server* server, doca_comch_task_send_completion_cb_t succeeded,
    doca_comch_task_send_completion_cb_t failed, uint32_t count);

/** The message is copied when the task is submitted. */
DOCA_STABLE doca_error_t doca_comch_server_task_send_alloc_init(
    struct doca_comch_server* server, struct doca_comch_connection* connection, const void* message,
    uint32_t length, struct doca_comch_task_send** task);
DOCA_STABLE doca_error_t doca_comch_server_event_connection_status_changed_register(
    struct doca_comch_server* server, doca_comch_event_connection_status_changed_cb_t connected,
    doca_comch_event_connection_status_changed_cb_t disconnected);
DOCA_STABLE doca_error_t doca_comch_server_get_device_rep(const struct doca_comch_server* server,
                                                          struct doca_dev_rep** representor);

/** IN_USE while it has producers or consumers. */
DOCA_STABLE doca_error_t doca_comch_server_disconnect(struct doca_comch_server* server,
                                                      struct doca_comch_connection* connection);

/* ---- The client ---- */

/** Its start returns IN_PROGRESS, or CONNECTION_ABORTED if there is no such server. */
DOCA_STABLE doca_error_t doca_comch_client_create(struct doca_dev* dev, const char* name,
                                                  struct doca_comch_client** client);
DOCA_STABLE doca_error_t doca_comch_client_destroy(struct doca_comch_client* client);
DOCA_STABLE struct doca_ctx* doca_comch_client_as_ctx(struct doca_comch_client* client);
DOCA_STABLE struct doca_comch_client* doca_comch_client_get_client_ctx(
    const struct doca_comch_connection* connection);
DOCA_STABLE doca_error_t doca_comch_client_get_device(const struct doca_comch_client* client,
                                                      struct doca_dev** dev);
DOCA_STABLE doca_error_t doca_comch_client_set_max_msg_size(struct doca_comch_client* client,
                                                            uint32_t size);
DOCA_STABLE doca_error_t doca_comch_client_get_max_msg_size(const struct doca_comch_client* client,
                                                            uint32_t* size);
DOCA_STABLE doca_error_t doca_comch_client_set_recv_queue_size(struct doca_comch_client* client,
                                                               uint32_t size);
DOCA_STABLE doca_error_t
doca_comch_client_get_recv_queue_size(const struct doca_comch_client* client, uint32_t* size);
DOCA_STABLE doca_error_t doca_comch_client_event_msg_recv_register(
    struct doca_comch_client* client, doca_comch_event_msg_recv_cb_t received);

/** The peer's consumers. */
DOCA_STABLE doca_error_t doca_comch_client_event_consumer_register(
    struct doca_comch_client* client, doca_comch_event_consumer_cb_t started,
    doca_comch_event_consumer_cb_t expired);
DOCA_STABLE doca_error_t doca_comch_client_task_send_set_conf(
    struct doca_comch_client* client, doca_comch_task_send_completion_cb_t succeeded,
    doca_comch_task_send_completion_cb_t failed, uint32_t count);

/** The message is copied when the task is submitted. */
DOCA_STABLE doca_error_t doca_comch_client_task_send_alloc_init(
    struct doca_comch_client* client, struct doca_comch_connection* connection, const void* message,
    uint32_t length, struct doca_comch_task_send** task);
DOCA_STABLE doca_error_t doca_comch_client_get_connection(
    const struct doca_comch_client* client, struct doca_comch_connection** connection);

/* ---- Tasks and connections ---- */

DOCA_STABLE struct doca_task* doca_comch_task_send_as_task(struct doca_comch_task_send* task);
DOCA_STABLE doca_error_t doca_comch_connection_set_user_data(
    struct doca_comch_connection* connection, union doca_data user_data);
DOCA_STABLE union doca_data doca_comch_connection_get_user_data(
    const struct doca_comch_connection* connection);

/** Takes the snapshot that the counters are read from. */
DOCA_STABLE doca_error_t
doca_comch_connection_update_info(struct doca_comch_connection* connection);
DOCA_STABLE doca_error_t
doca_comch_connection_get_counter(const struct doca_comch_connection* connection,
                                  enum doca_comch_counter counter, uint64_t* value);

#ifdef __cplusplus
}
#endif

#endif
