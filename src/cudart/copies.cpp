// Copies and memsets, and which of them the host waits for.
#include <cstring>
#include <utility>

#include "cudart/call.hpp"
#include "cudart/memory.hpp"

using namespace softdpu;
using namespace softdpu::cudart;

namespace {

/// Whether the call's name ends in Async.
enum class Flavour { plain, async };

enum class Place { pageable, pinned, managed, device };

struct Extent {
    size_t width;
    size_t height;

    bool empty() const { return width == 0 || height == 0; }
};

/// Memory that is not listed is where the caller says: it may be a variable, or a kernel's malloc.
Place place_of(const void* memory, size_t pitch, Extent extent, bool said_to_be_device) {
    require(extent.width <= pitch, cudaErrorInvalidPitchValue);
    size_t size = 0;
    require(!__builtin_mul_overflow(pitch, extent.height - 1, &size) &&
            !__builtin_add_overflow(size, extent.width, &size));
    const auto block = block_of(memory, size);
    if (!block) return said_to_be_device ? Place::device : Place::pageable;
    if (block->kind == device::GpuBlock::Kind::device) return Place::device;
    return block->kind == device::GpuBlock::Kind::managed ? Place::managed : Place::pinned;
}

void move_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, Extent extent) {
    for (size_t row = 0; row < extent.height; ++row) {
        std::memmove(static_cast<char*>(to) + row * to_pitch,
                     static_cast<const char*>(from) + row * from_pitch, extent.width);
    }
}

// A plain call within the device does not wait for earlier work. With none, a GPU has done it
// before the host can do much else, and programs count on that.
void wait_as_cuda_does(const std::shared_ptr<Step>& step, Flavour flavour, bool within_device) {
    if (flavour == Flavour::plain && (!within_device || step->had_no_wait))
        Streams::get().wait({step});
}

void copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, Extent extent,
          cudaMemcpyKind kind, cudaStream_t stream, Flavour flavour) {
    require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    if (extent.empty()) return;
    const bool inner = kind == cudaMemcpyDeviceToDevice;
    const Place target = place_of(to, to_pitch, extent, inner || kind == cudaMemcpyHostToDevice);
    const Place source =
        place_of(from, from_pitch, extent, inner || kind == cudaMemcpyDeviceToHost);
    if (target == Place::pageable || (target == Place::pinned && source <= Place::pinned))
        flavour = Flavour::plain;
    // The caller may reuse a pageable source on return.
    std::vector<char> staged;
    if (flavour == Flavour::async && source == Place::pageable) {
        staged.resize(extent.width * extent.height);
        move_rows(staged.data(), extent.width, from, std::exchange(from_pitch, extent.width),
                  extent);
    }
    const auto step = Streams::get().enqueue_on_device(stream, [=, staged = std::move(staged)] {
        move_rows(to, to_pitch, staged.empty() ? from : staged.data(), from_pitch, extent);
    });
    wait_as_cuda_does(step, flavour, target == Place::device && source == Place::device);
}

void fill(void* memory, size_t pitch, int value, Extent extent, cudaStream_t stream,
          Flavour flavour) {
    if (extent.empty()) return;
    const Place place = place_of(memory, pitch, extent, false);
    const auto step = Streams::get().enqueue_on_device(stream, [=] {
        for (size_t row = 0; row < extent.height; ++row)
            std::memset(static_cast<char*>(memory) + row * pitch, value, extent.width);
    });
    wait_as_cuda_does(step, flavour, place == Place::device);
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
    return cudaMemcpy2D(to, size, from, size, size, 1, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, stream);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
    return runtime_call([&] {
        copy(to, to_pitch, from, from_pitch, {width, height}, kind, nullptr, Flavour::plain);
    });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
    return runtime_call([&] {
        copy(to, to_pitch, from, from_pitch, {width, height}, kind, stream, Flavour::async);
    });
}

cudaError_t cudaMemset(void* memory, int value, size_t size) {
    return cudaMemset2D(memory, size, value, size, 1);
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t size, cudaStream_t stream) {
    return cudaMemset2DAsync(memory, size, value, size, 1, stream);
}

cudaError_t cudaMemset2D(void* memory, size_t pitch, int value, size_t width, size_t height) {
    return runtime_call([&] {
        fill(memory, pitch, value, {width, height}, nullptr, Flavour::plain);
    });
}

cudaError_t cudaMemset2DAsync(void* memory, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
    return runtime_call([&] {
        fill(memory, pitch, value, {width, height}, stream, Flavour::async);
    });
}
