// softdpu-nvme FILE: plugs an NVMe drive into the host, until SIGINT or SIGTERM. The file is the
// drive's blocks and nothing else.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emulation.h"
#include "nvme.h"

static void fail(const char* path, const char* why) {
    fprintf(stderr, "softdpu-nvme: %s: %s\n", path, why);
    exit(EXIT_FAILURE);
}

static void open_file(struct drive* drive, const char* path) {
    drive->file = open(path, O_RDWR | O_CLOEXEC);
    const off_t size = drive->file >= 0 ? lseek(drive->file, 0, SEEK_END) : -1;
    if (size < 0) fail(path, strerror(errno));
    if (size == 0 || size % BLOCK != 0)
        fail(path, "its size must be a multiple of 512 bytes, and not 0");
    if (flock(drive->file, LOCK_EX | LOCK_NB) != 0) fail(path, "another drive is using it");
    drive->blocks = (uint64_t)size / BLOCK;

    struct stat about;
    if (fstat(drive->file, &about) != 0) fail(path, strerror(errno));
    drive->identity[0] = about.st_dev;
    drive->identity[1] = about.st_ino;
}

static struct doca_devemu_pci_type* start_type(struct doca_dev* dev) {
    struct doca_devemu_pci_type* type = NULL;
    struct registers defaults = default_registers();
    CHECK(doca_devemu_pci_type_create("SoftDPU example NVMe", &type));
    CHECK(doca_devemu_pci_type_set_dev(type, dev));
    CHECK(doca_devemu_pci_type_set_vendor_id(type, VENDOR));
    CHECK(doca_devemu_pci_type_set_device_id(type, 0x5d01));
    CHECK(doca_devemu_pci_type_set_class_code(type, 0x010802));
    CHECK(doca_devemu_pci_type_set_num_msix(type, QUEUES));
    CHECK(doca_devemu_pci_type_set_num_db(type, DOORBELLS));
    CHECK(doca_devemu_pci_type_set_memory_bar_conf(type, 0, 14, DOCA_DEVEMU_PCI_BAR_MEM_TYPE_64_BIT,
                                                   0));
    CHECK(doca_devemu_pci_type_set_memory_bar_conf(type, 1, 0, DOCA_DEVEMU_PCI_BAR_MEM_TYPE_64_BIT,
                                                   0));
    CHECK(doca_devemu_pci_type_set_bar_stateful_region_conf(type, 0, 0, sizeof defaults));
    CHECK(doca_devemu_pci_type_set_bar_db_region_by_offset_conf(type, 0, DOORBELL_REGION, PAGE, 2,
                                                                2));
    CHECK(doca_devemu_pci_type_set_bar_msix_table_region_conf(type, 0, MSIX_TABLE, PAGE));
    CHECK(doca_devemu_pci_type_set_bar_msix_pba_region_conf(type, 0, MSIX_PENDING, PAGE));
    CHECK(doca_devemu_pci_type_start(type));
    CHECK(doca_devemu_pci_type_modify_bar_stateful_region_default_values(type, 0, 0, &defaults,
                                                                         sizeof defaults));
    return type;
}

static void on_write(struct doca_devemu_pci_dev_event_bar_stateful_region_driver_write* event,
                     union doca_data drive) {
    (void)event;
    on_registers_written(drive.ptr);
}

static void start_function(struct drive* drive) {
    CHECK(doca_ctx_start(doca_devemu_pci_dev_as_ctx(drive->function)));
    reset_controller(drive);
    map_host(drive);
    create_doorbells(drive);
}

static void stop_function(struct drive* drive) {
    destroy_doorbells(drive);
    unmap_host(drive);
    CHECK(doca_ctx_stop(doca_devemu_pci_dev_as_ctx(drive->function)));
}

static void on_reset(struct doca_devemu_pci_dev* function, union doca_data drive) {
    (void)function;
    stop_function(drive.ptr);
    start_function(drive.ptr);
}

int main(int argc, char** argv) {
    if (argc != 2) {
        fputs("usage: softdpu run --side dpu -- softdpu-nvme FILE\n", stderr);
        return 2;
    }
    occupy_standard_streams();
    const int signals = catch_stop_signals();

    struct drive drive = {0};
    open_file(&drive, argv[1]);
    drive.dev = open_first_device();
    struct doca_devemu_pci_type* type = start_type(drive.dev);
    struct doca_dev_rep* representor = NULL;
    CHECK(doca_pe_create(&drive.pe));
    remove_abandoned_functions(type, drive.pe);
    CHECK(doca_devemu_pci_dev_create_rep(type, &representor));
    CHECK(doca_devemu_pci_dev_create(type, representor, drive.pe, &drive.function));
    CHECK(doca_devemu_pci_dev_set_subsystem_vendor_id(drive.function, VENDOR));
    CHECK(doca_devemu_pci_dev_event_flr_register(drive.function, on_reset,
                                                 (union doca_data){.ptr = &drive}));
    CHECK(doca_devemu_pci_dev_event_bar_stateful_region_driver_write_register(
        drive.function, on_write, 0, 0, (union doca_data){.ptr = &drive}));
    open_host_memory(&drive);
    open_dpa_link(&drive);
    start_function(&drive);
    plug_in(drive.function, drive.pe);

    char address[DOCA_DEVINFO_REP_PCI_ADDR_SIZE];
    CHECK(doca_devinfo_rep_get_pci_addr_str(doca_dev_rep_as_devinfo(representor), address));
    printf("nvme://%s/1 is plugged in\n", address);
    fflush(stdout);
    serve(drive.pe, signals);

    unplug(drive.function, drive.pe);
    stop_function(&drive);
    CHECK(doca_devemu_pci_dev_destroy(drive.function));
    close_dpa_link(&drive);
    close_host_memory(&drive);
    CHECK(doca_devemu_pci_dev_destroy_rep(representor));
    CHECK(doca_devemu_pci_type_stop(type));
    CHECK(doca_devemu_pci_type_destroy(type));
    CHECK(doca_pe_destroy(drive.pe));
    CHECK(doca_dev_close(drive.dev));
    if (fdatasync(drive.file) != 0) fail(argv[1], strerror(errno));
    return 0;
}
