/* Release 3.3 has this header for the calls on a virtio-fs device. */
#ifndef SOFTDPU_DOCA_DEVEMU_VFS_DEV_H
#define SOFTDPU_DOCA_DEVEMU_VFS_DEV_H

#include <doca_devemu_vfs.h>

#endif
