#include "gpu/stand_in_driver.hpp"

#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace {

enum Result {
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    invalid_device = 101,
    no_context = 201,
    illegal_address = 700,
    already_registered = 712
};

struct Block {
    size_t size;
    int device;  ///< -1 for pinned host memory.
    std::string bytes{};
};

struct Stream {
    bool blocking;
    bool has_reads = false;
    std::vector<std::function<void()>> copies{};
};

constexpr std::array addresses{"0000:17:00.0", "0000:65:00.0"};

std::recursive_mutex mutex;
auto& blocks = *new std::map<const char*, Block>;  // The product's threads outlast destructors.
thread_local int pushed = 0;

const std::pair<const char* const, Block>* find(const void* address, size_t size) {
    const auto* start = static_cast<const char*>(address);
    auto block = blocks.upper_bound(start);
    if (block == blocks.begin()) return nullptr;
    --block;
    return start + size <= block->first + block->second.size ? &*block : nullptr;
}

char* allocate(size_t size, int device) {
    const std::lock_guard lock(mutex);
    auto* memory =
        static_cast<char*>(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    blocks[memory] = {size, device, std::string(size, '?')};
    return memory;
}

char* behind(const void* address) {
    const std::lock_guard lock(mutex);
    const char* start = find(address, 1)->first;
    return &blocks[start].bytes[static_cast<size_t>(static_cast<const char*>(address) - start)];
}

}  // namespace

extern "C" {

StandInDriver stand_in{.allocate = allocate, .behind = behind};

static Result mistake(Result result) {
    ++stand_in.mistakes;
    return result;
}

static Result start_copy(char* device, char* host, size_t size, Stream* stream, bool to_device) {
    const std::lock_guard lock(mutex);
    if (pushed == 0) return mistake(no_context);
    const auto* on_device = find(device, size);
    const auto* pinned = find(host, size);
    if (on_device == nullptr || on_device->second.device < 0) return invalid_value;
    if (stream == nullptr || pinned == nullptr || pinned->second.device >= 0)
        return mistake(invalid_value);
    if (stream->blocking) ++stand_in.waits_for_kernels;
    stream->has_reads = stream->has_reads || !to_device;
    stream->copies.emplace_back([=] {
        std::memcpy(to_device ? behind(device) : host, to_device ? host : behind(device), size);
    });
    return success;
}

static Result release(char* memory, bool on_device) {
    const std::lock_guard lock(mutex);
    if (pushed == 0) return mistake(no_context);
    const auto block = blocks.extract(memory);
    if (!block || (block.mapped().device >= 0) != on_device) return mistake(invalid_value);
    ++stand_in.waits_for_kernels;
    --stand_in.blocks;
    if (on_device) stand_in.room += block.mapped().size;
    on_device ? static_cast<void>(munmap(memory, block.mapped().size)) : std::free(memory);
    return success;
}

Result cuInit(unsigned /*flags*/) {
    return success;
}

Result cuDeviceGetCount(int* count) {
    *count = addresses.size();
    return success;
}

Result cuDeviceGet(int* device, int ordinal) {
    *device = ordinal;
    return success;
}

Result cuDeviceGetPCIBusId(char* text, int size, int device) {
    std::snprintf(text, static_cast<size_t>(size), "%s", addresses.at(device));
    return success;
}

Result cuDeviceGetByPCIBusId(int* device, const char* text) {
    *device = std::strcmp(text, addresses[0]) == 0 ? 0 : 1;
    return std::strcmp(text, addresses.at(*device)) == 0 ? success : invalid_device;
}

Result cuDevicePrimaryCtxRetain(const void** context, int device) {
    ++stand_in.contexts;
    *context = addresses.at(device);
    return success;
}

Result cuDevicePrimaryCtxRelease_v2(int /*device*/) {
    return --stand_in.contexts >= 0 ? success : mistake(no_context);
}

Result cuCtxPushCurrent_v2(void* /*context*/) {
    ++pushed;
    return success;
}

Result cuCtxPopCurrent_v2(void** /*context*/) {
    return --pushed >= 0 ? success : mistake(no_context);
}

Result cuMemAlloc_v2(char** memory, size_t size) {
    if (pushed == 0) return mistake(no_context);
    if (size > stand_in.room) return out_of_memory;
    stand_in.room -= size;
    ++stand_in.blocks;
    *memory = allocate(size, 0);
    return success;
}

Result cuMemHostRegister_v2(char* memory, size_t size, unsigned /*flags*/) {
    const std::lock_guard lock(mutex);
    if (pushed == 0) return mistake(no_context);
    return blocks.emplace(memory, Block{size, -1}).second ? success : already_registered;
}

Result cuMemHostAlloc(char** memory, size_t size, unsigned flags) {
    ++stand_in.blocks;
    *memory = static_cast<char*>(std::memset(std::malloc(size), '?', size));
    return cuMemHostRegister_v2(*memory, size, flags);
}

Result cuMemFree_v2(char* memory) {
    return release(memory, true);
}

Result cuMemFreeHost(char* memory) {
    return release(memory, false);
}

Result cuPointerGetAttribute(void* value, int attribute, char* address) {
    const std::lock_guard lock(mutex);
    const auto* block = find(address, 1);
    if (block == nullptr) return invalid_value;
    switch (attribute) {
        case 2: *static_cast<unsigned*>(value) = block->second.device < 0 ? 1 : 2; break;
        case 9: *static_cast<int*>(value) = block->second.device; break;
        case 11: *static_cast<const char**>(value) = block->first; break;
        case 12: *static_cast<size_t*>(value) = block->second.size; break;
        default: return mistake(invalid_value);
    }
    return success;
}

Result cuStreamCreate(Stream** stream, unsigned flags) {
    if (pushed == 0) return mistake(no_context);
    *stream = new Stream{flags == 0};
    return success;
}

Result cuStreamDestroy_v2(Stream* stream) {
    const bool idle = stream->copies.empty();
    delete stream;
    return idle ? success : mistake(invalid_value);
}

Result cuMemcpyHtoDAsync_v2(char* to, char* from, size_t size, Stream* stream) {
    return start_copy(to, from, size, stream, true);
}

Result cuMemcpyDtoHAsync_v2(char* to, char* from, size_t size, Stream* stream) {
    return start_copy(from, to, size, stream, false);
}

Result cuStreamSynchronize(Stream* stream) {
    const std::lock_guard lock(mutex);
    ++stand_in.stream_waits;
    if (std::exchange(stream->has_reads, false)) ++stand_in.waits_after_reads;
    for (const auto& copy : stream->copies) copy();
    stream->copies.clear();
    return stand_in.broken ? illegal_address : success;
}
}
