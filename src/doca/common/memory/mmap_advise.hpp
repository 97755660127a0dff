#pragma once

#include <doca_mmap_advise.h>

#include "doca/common/task/local_context.hpp"
#include "doca/common/task/request_builder.hpp"

namespace softdpu::doca {

/// The processor's caches are coherent with our card, so a valid task has nothing to move.
class InvalidateCache : public Task {
public:
    using Task::Task;
    static constexpr uint64_t max_bytes = 2 * MiB;

    struct Arguments {
        doca_buf* buf = nullptr;
    } arguments;

private:
    doca_error_t post(const Submission& submission) override;
};
using InvalidateCacheTask = TaskOf<InvalidateCache, doca_mmap_advise_task_invalidate_cache>;

class MmapAdvise final : public LocalContext {
public:
    using CType = doca_mmap_advise;
    explicit MmapAdvise(const Dev& dev) : device(dev.function()) {
        late_configuration_error = DOCA_ERROR_NOT_PERMITTED;
    }
    diag::Subject subject() const override { return handle.subject(); }

    const lab::Function& device;
    TaskPool<InvalidateCacheTask> tasks{*this};
    Handle<CType> handle{this};
};

inline doca_error_t InvalidateCache::post(const Submission& submission) {
    auto& advise = static_cast<MmapAdvise&>(context());
    RequestBuilder builder(*this, submission, advise.device, device::Op::none);
    builder.request.length = builder.add_sources(arguments.buf, {lab::limits().buf_list_length});
    builder.limit_length(max_bytes);
    builder.request.length = 0;
    return builder.post_to(advise.work_queue());
}

}  // namespace softdpu::doca
