// The DPU's half: a ring allreduce over UCX. The vector is cut into one part for each rank. Every
// part goes round the ring once collecting the sum, and once more handing it out.
#include <doca_urom_plugin.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>

#include "allreduce.h"

struct plugin {
    ucp_context_h context;
    ucp_worker_h worker;
    ucp_ep_h next;  ///< To the next rank of the ring.
    ucs_list_link_t sums;
};

struct sum {
    ucs_list_link_t entry;
    struct urom_worker_notif_desc* reply;  ///< Its payload is the vector being summed.
    uint32_t rank, ranks, serial, count;
    uint32_t step;
    bool exchanging;
    void* send;
    void* receive;
    int64_t incoming[];
};

static doca_error_t open_plugin(struct urom_worker_ctx* ctx) {
    struct plugin* plugin = calloc(1, sizeof *plugin);
    if (plugin == NULL) return DOCA_ERROR_NO_MEMORY;
    ucs_list_head_init(&plugin->sums);
    const ucp_params_t features = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                                   .features = UCP_FEATURE_TAG};
    const ucp_worker_params_t defaults = {0};
    if (ucp_init(&features, NULL, &plugin->context) == UCS_OK) {
        if (ucp_worker_create(plugin->context, &defaults, &plugin->worker) == UCS_OK) {
            ctx->plugin_ctx = plugin;
            return DOCA_SUCCESS;
        }
        ucp_cleanup(plugin->context);
    }
    free(plugin);
    return DOCA_ERROR_INITIALIZATION;
}

static void close_plugin(struct urom_worker_ctx* ctx) {
    struct plugin* plugin = ctx->plugin_ctx;
    ucp_worker_destroy(plugin->worker);
    ucp_cleanup(plugin->context);
    for (ucs_list_link_t* link = plugin->sums.next; link != &plugin->sums;) {
        struct sum* sum = (struct sum*)link;
        link = link->next;
        free(sum->reply);
        free(sum);
    }
    free(plugin);
}

static doca_error_t get_address(struct urom_worker_ctx* ctx, void* into, size_t* length) {
    const struct plugin* plugin = ctx->plugin_ctx;
    const size_t room = *length;
    ucp_address_t* address = NULL;
    if (ucp_worker_get_address(plugin->worker, &address, length) != UCS_OK)
        return DOCA_ERROR_DRIVER;
    if (*length <= room) memcpy(into, address, *length);
    ucp_worker_release_address(plugin->worker, address);
    return *length <= room ? DOCA_SUCCESS : DOCA_ERROR_INVALID_VALUE;
}

static doca_error_t connect_ring(struct urom_worker_ctx* ctx, uint32_t next_rank) {
    struct plugin* plugin = ctx->plugin_ctx;
    if (plugin->next != NULL) return DOCA_SUCCESS;
    void* address = NULL;
    const doca_error_t found = doca_urom_worker_domain_addr_lookup(ctx, next_rank, &address);
    if (found != DOCA_SUCCESS) return found;
    const ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                    .address = address};
    return ucp_ep_create(plugin->worker, &params, &plugin->next) == UCS_OK
               ? DOCA_SUCCESS
               : DOCA_ERROR_NOT_CONNECTED;
}

static doca_error_t begin_sum(struct urom_worker_ctx* ctx,
                              const struct urom_worker_cmd_desc* order) {
    const struct urom_worker_cmd* header = &order->worker_cmd;
    const struct allreduce_command* command = (const void*)header->plugin_cmd;
    if (header->len < sizeof *command) return DOCA_ERROR_INVALID_VALUE;
    const size_t bytes = command->count * sizeof(int64_t);
    if (header->len != sizeof *command + bytes || command->rank >= command->ranks)
        return DOCA_ERROR_INVALID_VALUE;
    const doca_error_t connected = connect_ring(ctx, (command->rank + 1) % command->ranks);
    if (connected != DOCA_SUCCESS) return connected;

    struct sum* sum = malloc(sizeof *sum + bytes / command->ranks + sizeof(int64_t));
    struct urom_worker_notif_desc* reply = malloc(sizeof *reply + bytes);
    if (sum == NULL || reply == NULL) {
        free(sum);
        free(reply);
        return DOCA_ERROR_NO_MEMORY;
    }
    reply->dest_id = order->dest_id;
    reply->worker_notif = (struct urom_worker_notify){
        .type = header->type, .urom_context = header->urom_context, .len = bytes};
    memcpy(reply + 1, command->values, bytes);
    *sum = (struct sum){.reply = reply,
                        .rank = command->rank,
                        .ranks = command->ranks,
                        .serial = command->serial,
                        .count = command->count};
    ucs_list_add_tail(&((struct plugin*)ctx->plugin_ctx)->sums, &sum->entry);
    return DOCA_SUCCESS;
}

