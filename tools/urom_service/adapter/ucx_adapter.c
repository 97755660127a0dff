// Stands between a plugin and its UCX, where plugins rely on what UCX does only with a real card.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <ucp/api/ucp.h>
#include <ucp/api/ucp_compat.h>

// UCX 1.14 added these, and we may be built with 1.13.
enum { feature_exported_handles = 1 << 7, field_exported_handle = 1 << 5 };

/// The function of the UCX that the caller brought, which may not be in the global scope.
static void* find_in_ucx(_Atomic(void*)* found, const char* name) {
    if (*found == NULL) *found = dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), name);
    return *found;
}

#define REAL(function) ((__typeof__(&(function)))find_in_ucx(&real, #function))

// Asking for exported handles turns off RMA in software, which is the only kind that there is.
ucs_status_t ucp_init_version(unsigned major, unsigned minor, const ucp_params_t* params,
                              const ucp_config_t* config, ucp_context_h* context) {
    static _Atomic(void*) real;
    ucp_params_t adapted = *params;
    adapted.features &= ~(uint64_t)feature_exported_handles;
    return REAL(ucp_init_version)(major, minor, &adapted, config, context);
}

// Only a real card exports handles, so whatever is offered for import is not one.
ucs_status_t ucp_mem_map(ucp_context_h context, const ucp_mem_map_params_t* params,
                         ucp_mem_h* memh) {
    static _Atomic(void*) real;
    if ((params->field_mask & field_exported_handle) != 0) return UCS_ERR_UNREACHABLE;
    return REAL(ucp_mem_map)(context, params, memh);
}

// Operations that take time on a card may finish at once here, and then there is no request.
void ucp_request_release(void* request) {
    static _Atomic(void*) real;
    if (request != NULL) REAL(ucp_request_release)(request);
}

// A message may arrive before its receive is posted, and plugins expect their callback even so.
ucs_status_ptr_t ucp_tag_recv_nbx(ucp_worker_h worker, void* buffer, size_t count, ucp_tag_t tag,
                                  ucp_tag_t mask, const ucp_request_param_t* params) {
    static _Atomic(void*) real;
    ucp_request_param_t adapted = *params;
    const uint32_t expects_immediate =
        UCP_OP_ATTR_FIELD_RECV_INFO | UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL;
    if ((params->op_attr_mask & (UCP_OP_ATTR_FIELD_CALLBACK | expects_immediate)) ==
        UCP_OP_ATTR_FIELD_CALLBACK) {
        adapted.op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
    }
    return REAL(ucp_tag_recv_nbx)(worker, buffer, count, tag, mask, &adapted);
}
