/* Release 3.3 has this header for the calls on a function's endpoint. */
#ifndef SOFTDPU_DOCA_DEVEMU_PCI_EP_H
#define SOFTDPU_DOCA_DEVEMU_PCI_EP_H

#include <doca_devemu_pci.h>

#endif
