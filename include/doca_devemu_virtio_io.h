/* IO contexts of emulated virtio devices. */
#ifndef SOFTDPU_DOCA_DEVEMU_VIRTIO_IO_H
#define SOFTDPU_DOCA_DEVEMU_VIRTIO_IO_H

#include <stdint.h>

#include <doca_compat.h>
#include <doca_ctx.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_devemu_virtio_io;

DOCA_EXPERIMENTAL struct doca_ctx* doca_devemu_virtio_io_as_ctx(struct doca_devemu_virtio_io* io);

#ifdef __cplusplus
}
#endif

#endif
