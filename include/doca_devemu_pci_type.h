/* Types of emulated PCI function: their identity, and the layout of their BARs. */
#ifndef SOFTDPU_DOCA_DEVEMU_PCI_TYPE_H
#define SOFTDPU_DOCA_DEVEMU_PCI_TYPE_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_dev.h>
#include <doca_error.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DOCA_DEVEMU_PCI_TYPE_NAME_LEN 32

struct doca_devemu_pci_type;

enum doca_devemu_pci_bar_mem_type {
    DOCA_DEVEMU_PCI_BAR_MEM_TYPE_32_BIT,
    DOCA_DEVEMU_PCI_BAR_MEM_TYPE_1_MB,
    DOCA_DEVEMU_PCI_BAR_MEM_TYPE_64_BIT,
};

DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_create(const char* name,
                                                           struct doca_devemu_pci_type** type);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_destroy(struct doca_devemu_pci_type* type);
/** A name is lab-wide, and can be started again only with the same configuration. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_start(struct doca_devemu_pci_type* type);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_stop(struct doca_devemu_pci_type* type);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_type_is_started(const struct doca_devemu_pci_type* type, uint8_t* started);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_get_name(
    const struct doca_devemu_pci_type* type, char (*name)[DOCA_DEVEMU_PCI_TYPE_NAME_LEN]);

/* ---- Settings, for a stopped type ---- */

DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_set_dev(struct doca_devemu_pci_type* type,
                                                            struct doca_dev* dev);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_get_dev(const struct doca_devemu_pci_type* type,
                                                            struct doca_dev** dev);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_set_vendor_id(struct doca_devemu_pci_type* type,
                                                                  uint16_t value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_type_get_vendor_id(const struct doca_devemu_pci_type* type, uint16_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_set_device_id(struct doca_devemu_pci_type* type,
                                                                  uint16_t value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_type_get_device_id(const struct doca_devemu_pci_type* type, uint16_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_type_set_subsystem_vendor_id(struct doca_devemu_pci_type* type, uint16_t value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_get_subsystem_vendor_id(
    const struct doca_devemu_pci_type* type, uint16_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_type_set_subsystem_id(struct doca_devemu_pci_type* type, uint16_t value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_type_get_subsystem_id(const struct doca_devemu_pci_type* type, uint16_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_type_set_revision_id(struct doca_devemu_pci_type* type, uint8_t value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_type_get_revision_id(const struct doca_devemu_pci_type* type, uint8_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_type_set_class_code(struct doca_devemu_pci_type* type, uint32_t value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_type_get_class_code(const struct doca_devemu_pci_type* type, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_set_num_msix(struct doca_devemu_pci_type* type,
                                                                 uint16_t value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_type_get_num_msix(const struct doca_devemu_pci_type* type, uint16_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_set_num_db(struct doca_devemu_pci_type* type,
                                                               uint16_t count);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_type_get_num_db(const struct doca_devemu_pci_type* type, uint16_t* count);
/** The upper half of a 64-bit BAR is the next id, with log size 0. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_set_memory_bar_conf(
    struct doca_devemu_pci_type* type, uint8_t bar, uint8_t log_size,
    enum doca_devemu_pci_bar_mem_type memory_type, uint8_t prefetchable);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_set_io_bar_conf(
    struct doca_devemu_pci_type* type, uint8_t bar, uint8_t log_size);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_set_bar_db_region_by_offset_conf(
    struct doca_devemu_pci_type* type, uint8_t bar, uint64_t start, uint64_t size,
    uint8_t log_db_size, uint8_t log_stride);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_set_bar_db_region_by_data_conf(
    struct doca_devemu_pci_type* type, uint8_t bar, uint64_t start, uint64_t size,
    uint8_t log_db_size, uint16_t id_high_byte, uint16_t id_low_byte);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_set_bar_msix_table_region_conf(
    struct doca_devemu_pci_type* type, uint8_t bar, uint64_t start, uint64_t size);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_set_bar_msix_pba_region_conf(
    struct doca_devemu_pci_type* type, uint8_t bar, uint64_t start, uint64_t size);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_set_bar_stateful_region_conf(
    struct doca_devemu_pci_type* type, uint8_t bar, uint64_t start, uint64_t size);

/* ---- For a started type ---- */

/** Representors that are created afterwards copy these values. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_modify_bar_stateful_region_default_values(
    struct doca_devemu_pci_type* type, uint8_t bar, uint64_t start, void* values, uint64_t size);
/** The function outlasts the process. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_dev_create_rep(
    const struct doca_devemu_pci_type* type, struct doca_dev_rep** representor);
/** Destroys the function, which must be powered off, and closes the handle. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_dev_destroy_rep(struct doca_dev_rep* representor);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_create_rep_list(
    struct doca_devemu_pci_type* type, struct doca_devinfo_rep*** list, uint32_t* count);

/* ---- Capabilities ---- */

DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_type_is_hotplug_supported(
    const struct doca_devinfo* devinfo, const struct doca_devemu_pci_type* type,
    uint8_t* supported);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_type_is_mgmt_supported(
    const struct doca_devinfo* devinfo, const struct doca_devemu_pci_type* type,
    uint8_t* supported);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_type_is_bar_mem_type_supported(
    const struct doca_devinfo* devinfo, enum doca_devemu_pci_bar_mem_type memory_type,
    uint8_t* supported);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_get_max_types(const struct doca_devinfo* devinfo,
                                                                 uint16_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_cap_type_get_max_bars(const struct doca_devinfo* devinfo, uint8_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_cap_type_get_log_min_bar_size(const struct doca_devinfo* devinfo, uint8_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_cap_type_get_log_max_bar_size(const struct doca_devinfo* devinfo, uint8_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_cap_type_get_max_num_db(const struct doca_devinfo* devinfo, uint16_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_cap_type_get_max_num_msix(const struct doca_devinfo* devinfo, uint16_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_cap_type_get_log_min_db_size(const struct doca_devinfo* devinfo, uint8_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_cap_type_get_log_max_db_size(const struct doca_devinfo* devinfo, uint8_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_type_get_log_min_db_stride_size(
    const struct doca_devinfo* devinfo, uint8_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_type_get_log_max_db_stride_size(
    const struct doca_devinfo* devinfo, uint8_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_cap_type_get_max_bar_regions(const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_cap_bar_get_max_bar_regions(const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_db_region_is_identify_by_offset_supported(
    const struct doca_devinfo* devinfo, uint8_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_db_region_is_identify_by_data_supported(
    const struct doca_devinfo* devinfo, uint8_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_type_get_max_bar_db_regions(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t
doca_devemu_pci_cap_bar_get_max_bar_db_regions(const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_db_region_get_region_block_size(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_db_region_get_max_num_region_blocks(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_db_region_get_start_addr_alignment(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_type_get_max_bar_stateful_regions(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_get_max_bar_stateful_regions(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_stateful_region_get_region_block_size(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_stateful_region_get_max_num_region_blocks(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_stateful_region_get_start_addr_alignment(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_type_get_max_bar_msix_table_regions(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_get_max_bar_msix_table_regions(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_msix_table_region_get_region_block_size(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_msix_table_region_get_max_num_region_blocks(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_msix_table_region_get_start_addr_alignment(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_type_get_max_bar_msix_pba_regions(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_get_max_bar_msix_pba_regions(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_msix_pba_region_get_region_block_size(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_msix_pba_region_get_max_num_region_blocks(
    const struct doca_devinfo* devinfo, uint32_t* value);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_cap_bar_msix_pba_region_get_start_addr_alignment(
    const struct doca_devinfo* devinfo, uint32_t* value);

#if SOFTDPU_DECLARE_SINCE(301)
/** The later names of doca_devemu_pci_dev_create_rep and doca_devemu_pci_dev_destroy_rep. */
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_create_rep(
    const struct doca_devemu_pci_type* type, struct doca_dev_rep** representor);
DOCA_EXPERIMENTAL doca_error_t doca_devemu_pci_type_destroy_rep(struct doca_dev_rep* representor);
#endif

#ifdef __cplusplus
}
#endif

#endif
