#define _GNU_SOURCE
#include "plugin.h"

#include <doca_urom_plugin.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static UCS_LIST_HEAD(ready);
static struct urom_worker_notif_desc* held;

#ifdef FLAW_LOADING
__attribute__((constructor)) static void die(void) {
    raise(SIGKILL);
}
#endif

static doca_error_t open_puppet(struct urom_worker_ctx* ctx) {
    ctx->plugin_ctx = &ready;
    return getenv("PUPPET_REFUSES") != NULL ? DOCA_ERROR_INITIALIZATION : DOCA_SUCCESS;
}

static void close_puppet(struct urom_worker_ctx* ctx) {
    (void)ctx;
    free(held);
}

// The pid as text, padded to a length that the test may choose.
static doca_error_t get_address(struct urom_worker_ctx* ctx, void* address, size_t* length) {
    (void)ctx;
    const char* chosen = getenv("PUPPET_ADDRESS_BYTES");
    const size_t room = *length;
    *length = chosen != NULL ? strtoul(chosen, NULL, 10) : 16;
    if (*length > room) return DOCA_ERROR_INVALID_VALUE;
    snprintf(address, *length, "%d", getpid());
    return DOCA_SUCCESS;
}

static void describe_member(struct urom_worker_ctx* ctx, const char* argument, char* text,
                            size_t room) {
    char* rest = NULL;
    const uint64_t id = strtoull(argument, &rest, 10);
    void* address = "none";
    void* handle = "";
    void* key = "";
    size_t handle_length = 0;
    size_t key_length = 0;
    int segment = -1;
    doca_urom_worker_domain_addr_lookup(ctx, id, &address);
    doca_urom_worker_domain_seg_lookup(ctx, id, strtoull(rest, NULL, 10), &segment);
    doca_urom_worker_domain_memh_lookup(ctx, id, segment, &handle_length, &handle);
    doca_urom_worker_domain_mkey_lookup(ctx, id, segment, &key_length, &key);
    snprintf(text, room, "%s %d %.*s %.*s", (char*)address, segment, (int)handle_length,
             (char*)handle, (int)key_length, (char*)key);
}

static struct urom_worker_notif_desc* answer(const struct urom_worker_cmd_desc* command,
                                             const void* bytes, size_t length) {
    struct urom_worker_notif_desc* reply = malloc(sizeof *reply + length);
    reply->dest_id = command->dest_id;
    reply->worker_notif = (struct urom_worker_notify){
        .urom_context = command->worker_cmd.urom_context, .len = length};
    memcpy(reply + 1, bytes, length);
    return reply;
}

static struct urom_worker_notif_desc* obey(struct urom_worker_ctx* ctx,
                                           const struct urom_worker_cmd_desc* command) {
    // The worker follows a command with zeros, so its argument is also a string.
    const char* order = (const char*)(command + 1);
    static char text[8192];
    cpu_set_t cpus;
    switch (*order) {
        case puppet_echo:
        case puppet_hold:
        case puppet_decline:
        case puppet_stray: return answer(command, order + 1, command->worker_cmd.len - 1);
        case puppet_overflow: return answer(command, text, sizeof text);
        case puppet_variable: snprintf(text, sizeof text, "%s", getenv(order + 1)); break;
        case puppet_pid: snprintf(text, sizeof text, "%d", getpid()); break;
        case puppet_member: describe_member(ctx, order + 1, text, sizeof text); break;
        case puppet_cpus:
            sched_getaffinity(0, sizeof cpus, &cpus);
            snprintf(text, sizeof text, "%d", CPU_COUNT(&cpus));
            break;
        case puppet_crash: abort();
        case puppet_spin:
            for (;;) pause();
        default: return NULL;
    }
    return answer(command, text, strlen(text));
}

static doca_error_t take_command(struct urom_worker_ctx* ctx, ucs_list_link_t* commands) {
    struct urom_worker_cmd_desc* command = (struct urom_worker_cmd_desc*)commands->next;
    ucs_list_del(&command->entry);
    struct urom_worker_notif_desc* reply = obey(ctx, command);
    const char order = *(const char*)(command + 1);
    free(command);
    if (reply == NULL) return DOCA_ERROR_NOT_SUPPORTED;
    if (order == puppet_decline) reply->worker_notif.status = DOCA_ERROR_AGAIN;
    if (order == puppet_stray) reply->worker_notif.urom_context += 1;
    if (order != puppet_hold) ucs_list_add_tail(&ready, &reply->entry);
    if (held != NULL) ucs_list_add_tail(&ready, &held->entry);
    held = order == puppet_hold ? reply : NULL;
    return DOCA_SUCCESS;
}

static doca_error_t progress(struct urom_worker_ctx* ctx, ucs_list_link_t* notifications) {
    if (ucs_list_is_empty(ctx->plugin_ctx)) return DOCA_ERROR_EMPTY;
    ucs_list_splice_tail(notifications, &ready);
    ucs_list_head_init(&ready);
    return DOCA_SUCCESS;
}

static doca_error_t pack(struct urom_worker_notify* notification, size_t* length, void* packed) {
    *length = sizeof *notification + notification->len;
    memcpy(packed, notification, *length);
    return DOCA_SUCCESS;
}

doca_error_t urom_plugin_get_iface(struct urom_plugin_iface* iface) {
    *iface = (struct urom_plugin_iface){
        0, open_puppet, close_puppet, get_address, take_command, progress, pack};
    DOCA_STRUCT_CTOR(*iface);
#ifdef FLAW_RELEASE
    DOCA_STRUCT_GET_VERSION(iface) = DOCA_VERSION_CALC(9, 1, 0);
#endif
    return DOCA_SUCCESS;
}

doca_error_t urom_plugin_get_version(uint64_t* version) {
    *version = puppet_version;
    return DOCA_SUCCESS;
}
