/* FUSE's structures, which are Linux's own. */
#ifndef SOFTDPU_DOCA_DEVEMU_VFS_FUSE_KERNEL_H
#define SOFTDPU_DOCA_DEVEMU_VFS_FUSE_KERNEL_H

#include <linux/fuse.h>

#endif
