#include "device/memory/real_gpu.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <map>

#include "base/fork.hpp"
#include "base/guarded.hpp"
#include "base/os.hpp"

namespace softdpu::device {
namespace {

/// What lasts of a GPU's copier. Unpinning memory waits for running kernels, so it is never done.
struct Staging {
    static constexpr uint64_t size = 2 * MiB;

    std::mutex mutex;
    Mapping memory = Mapping::anonymous(size);
    std::weak_ptr<GpuCopier> copier;
};

struct Stagings {
    std::mutex mutex;
    std::map<int, Staging> by_device;
};

PerProcess<Stagings> stagings;

/// Copies between pinned memory and a GPU are its copy engines' work, and a non-blocking stream is
/// ordered after no other. So these need nothing that a resident kernel holds.
class StreamCopier final : public GpuCopier {
public:
    StreamCopier(int device, Staging& staging) : gpu_(device), staging_(staging) {
        constexpr unsigned portable = 1;
        constexpr unsigned non_blocking = 1;
        const RealGpu::Current current(gpu_);
        const char* pin = "cuMemHostRegister_v2";
        const auto pinned = RealGpu::call(pin, staging.memory.data(), Staging::size, portable);
        if (pinned != RealGpu::success && pinned != RealGpu::already_registered)
            RealGpu::fail(pin, pinned);
        RealGpu::require("cuStreamCreate", &stream_, non_blocking);
    }

    ~StreamCopier() override {
        const RealGpu::Current current(gpu_);
        RealGpu::call("cuStreamDestroy_v2", stream_);
    }

    bool copy(bool to_gpu, std::span<const Part> parts) override {
        const std::lock_guard lock(staging_.mutex);
        return move(to_gpu, parts);
    }

    bool update(uint64_t address, const std::function<uint64_t(uint64_t)>& change,
                uint64_t& old) override {
        uint64_t word = 0;
        const Part part{address, reinterpret_cast<std::byte*>(&word), sizeof word};
        const std::lock_guard lock(staging_.mutex);
        if (!move(false, {&part, 1})) return false;
        old = std::exchange(word, change(word));
        return word == old || move(true, {&part, 1});
    }

private:
    bool move(bool to_gpu, std::span<const Part> parts) {
        const RealGpu::Current current(gpu_);
        bool good = true;
        for (const Part& part : parts) {
            for (uint64_t done = 0; good && done < part.length;) {
                const uint64_t length = std::min(part.length - done, Staging::size - used_);
                good = start(to_gpu, {part.address + done, part.local + done, length}) &&
                       (used_ < Staging::size || finish());
                done += length;
            }
        }
        return finish() && good;
    }

    bool start(bool to_gpu, const Part& part) {
        std::byte* staged = staging_.memory.data() + used_;
        used_ += part.length;
        if (to_gpu) {
            return guarded::move(staged, part.local, part.length) &&
                   RealGpu::call("cuMemcpyHtoDAsync_v2", part.address, staged, part.length,
                                 stream_) == RealGpu::success;
        }
        if (RealGpu::call("cuMemcpyDtoHAsync_v2", staged, part.address, part.length, stream_) !=
            RealGpu::success)
            return false;
        reads_.emplace_back(part, staged);
        return true;
    }

    bool finish() {
        bool good = std::exchange(used_, 0) == 0 ||
                    RealGpu::call("cuStreamSynchronize", stream_) == RealGpu::success;
        for (const auto& [part, staged] : reads_)
            good = good && guarded::move(part.local, staged, part.length);
        reads_.clear();
        return good;
    }

