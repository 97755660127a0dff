// softdpu-virtiofs FOLDER [TAG]: plugs a virtio-fs device into the host, until SIGINT or SIGTERM.
#include <doca_devemu_vfs_io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emulation.h"
#include "virtiofs.h"

// A chain may be as long as its queue, and the longest has MAX_PAGES and some headers.
enum { QUEUE_SIZE = 2 * MAX_PAGES };

/// All that DMA reads or writes on our side.
struct staging {
    uint8_t request[MAX_MESSAGE];
    uint8_t reply[MAX_MESSAGE];
};

struct server {
    struct folder folder;
    struct staging* staging;
    struct copier copier;
    struct doca_pe* pe;
    struct doca_devemu_vfs_dev* device;
    struct doca_devemu_vfs_io* io;
};

/// A list may be longer than one DMA takes, so each of its buffers gets a copy of its own.
static bool copy_list(struct server* server, bool to_host, struct doca_buf* list, uint8_t* local,
                      size_t length) {
    for (struct doca_buf* rest = NULL; length != 0; list = rest) {
        size_t part = 0;
        CHECK(doca_buf_get_data_len(list, &part));
        CHECK(doca_buf_get_next_in_list(list, &rest));
        if (rest != NULL) CHECK(doca_buf_unchain_list(list, rest));
        if (part > length) part = length;
        if (!copy(&server->copier, to_host, list, local, part)) return false;
        local += part;
        length -= part;
    }
    return true;
}

static void on_request(struct doca_devemu_vfs_req* request, void* unused, union doca_data data) {
    (void)unused;
    struct server* server = data.ptr;
    struct staging* staging = server->staging;
    size_t length = doca_devemu_vfs_req_get_datain_data_len(request);
    if (length > MAX_MESSAGE) length = MAX_MESSAGE;
    size_t written = 0;
    if (copy_list(server, false, doca_devemu_vfs_req_get_datain(request), staging->request,
                  length)) {
        written = answer(&server->folder, staging->request, length, staging->reply,
                         doca_devemu_vfs_req_get_dataout_data_len(request));
    }
    if (!copy_list(server, true, doca_devemu_vfs_req_get_dataout(request), staging->reply, written))
        written = 0;
    doca_devemu_vfs_req_complete(request, (uint32_t)written);
}

// Each request is completed in its handler, so none is held at a reset.
static void on_reset(struct doca_devemu_virtio_dev* device, union doca_data server) {
    forget_all(&((struct server*)server.ptr)->folder);
    CHECK(doca_devemu_virtio_dev_reset_complete(device));
}

static void on_function_reset(struct doca_devemu_pci_dev* function, union doca_data server) {
    (void)function;
    forget_all(&((struct server*)server.ptr)->folder);
}

static void create_device(struct server* server, struct doca_devemu_vfs_type* type,
                          struct doca_dev_rep* representor, const char* tag) {
    const union doca_data data = {.ptr = server};
    CHECK(doca_devemu_vfs_dev_create(type, representor, server->pe, &server->device));
    struct doca_devemu_virtio_dev* virtio = doca_devemu_vfs_dev_as_virtio_dev(server->device);
    CHECK(doca_devemu_vfs_dev_set_tag(server->device, tag));
    CHECK(doca_devemu_vfs_dev_set_num_request_queues(server->device, 1));
    CHECK(doca_devemu_virtio_dev_set_num_queues(virtio, 2));
    CHECK(doca_devemu_virtio_dev_set_queue_size(virtio, QUEUE_SIZE));
    CHECK(doca_devemu_virtio_dev_event_reset_register(virtio, on_reset, data));
    CHECK(doca_devemu_pci_dev_event_flr_register(doca_devemu_vfs_dev_as_pci_dev(server->device),
                                                 on_function_reset, data));
    CHECK(doca_devemu_vfs_io_create(server->device, server->pe, &server->io));
    CHECK(doca_devemu_vfs_io_event_vfs_req_notice_register(server->io, on_request, data));
}

int main(int argc, char** argv) {
    const char* tag = argc == 3 ? argv[2] : "softdpu";
    if (argc < 2 || argc > 3 || tag[0] == '\0' || strlen(tag) >= DOCA_VFS_TAG_SIZE) {
        fputs(
            "usage: softdpu run --side dpu -- softdpu-virtiofs FOLDER [TAG]\n"
            "The tag has 1 to 20 bytes, and is softdpu by default.\n",
            stderr);
        return 2;
    }
    occupy_standard_streams();
    const int signals = catch_stop_signals();
    umask(0);  // The host has applied its own.

    static struct server server;
    const int opened = open_folder(&server.folder, argv[1]);
    if (opened < 0) {
        fprintf(stderr, "softdpu-virtiofs: %s: %s\n", argv[1], strerror(-opened));
        return EXIT_FAILURE;
    }
    struct doca_dev* dev = open_first_device();
    struct doca_devemu_vfs_cfg* config = NULL;
    struct doca_devemu_vfs_type* type = NULL;
    struct doca_dev_rep* representor = NULL;
    CHECK(doca_devemu_vfs_cfg_create(&config));
    CHECK(doca_devemu_vfs_init(config));
    CHECK(doca_devemu_vfs_cfg_destroy(config));
    CHECK(doca_devemu_vfs_find_default_vfs_type_by_dev(dev, &type));
    CHECK(doca_pe_create(&server.pe));
    remove_abandoned_functions(doca_devemu_vfs_type_as_pci_type(type), server.pe);
    CHECK(doca_devemu_pci_dev_create_rep(doca_devemu_vfs_type_as_pci_type(type), &representor));
    server.staging = allocate(sizeof *server.staging);
    open_copier(&server.copier, dev, server.staging, sizeof *server.staging);
    create_device(&server, type, representor, tag);
    CHECK(doca_ctx_start(doca_devemu_vfs_dev_as_ctx(server.device)));
    CHECK(doca_ctx_start(doca_devemu_vfs_io_as_ctx(server.io)));
    plug_in(doca_devemu_vfs_dev_as_pci_dev(server.device), server.pe);

    char address[DOCA_DEVINFO_REP_PCI_ADDR_SIZE];
    CHECK(doca_devinfo_rep_get_pci_addr_str(doca_dev_rep_as_devinfo(representor), address));
    printf("virtio-fs %s at %s is plugged in\n", tag, address);
    fflush(stdout);
    serve(server.pe, signals);

    stop_context(server.pe, doca_devemu_vfs_io_as_ctx(server.io));
    unplug(doca_devemu_vfs_dev_as_pci_dev(server.device), server.pe);
    stop_context(server.pe, doca_devemu_vfs_dev_as_ctx(server.device));
    CHECK(doca_devemu_vfs_io_destroy(server.io));
    CHECK(doca_devemu_vfs_dev_destroy(server.device));
    CHECK(doca_devemu_pci_dev_destroy_rep(representor));
    CHECK(doca_devemu_vfs_teardown());
    close_copier(&server.copier);
    free(server.staging);
    CHECK(doca_pe_destroy(server.pe));
    CHECK(doca_dev_close(dev));
    close_folder(&server.folder);
    return 0;
}
