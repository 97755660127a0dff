/* Logging. A program's messages and the SDK's go to separate backends. */
#ifndef SOFTDPU_DOCA_LOG_H
#define SOFTDPU_DOCA_LOG_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
/* Real programs use these without including them. */
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <doca_compat.h>
#include <doca_error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct doca_log_backend;

enum doca_log_level {
    DOCA_LOG_LEVEL_DISABLE = 10,
    DOCA_LOG_LEVEL_CRIT = 20,
    DOCA_LOG_LEVEL_ERROR = 30,
    DOCA_LOG_LEVEL_WARNING = 40,
    DOCA_LOG_LEVEL_INFO = 50,
    DOCA_LOG_LEVEL_DEBUG = 60,
    DOCA_LOG_LEVEL_TRACE = 70
};

/** Gets each line of a buffer backend. */
typedef void (*log_flush_callback)(char* line);

/* ---- Backends ---- */

/** Warnings and worse go to stderr, the rest to stdout. */
DOCA_EXPERIMENTAL doca_error_t doca_log_backend_create_standard(void);
DOCA_EXPERIMENTAL doca_error_t doca_log_backend_create_with_file(FILE* file,
                                                                 struct doca_log_backend** backend);
DOCA_EXPERIMENTAL doca_error_t doca_log_backend_create_with_fd(int fd,
                                                               struct doca_log_backend** backend);
DOCA_EXPERIMENTAL doca_error_t doca_log_backend_create_with_buf(char* buffer, size_t capacity,
                                                                log_flush_callback handler,
                                                                struct doca_log_backend** backend);
DOCA_EXPERIMENTAL doca_error_t
doca_log_backend_create_with_syslog(const char* name, struct doca_log_backend** backend);
DOCA_EXPERIMENTAL doca_error_t
doca_log_backend_create_with_file_sdk(FILE* file, struct doca_log_backend** backend);
DOCA_EXPERIMENTAL doca_error_t
doca_log_backend_create_with_fd_sdk(int fd, struct doca_log_backend** backend);
DOCA_EXPERIMENTAL doca_error_t doca_log_backend_create_with_buf_sdk(
    char* buffer, size_t capacity, log_flush_callback handler, struct doca_log_backend** backend);
DOCA_EXPERIMENTAL doca_error_t
doca_log_backend_create_with_syslog_sdk(const char* name, struct doca_log_backend** backend);

/* ---- Levels. The lower limit is the verbose end ---- */

DOCA_EXPERIMENTAL doca_error_t
doca_log_backend_set_level_lower_limit(struct doca_log_backend* backend, uint32_t level);
DOCA_EXPERIMENTAL doca_error_t
doca_log_backend_set_level_upper_limit(struct doca_log_backend* backend, uint32_t level);
DOCA_EXPERIMENTAL doca_error_t doca_log_backend_set_sdk_level(struct doca_log_backend* backend,
                                                              uint32_t level);

/** Later changes cannot widen a strict limit. */
DOCA_EXPERIMENTAL doca_error_t
doca_log_backend_set_level_lower_limit_strict(struct doca_log_backend* backend);
DOCA_EXPERIMENTAL doca_error_t
doca_log_backend_set_level_upper_limit_strict(struct doca_log_backend* backend);

/** Global limits apply to every backend, now and later. */
DOCA_EXPERIMENTAL doca_error_t doca_log_level_set_global_lower_limit(uint32_t level);
DOCA_EXPERIMENTAL doca_error_t doca_log_level_set_global_upper_limit(uint32_t level);
DOCA_EXPERIMENTAL doca_error_t doca_log_level_set_global_sdk_limit(uint32_t level);
DOCA_EXPERIMENTAL uint32_t doca_log_level_get_global_lower_limit(void);
DOCA_EXPERIMENTAL uint32_t doca_log_level_get_global_upper_limit(void);
DOCA_EXPERIMENTAL uint32_t doca_log_level_get_global_sdk_limit(void);

/* ---- Writing ---- */

DOCA_EXPERIMENTAL doca_error_t doca_log_register_source(const char* name, int* source);
DOCA_EXPERIMENTAL doca_error_t doca_log_unregister_source(int source);
DOCA_EXPERIMENTAL doca_error_t doca_log(uint32_t level, int source, const char* file, int line,
                                        const char* function, const char* format, ...)
    __attribute__((format(printf, 6, 7)));

/** Once in each file that logs. The name is not an expression, and may be `A::B` in C. */
#define DOCA_LOG_REGISTER(name)                                                  \
    static int log_source;                                                       \
    __attribute__((constructor)) static void softdpu_register_log_source(void) { \
        doca_log_register_source(#name, &log_source);                            \
    }

#define DOCA_LOG(level, ...) doca_log(level, log_source, __FILE__, __LINE__, __func__, __VA_ARGS__)
#define DOCA_LOG_CRIT(...) DOCA_LOG(DOCA_LOG_LEVEL_CRIT, __VA_ARGS__)
#define DOCA_LOG_ERR(...) DOCA_LOG(DOCA_LOG_LEVEL_ERROR, __VA_ARGS__)
#define DOCA_LOG_WARN(...) DOCA_LOG(DOCA_LOG_LEVEL_WARNING, __VA_ARGS__)
#define DOCA_LOG_INFO(...) DOCA_LOG(DOCA_LOG_LEVEL_INFO, __VA_ARGS__)
#define DOCA_LOG_DBG(...) DOCA_LOG(DOCA_LOG_LEVEL_DEBUG, __VA_ARGS__)

#ifdef DOCA_LOGGING_ALLOW_TRACE
#define DOCA_LOG_TRC(...) DOCA_LOG(DOCA_LOG_LEVEL_TRACE, __VA_ARGS__)
#else
#define DOCA_LOG_TRC(...) ((void)0)
#endif

#ifdef __cplusplus
}
#endif

#endif
