#include "device/observe/gpu_guard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "base/guarded.hpp"
#include "base/signals.hpp"
#include "device/observe/fault_reports.hpp"
#include "diag/rules/gpu.hpp"
#include "diag/switches.hpp"

namespace softdpu::device {
namespace {

constinit SignalChain gpu_page_faults;

class GuardedPages final : public GpuCopier {
public:
    bool copy(bool to_gpu, std::span<const Part> parts) override {
        const ProtectionKey::Rights rights(gpu_guard());
        return std::ranges::all_of(parts, [&](const Part& part) {
            std::byte* memory = pointer_to(part.address);
            return guarded::move(to_gpu ? memory : part.local, to_gpu ? part.local : memory,
                                 part.length);
        });
    }

    bool update(uint64_t address, const std::function<uint64_t(uint64_t)>& change,
                uint64_t& old) override {
        const ProtectionKey::Rights rights(gpu_guard());
        if (!guarded::accessible({address, sizeof old}, true)) return false;
        const std::atomic_ref word(*pointer_to<uint64_t>(address));
        for (old = word; !word.compare_exchange_weak(old, change(old));) continue;
        return true;
    }
};

diag::Finding host_touched_gpu(uint64_t address) {
    return {diag::gpu_pointer_on_host,
            fmt::format("host code touches {:#x}, which is in the GPU's own memory", address)};
}

// The page is opened, so that the program goes on as it would without the check.
void on_gpu_page_fault(int signal, siginfo_t* info, void* context) {
    if (!gpu_guard().caused(*info)) return gpu_page_faults.pass_on(signal, info, context);
    if (guarded::recover(*info, context)) return;
    record_fault(host_touched_gpu, address_of(info->si_addr));
    gpu_guard().open({address_of(info->si_addr), 1});
}

}  // namespace

const ProtectionKey& gpu_guard() {
    static const ProtectionKey key(diag::on(diag::strict_checks));
    return key;
}

std::shared_ptr<GpuCopier> close_gpu_pages(Range pages) {
    if (!gpu_guard().active()) return nullptr;
    watch_faults();
    static std::once_flag once;
    std::call_once(once, [] {
        guarded::prepare();  // First, so that ours is in front.
        gpu_page_faults.install(SIGSEGV, on_gpu_page_fault);
    });
    gpu_guard().close(pages);
    return std::make_shared<GuardedPages>();
}

}  // namespace softdpu::device
