/* How a kernel gives up. */
#ifndef SOFTDPU_FLEXIO_DEV_ERR_H
#define SOFTDPU_FLEXIO_DEV_ERR_H

#include <libflexio-dev/flexio_dev.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)
/** Does not return. The process becomes fatal, and flexio_err_status_get gives `code`. */
void flexio_dev_error(uint64_t code);
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
