#include <doca_mmap_advise.h>

#include "doca/common/memory/mmap_advise.hpp"
#include "doca/common/object/entry.hpp"

using namespace softdpu;
using namespace softdpu::doca;

doca_error_t doca_mmap_advise_create(doca_dev* dev, doca_mmap_advise** advise) {
    return entry(__func__, [&] { create<MmapAdvise>(advise, live<Dev>(dev)); });
}

doca_error_t doca_mmap_advise_destroy(doca_mmap_advise* advise) {
    return entry(__func__, [&] { destroy<MmapAdvise>(advise); });
}

doca_ctx* doca_mmap_advise_as_ctx(doca_mmap_advise* advise) {
    return entry_value(__func__,
                       [&]() -> doca_ctx* { return live<MmapAdvise>(advise).as_ctx.get(); });
}

doca_error_t doca_mmap_advise_cap_task_cache_invalidate_is_supported(const doca_devinfo* devinfo) {
    return entry(__func__, [&] { live<DevInfo>(devinfo); });
}

doca_error_t doca_mmap_advise_task_cache_invalidate_get_max_buf_size(const doca_devinfo* devinfo,
                                                                     uint64_t* size) {
    return entry(__func__, [&] {
        live<DevInfo>(devinfo);
        out(size) = InvalidateCache::max_bytes;
    });
}

doca_error_t doca_mmap_advise_task_invalidate_cache_set_conf(
    doca_mmap_advise* advise, doca_mmap_advise_task_invalidate_cache_completion_cb_t succeeded,
    doca_mmap_advise_task_invalidate_cache_completion_cb_t failed, uint32_t count) {
    return entry(__func__,
                 [&] { live<MmapAdvise>(advise).tasks.configure(succeeded, failed, count); });
}

doca_error_t doca_mmap_advise_task_invalidate_cache_alloc_init(
    doca_mmap_advise* advise, doca_buf* buf, doca_data user_data,
    doca_mmap_advise_task_invalidate_cache** task) {
    return entry(__func__, [&] {
        return live<MmapAdvise>(advise).tasks.allocate({optional_buf(buf)}, user_data, out(task));
    });
}

doca_task* doca_mmap_advise_task_invalidate_cache_as_doca_task(
    doca_mmap_advise_task_invalidate_cache* task) {
    return entry_value(
        __func__, [&]() -> doca_task* { return live<InvalidateCacheTask>(task).as_task.get(); });
}

void doca_mmap_advise_task_invalidate_cache_set_buf(doca_mmap_advise_task_invalidate_cache* task,
                                                    doca_buf* buf) {
    entry(__func__, [&] { live<InvalidateCacheTask>(task).arguments.buf = optional_buf(buf); });
}

doca_buf* doca_mmap_advise_task_invalidate_cache_get_buf(
    const doca_mmap_advise_task_invalidate_cache* task) {
    return entry_value(
        __func__, [&]() -> doca_buf* { return live<InvalidateCacheTask>(task).arguments.buf; });
}