static doca_error_t take_commands(struct urom_worker_ctx* ctx, ucs_list_link_t* commands) {
    doca_error_t result = DOCA_SUCCESS;
    for (ucs_list_link_t* link = commands->next; link != commands && result == DOCA_SUCCESS;) {
        struct urom_worker_cmd_desc* order = (struct urom_worker_cmd_desc*)link;
        link = link->next;
        ucs_list_del(&order->entry);
        result = begin_sum(ctx, order);
        free(order);
    }
    return result;
}

/// The part that this rank sends at `step`, which is also the one that it received a step earlier.
static int64_t* part_at(const struct sum* sum, uint32_t step, size_t* count) {
    const uint64_t part = (sum->rank + 2 * (uint64_t)sum->ranks - step) % sum->ranks;
    const uint64_t first = part * sum->count / sum->ranks;
    *count = (part + 1) * sum->count / sum->ranks - first;
    return (int64_t*)(sum->reply + 1) + first;
}

static bool has_ended(struct sum* sum, void** request) {
    const ucs_status_t status =
        UCS_PTR_IS_PTR(*request) ? ucp_request_check_status(*request) : UCS_PTR_STATUS(*request);
    if (status == UCS_INPROGRESS) return false;
    if (status != UCS_OK) sum->reply->worker_notif.status = DOCA_ERROR_IO_FAILED;
    if (UCS_PTR_IS_PTR(*request)) ucp_request_free(*request);
    *request = NULL;
    return true;
}

/// Goes as far as it can without waiting. True once the sum is complete, or has failed.
static bool advance(const struct plugin* plugin, struct sum* sum) {
    const ucp_request_param_t plain = {0};
    for (; sum->step < 2 * (sum->ranks - 1); ++sum->step) {
        size_t count = 0;
        int64_t* part = part_at(sum, sum->step + 1, &count);
        if (!sum->exchanging) {
            const ucp_tag_t tag = (uint64_t)sum->serial << 32 | sum->step;
            size_t outgoing_count = 0;
            const int64_t* outgoing = part_at(sum, sum->step, &outgoing_count);
            sum->receive = ucp_tag_recv_nbx(plugin->worker, sum->incoming, count * sizeof *part,
                                            tag, UINT64_MAX, &plain);
            sum->send = ucp_tag_send_nbx(plugin->next, outgoing, outgoing_count * sizeof *part, tag,
                                         &plain);
        }
        sum->exchanging = !has_ended(sum, &sum->send) || !has_ended(sum, &sum->receive);
        if (sum->exchanging) return false;
        if (sum->reply->worker_notif.status != DOCA_SUCCESS) break;
        const bool collecting = sum->step < sum->ranks - 1;
        for (size_t i = 0; i < count; ++i) part[i] = sum->incoming[i] + (collecting ? part[i] : 0);
    }
    return true;
}

static doca_error_t progress(struct urom_worker_ctx* ctx, ucs_list_link_t* notifications) {
    struct plugin* plugin = ctx->plugin_ctx;
    while (ucp_worker_progress(plugin->worker) != 0) continue;
    doca_error_t result = DOCA_ERROR_EMPTY;
    for (ucs_list_link_t* link = plugin->sums.next; link != &plugin->sums;) {
        struct sum* sum = (struct sum*)link;
        link = link->next;
        if (!advance(plugin, sum)) continue;
        ucs_list_del(&sum->entry);
        ucs_list_add_tail(notifications, &sum->reply->entry);
        free(sum);
        result = DOCA_SUCCESS;
    }
    return result;
}

static doca_error_t pack(struct urom_worker_notify* notification, size_t* length, void* packed) {
    if (sizeof *notification + notification->len > *length) return DOCA_ERROR_TOO_BIG;
    *length = sizeof *notification + notification->len;
    memcpy(packed, notification, *length);
    return DOCA_SUCCESS;
}

doca_error_t urom_plugin_get_iface(struct urom_plugin_iface* iface) {
    *iface = (struct urom_plugin_iface){.open = open_plugin,
                                        .close = close_plugin,
                                        .addr = get_address,
                                        .worker_cmd = take_commands,
                                        .progress = progress,
                                        .notif_pack = pack};
    DOCA_STRUCT_CTOR(*iface);
    return DOCA_SUCCESS;
}

doca_error_t urom_plugin_get_version(uint64_t* version) {
    *version = allreduce_version;
    return DOCA_SUCCESS;
}
