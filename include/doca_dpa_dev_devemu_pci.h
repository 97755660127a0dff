/* For kernels: the doorbells and interrupts of an emulated PCI function. */
#ifndef SOFTDPU_DOCA_DPA_DEV_DEVEMU_PCI_H
#define SOFTDPU_DOCA_DPA_DEV_DEVEMU_PCI_H

#include <doca_dpa_dev.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t doca_dpa_dev_devemu_pci_db_completion_element_t;

/** These two return 0, or a negative number. */
DOCA_DPA_DEV_API int doca_dpa_dev_devemu_pci_db_completion_bind_db(
    doca_dpa_dev_devemu_pci_db_completion_t completion, doca_dpa_dev_devemu_pci_db_t doorbell);
DOCA_DPA_DEV_API int doca_dpa_dev_devemu_pci_db_completion_unbind_db(
    doca_dpa_dev_devemu_pci_db_completion_t completion, doca_dpa_dev_devemu_pci_db_t doorbell);

/** Returns 1 and the next element, or 0. */
DOCA_DPA_DEV_API int doca_dpa_dev_devemu_pci_get_db_completion(
    doca_dpa_dev_devemu_pci_db_completion_t completion,
    doca_dpa_dev_devemu_pci_db_completion_element_t* element);
DOCA_DPA_DEV_API void doca_dpa_dev_devemu_pci_db_completion_element_get_db_properties(
    doca_dpa_dev_devemu_pci_db_completion_t completion,
    doca_dpa_dev_devemu_pci_db_completion_element_t element, doca_dpa_dev_devemu_pci_db_t* doorbell,
    doca_dpa_dev_uintptr_t* user_data);
DOCA_DPA_DEV_API void doca_dpa_dev_devemu_pci_db_completion_ack(
    doca_dpa_dev_devemu_pci_db_completion_t completion, uint64_t count);
DOCA_DPA_DEV_API void doca_dpa_dev_devemu_pci_db_completion_request_notification(
    doca_dpa_dev_devemu_pci_db_completion_t completion);

/** A doorbell gives one element, and then none until this. Read its value afterwards. */
DOCA_DPA_DEV_API void doca_dpa_dev_devemu_pci_db_request_notification(
    doca_dpa_dev_devemu_pci_db_t doorbell);
DOCA_DPA_DEV_API uint32_t
doca_dpa_dev_devemu_pci_db_get_value(doca_dpa_dev_devemu_pci_db_t doorbell);

DOCA_DPA_DEV_API void doca_dpa_dev_devemu_pci_msix_raise(doca_dpa_dev_devemu_pci_msix_t msix);
DOCA_DPA_DEV_API doca_dpa_dev_uintptr_t
doca_dpa_dev_devemu_pci_msix_get_user_data(doca_dpa_dev_devemu_pci_msix_t msix);

#ifdef __cplusplus
}
#endif

#endif
