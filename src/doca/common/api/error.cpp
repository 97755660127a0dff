#include <doca_error.h>
#include <doca_version.h>

#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

struct ErrorText {
    const char* name;
    const char* description;
};

ErrorText error_text(doca_error_t error) {
    static constexpr std::array<ErrorText, DOCA_ERROR_SKIPPED + 1> texts{{
        {"DOCA_SUCCESS", "Success"},
        {"DOCA_ERROR_UNKNOWN", "Unknown error"},
        {"DOCA_ERROR_NOT_PERMITTED", "The operation is not permitted"},
        {"DOCA_ERROR_IN_USE", "The resource is in use"},
        {"DOCA_ERROR_NOT_SUPPORTED", "The operation is not supported"},
        {"DOCA_ERROR_AGAIN", "Not possible now, try again"},
        {"DOCA_ERROR_INVALID_VALUE", "An argument is invalid"},
        {"DOCA_ERROR_NO_MEMORY", "Out of memory or of pooled objects"},
        {"DOCA_ERROR_INITIALIZATION", "Initialization failed"},
        {"DOCA_ERROR_TIME_OUT", "Timed out"},
        {"DOCA_ERROR_SHUTDOWN", "Shutting down"},
        {"DOCA_ERROR_CONNECTION_RESET", "The peer reset the connection"},
        {"DOCA_ERROR_CONNECTION_ABORTED", "The connection was aborted"},
        {"DOCA_ERROR_CONNECTION_INPROGRESS", "The connection is being made"},
        {"DOCA_ERROR_NOT_CONNECTED", "Not connected"},
        {"DOCA_ERROR_NO_LOCK", "A lock could not be taken"},
        {"DOCA_ERROR_NOT_FOUND", "Not found"},
        {"DOCA_ERROR_IO_FAILED", "The transfer failed"},
        {"DOCA_ERROR_BAD_STATE", "The object is in the wrong state"},
        {"DOCA_ERROR_UNSUPPORTED_VERSION", "The version is not supported"},
        {"DOCA_ERROR_OPERATING_SYSTEM", "A system call failed"},
        {"DOCA_ERROR_DRIVER", "The driver refused"},
        {"DOCA_ERROR_UNEXPECTED", "Something unexpected happened"},
        {"DOCA_ERROR_ALREADY_EXIST", "It already exists"},
        {"DOCA_ERROR_FULL", "There is no more room"},
        {"DOCA_ERROR_EMPTY", "There is nothing left"},
        {"DOCA_ERROR_IN_PROGRESS", "The operation has not finished"},
        {"DOCA_ERROR_TOO_BIG", "Too big"},
        {"DOCA_ERROR_AUTHENTICATION", "Authentication failed"},
        {"DOCA_ERROR_BAD_CONFIG", "The configuration is wrong"},
        {"DOCA_ERROR_SKIPPED", "Some data was skipped"},
    }};
    const auto index = static_cast<size_t>(error);
    return index < texts.size() ? texts[index]
                                : ErrorText{"unrecognized error code", "unrecognized error code"};
}

}  // namespace

const char* doca_error_get_name(doca_error_t error) {
    return error_text(error).name;
}

const char* doca_error_get_descr(doca_error_t error) {
    return error_text(error).description;
}

const char* doca_version_runtime() {
    return DOCA_VERSION_STRING;
}
