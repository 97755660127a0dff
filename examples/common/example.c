#include "example.h"

#include <stdio.h>
#include <stdlib.h>

void check_result(doca_error_t result, const char* call, const char* file, int line) {
    if (result == DOCA_SUCCESS) return;
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, doca_error_get_descr(result));
    exit(EXIT_FAILURE);
}

void* allocate(size_t size) {
    void* memory = calloc(1, size);
    CHECK(memory != NULL ? DOCA_SUCCESS : DOCA_ERROR_NO_MEMORY);
    return memory;
}

struct doca_dev* open_first_device(void) {
    struct doca_devinfo** list = NULL;
    struct doca_dev* dev = NULL;
    uint32_t count = 0;
    CHECK(doca_devinfo_create_list(&list, &count));
    CHECK(count != 0 ? doca_dev_open(list[0], &dev) : DOCA_ERROR_NOT_FOUND);
    CHECK(doca_devinfo_destroy_list(list));
    return dev;
}

struct doca_dev_rep* open_first_representor(struct doca_dev* dev) {
    struct doca_devinfo_rep** list = NULL;
    struct doca_dev_rep* representor = NULL;
    uint32_t count = 0;
    CHECK(doca_devinfo_rep_create_list(dev, DOCA_DEVINFO_REP_FILTER_NET, &list, &count));
    CHECK(count != 0 ? doca_dev_rep_open(list[0], &representor) : DOCA_ERROR_NOT_FOUND);
    CHECK(doca_devinfo_rep_destroy_list(list));
    return representor;
}

struct doca_mmap* map_memory(struct doca_dev* dev, void* address, size_t length, uint32_t access) {
    struct doca_mmap* mmap = NULL;
    CHECK(doca_mmap_create(&mmap));
    CHECK(doca_mmap_set_memrange(mmap, address, length));
    CHECK(doca_mmap_set_permissions(mmap, access));
    CHECK(doca_mmap_add_dev(mmap, dev));
    CHECK(doca_mmap_start(mmap));
    return mmap;
}

static enum doca_ctx_states settle(struct doca_pe* pe, struct doca_ctx* ctx, doca_error_t result) {
    if (result != DOCA_ERROR_IN_PROGRESS) CHECK(result);
    for (;; doca_pe_progress(pe)) {
        enum doca_ctx_states state = DOCA_CTX_STATE_IDLE;
        CHECK(doca_ctx_get_state(ctx, &state));
        if (state == DOCA_CTX_STATE_IDLE || state == DOCA_CTX_STATE_RUNNING) return state;
    }
}

void start_context(struct doca_pe* pe, struct doca_ctx* ctx, void* user_data) {
    CHECK(doca_ctx_set_user_data(ctx, (union doca_data){.ptr = user_data}));
    CHECK(doca_pe_connect_ctx(pe, ctx));
    if (settle(pe, ctx, doca_ctx_start(ctx)) == DOCA_CTX_STATE_IDLE)
        CHECK(DOCA_ERROR_NOT_CONNECTED);
}

void stop_context(struct doca_pe* pe, struct doca_ctx* ctx) {
    settle(pe, ctx, doca_ctx_stop(ctx));
}