    RealGpu gpu_;
    Staging& staging_;
    void* stream_ = nullptr;
    uint64_t used_ = 0;  ///< Of the staging memory, by copies that are under way.
    std::vector<std::pair<Part, const std::byte*>> reads_;
};

/// CUpointer_attribute.
enum PointerAttribute : int {
    memory_type = 2,
    device_ordinal = 9,
    range_start = 11,
    range_size = 12,
};

template <class Value>
std::optional<Value> attribute_of(uint64_t address, PointerAttribute attribute) {
    Value value{};
    if (RealGpu::call("cuPointerGetAttribute", &value, attribute, address) != RealGpu::success)
        return std::nullopt;
    return value;
}

}  // namespace

bool RealGpu::chosen() {
    static const bool is_chosen = environment("SOFTDPU_GPU") == "cuda";
    return is_chosen;
}

void* RealGpu::find(const char* function) {
    static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    return driver != nullptr ? dlsym(driver, function) : nullptr;
}

void RealGpu::fail(const char* function, Result result) {
    if (result == out_of_memory) throw std::bad_alloc();
    const char* name = "an error";
    if (const char* known = nullptr; call("cuGetErrorName", result, &known) == success)
        name = known;
    throw diag::Failure(
        diag::system_failure,
        fmt::format("NVIDIA's driver answers {} with {} ({})", function, name, int{result}), {},
        "see whether an earlier kernel has failed, and whether nvidia-smi shows the GPU");
}

bool RealGpu::start_driver() {
    return call("cuInit", 0U) == success;
}

std::optional<int> RealGpu::device_at(const std::string& pci_address) {
    int device = 0;
    if (call("cuDeviceGetByPCIBusId", &device, pci_address.c_str()) != success) return std::nullopt;
    return device;
}

std::optional<int> RealGpu::device_number(int ordinal) {
    int device = 0;
    if (call("cuDeviceGet", &device, ordinal) != success) return std::nullopt;
    return device;
}

std::vector<std::string> RealGpu::pci_addresses() {
    std::vector<std::string> addresses;
    int count = 0;
    call("cuDeviceGetCount", &count);
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        std::array<char, 32> text{};
        if (const auto device = device_number(ordinal);
            device && call("cuDeviceGetPCIBusId", text.data(), int{text.size() - 1}, *device) == 0)
            addresses.emplace_back(text.data());
    }
    return addresses;
}

// A driver that nobody has started knows no memory, and says so.
std::optional<int> RealGpu::holder_of(uint64_t address) {
    constexpr unsigned on_device = 2;
    if (!chosen() || attribute_of<unsigned>(address, memory_type) != on_device) return std::nullopt;
    return device_number(attribute_of<int>(address, device_ordinal).value_or(0));
}

std::shared_ptr<GpuBlock> RealGpu::block_at(uint64_t address) {
    const std::optional<int> device = holder_of(address);
    if (!device) return nullptr;
    const Range range{attribute_of<uint64_t>(address, range_start).value_or(address),
                      attribute_of<size_t>(address, range_size).value_or(1)};
    return std::make_shared<GpuBlock>(range, GpuBlock::Kind::device, nullptr,
                                      RealGpu(*device).copier());
}

RealGpu::RealGpu(int device) : device_(device) {
    require("cuDevicePrimaryCtxRetain", &context_, device);
}

RealGpu::~RealGpu() {
    call("cuDevicePrimaryCtxRelease_v2", device_);
}

std::shared_ptr<GpuCopier> RealGpu::copier() const {
    guarded::prepare();
    Stagings& all = stagings.get();
    const std::lock_guard lock(all.mutex);
    Staging& staging = all.by_device[device_];
    std::shared_ptr<GpuCopier> copier = staging.copier.lock();
    if (!copier) staging.copier = copier = std::make_shared<StreamCopier>(device_, staging);
    return copier;
}

RealGpu::Current::Current(const RealGpu& gpu)
    : pushed_(call("cuCtxPushCurrent_v2", gpu.context_) == success) {}

RealGpu::Current::~Current() {
    if (void* popped = nullptr; pushed_) call("cuCtxPopCurrent_v2", &popped);
}

}  // namespace softdpu::device
