#include "verbs/context.hpp"

#include <fcntl.h>
#include <rdma/mlx5-abi.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <unistd.h>

#include "base/guarded.hpp"
#include "diag/stats.hpp"
#include "verbs/commands/commands.hpp"
#include "verbs/memory.hpp"
#include "verbs/queue_pair.hpp"

namespace softdpu::verbs {

long Context::open(const lab::Function& function) {
    guarded::prepare();
    diag::stats::begin();
    const uint64_t clock_page = (uint64_t{MLX5_IB_MMAP_CLOCK_INFO} << 8) * page_size();
    const Fd file = make_memory_file("softdpu-verbs", clock_page + page_size());
    // A completion's time is in nanoseconds since 1970, so converting it changes nothing.
    const mlx5_ib_clock_info clock{.mult = 1, .mask = UINT64_MAX, .overflow_period = UINT64_MAX};
    checked(pwrite(file.get(), &clock, sizeof clock, static_cast<off_t>(clock_page)),
            "write the card's clock");

    auto context = std::make_shared<Context>(function);
    context->doorbells_ = Mapping::shared(file.get(), 0, doorbell_pages * page_size());
    context->descriptor_ = fcntl(file.get(), F_DUPFD_CLOEXEC, 0);
    return preload::adopt(context->descriptor_, context);
}

Context::Context(const lab::Function& function)
    : function(function), events_(std::make_shared<QueueEvents>(QueueEvents::Kind::asynchronous)) {}

// Users go before what they use.
Context::~Context() {
    for (const ObjectKind* kind :
         {&QueuePair::kind, &SharedReceiveQueue::kind, &CompletionQueue::kind, &MemoryWindow::kind,
          &MemoryRegion::kind, &AddressHandle::kind})
        std::erase_if(objects_, [&](const auto& entry) { return entry.second->is(*kind); });
    objects_.clear();
}

long Context::ioctl(unsigned long request, void* argument) {
    return request == RDMA_VERBS_IOCTL ? serve_method(*this, address_of(argument)) : -ENOTTY;
}

Object& Context::live(uint32_t handle, const ObjectKind& kind, int error) {
    Object* object = Object::find(handle);
    if (object != nullptr && object->is(kind) && &object->context == this) return *object;
    throw Refusal(object != nullptr && &object->context == this ? EINVAL : error,
                  diag::handle_invalid,
                  object != nullptr && object->is(kind)
                      ? fmt::format("the {} belongs to another ibv_context", kind.name)
                      : fmt::format("the {} has been destroyed or overwritten", kind.name));
}

void Context::destroy(Object& object) {
    object.require_unused();
    erase(object);
}

}  // namespace softdpu::verbs
