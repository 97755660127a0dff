/* The part of FlexIO that DOCA programs include: resource files. Raw FlexIO is not provided. */
#ifndef SOFTDPU_FLEXIO_H
#define SOFTDPU_FLEXIO_H

#include <stddef.h>
#include <stdint.h>

#include <libflexio/flexio_ver.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum flexio_status {
    FLEXIO_STATUS_SUCCESS,
    FLEXIO_STATUS_FAILED,
    FLEXIO_STATUS_TIMEOUT,
    FLEXIO_STATUS_FATAL_ERR
} flexio_status;

struct flexio_app;
struct flexio_resource;

/** The name that dpacc was given. */
const char* flexio_app_get_name(struct flexio_app* app);

/** Not supported: it fails and reports `unsupported`, so the calls below have nothing to act on. */
flexio_status flexio_resources_create(const char* key, const char* text, size_t length,
                                      struct flexio_resource** resource);
flexio_status flexio_resources_destroy(struct flexio_resource* resource);
int flexio_resources_get_eugs_num(struct flexio_resource* resource);
int flexio_resources_get_eus_num(struct flexio_resource* resource);
uint32_t* flexio_resources_get_eus(struct flexio_resource* resource);

#ifdef __cplusplus
}
#endif

#endif
