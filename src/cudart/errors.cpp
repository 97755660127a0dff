// The errors' names and meanings, and the last one of each thread.
#include <cuda.h>

#include <algorithm>
#include <array>

#include "cudart/call.hpp"

using namespace softdpu::cudart;

namespace {

struct ErrorText {
    cudaError_t error;
    const char* name;
    const char* driver_name;  ///< Of the same number. Null if the driver has none.
    const char* meaning;
};

constexpr std::array<ErrorText, 38> error_texts{{
    {cudaSuccess, "cudaSuccess", "CUDA_SUCCESS", "no error"},
    {cudaErrorInvalidValue, "cudaErrorInvalidValue", "CUDA_ERROR_INVALID_VALUE",
     "invalid argument"},
    {cudaErrorMemoryAllocation, "cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY",
     "out of memory"},
    {cudaErrorInitializationError, "cudaErrorInitializationError", "CUDA_ERROR_NOT_INITIALIZED",
     "CUDA is not initialised"},
    {cudaErrorCudartUnloading, "cudaErrorCudartUnloading", "CUDA_ERROR_DEINITIALIZED",
     "CUDA is shutting down"},
    {cudaErrorInvalidConfiguration, "cudaErrorInvalidConfiguration", nullptr,
     "the launch has too many or too few blocks or threads"},
    {cudaErrorInvalidPitchValue, "cudaErrorInvalidPitchValue", nullptr,
     "a row is wider than its pitch"},
    {cudaErrorInvalidSymbol, "cudaErrorInvalidSymbol", nullptr, "there is no such symbol"},
    {cudaErrorInvalidHostPointer, "cudaErrorInvalidHostPointer", nullptr, "invalid host pointer"},
    {cudaErrorInvalidDevicePointer, "cudaErrorInvalidDevicePointer", nullptr,
     "invalid device pointer"},
    {cudaErrorInvalidMemcpyDirection, "cudaErrorInvalidMemcpyDirection", nullptr,
     "invalid direction for a copy"},
    {cudaErrorInsufficientDriver, "cudaErrorInsufficientDriver", nullptr, "the driver is too old"},
    {cudaErrorDevicesUnavailable, "cudaErrorDevicesUnavailable", "CUDA_ERROR_DEVICE_UNAVAILABLE",
     "the device is unavailable"},
    {cudaErrorInvalidDeviceFunction, "cudaErrorInvalidDeviceFunction", nullptr,
     "there is no such kernel"},
    {cudaErrorNoDevice, "cudaErrorNoDevice", "CUDA_ERROR_NO_DEVICE", "there is no device"},
    {cudaErrorInvalidDevice, "cudaErrorInvalidDevice", "CUDA_ERROR_INVALID_DEVICE",
     "there is no such device"},
    {cudaErrorDeviceUninitialized, "cudaErrorDeviceUninitialized", "CUDA_ERROR_INVALID_CONTEXT",
     "there is no such context"},
    {cudaErrorNoKernelImageForDevice, "cudaErrorNoKernelImageForDevice",
     "CUDA_ERROR_NO_BINARY_FOR_GPU", "the kernel was not built for this device"},
    {cudaErrorUnsupportedLimit, "cudaErrorUnsupportedLimit", "CUDA_ERROR_UNSUPPORTED_LIMIT",
     "the device has no such limit"},
    {cudaErrorPeerAccessUnsupported, "cudaErrorPeerAccessUnsupported",
     "CUDA_ERROR_PEER_ACCESS_UNSUPPORTED", "the devices cannot reach each other"},
    {cudaErrorInvalidResourceHandle, "cudaErrorInvalidResourceHandle", "CUDA_ERROR_INVALID_HANDLE",
     "there is no such stream or event"},
    {cudaErrorSymbolNotFound, "cudaErrorSymbolNotFound", "CUDA_ERROR_NOT_FOUND", "not found"},
    {cudaErrorNotReady, "cudaErrorNotReady", "CUDA_ERROR_NOT_READY", "the work has not finished"},
    {cudaErrorIllegalAddress, "cudaErrorIllegalAddress", "CUDA_ERROR_ILLEGAL_ADDRESS",
     "a kernel has used an illegal address"},
    {cudaErrorLaunchOutOfResources, "cudaErrorLaunchOutOfResources",
     "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", "the launch needs too much"},
    {cudaErrorLaunchTimeout, "cudaErrorLaunchTimeout", "CUDA_ERROR_LAUNCH_TIMEOUT",
     "a kernel has run for too long"},
    {cudaErrorPeerAccessAlreadyEnabled, "cudaErrorPeerAccessAlreadyEnabled",
     "CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED", "peer access is already enabled"},
    {cudaErrorPeerAccessNotEnabled, "cudaErrorPeerAccessNotEnabled",
     "CUDA_ERROR_PEER_ACCESS_NOT_ENABLED", "peer access is not enabled"},
    {cudaErrorSetOnActiveProcess, "cudaErrorSetOnActiveProcess",
     "CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE", "the device is already in use"},
    {cudaErrorAssert, "cudaErrorAssert", "CUDA_ERROR_ASSERT",
     "an assertion in a kernel has failed"},
    {cudaErrorHostMemoryAlreadyRegistered, "cudaErrorHostMemoryAlreadyRegistered",
     "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", "the memory is already registered"},
    {cudaErrorHostMemoryNotRegistered, "cudaErrorHostMemoryNotRegistered",
     "CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED", "the memory is not registered"},
    {cudaErrorIllegalInstruction, "cudaErrorIllegalInstruction", "CUDA_ERROR_ILLEGAL_INSTRUCTION",
     "a kernel has met an illegal instruction"},
    {cudaErrorMisalignedAddress, "cudaErrorMisalignedAddress", "CUDA_ERROR_MISALIGNED_ADDRESS",
     "a kernel has used a misaligned address"},
    {cudaErrorLaunchFailure, "cudaErrorLaunchFailure", "CUDA_ERROR_LAUNCH_FAILED",
     "a kernel has failed"},
    {cudaErrorNotPermitted, "cudaErrorNotPermitted", "CUDA_ERROR_NOT_PERMITTED", "not permitted"},
    {cudaErrorNotSupported, "cudaErrorNotSupported", "CUDA_ERROR_NOT_SUPPORTED", "not supported"},
    {cudaErrorUnknown, "cudaErrorUnknown", "CUDA_ERROR_UNKNOWN", "unknown error"},
}};

const ErrorText& text_of(int error) {
    return *std::find_if(error_texts.begin(), error_texts.end() - 1,
                         [&](const ErrorText& text) { return text.error == error; });
}

CUresult give_text(CUresult error, const char* ErrorText::*part, const char** result) {
    if (result == nullptr) return CUDA_ERROR_INVALID_VALUE;
    const ErrorText& text = text_of(error);
    const bool known = int{text.error} == error && text.driver_name != nullptr;
    *result = known ? text.*part : nullptr;
    return known ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

constinit thread_local cudaError_t softdpu::cudart::last_error = cudaSuccess;

cudaError_t cudaPeekAtLastError() {
    return last_error != cudaSuccess ? last_error : Streams::get().lasting_error.load();
}

cudaError_t cudaGetLastError() {
    const cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

const char* cudaGetErrorName(cudaError_t error) {
    return text_of(error).name;
}

const char* cudaGetErrorString(cudaError_t error) {
    return text_of(error).meaning;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
    return give_text(error, &ErrorText::driver_name, name);
}

CUresult cuGetErrorString(CUresult error, const char** text) {
    return give_text(error, &ErrorText::meaning, text);
}
