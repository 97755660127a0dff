#include "verbs/direct.hpp"

namespace softdpu::verbs {
namespace {

template <class Queue>
std::shared_ptr<Queue> make_held(std::shared_ptr<Context> context,
                                 const typename Queue::Options& options) {
    Queue* made = nullptr;
    as_command([&] { made = &context->make<Queue>(options); });
    made->hold(*made);  // So that no command can destroy it.
    return {made, [context](Queue* queue) mutable {
                preload::locked([&] {
                    std::exchange(context, nullptr)->erase(*queue);
                    return 0;
                });
            }};
}

}  // namespace

std::shared_ptr<Context> find_context(const ibv_context* context) {
    guarded::prepare();
    int descriptor = -1;
    if (!guarded::move(&descriptor, pointer_to(address_of(context) + offsetof(ibv_context, cmd_fd)),
                       sizeof descriptor))
        return nullptr;
    return std::dynamic_pointer_cast<Context>(preload::find_file(descriptor));
}

ProtectionDomain* find_domain(const ibv_pd* pd) {
    guarded::prepare();
    ibv_pd copy{};
    if (!guarded::move(&copy, pd, sizeof copy)) return nullptr;
    Object* object = Object::find(copy.handle);
    return object != nullptr && object->is(ProtectionDomain::kind) &&
                   &object->context == find_context(copy.context).get()
               ? static_cast<ProtectionDomain*>(object)
               : nullptr;
}

void as_command(const std::function<void()>& work) {
    std::exception_ptr failure;
    preload::locked([&] {
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
        return 0;
    });
    if (failure) std::rethrow_exception(failure);
}

std::shared_ptr<CompletionQueue> make_queue(const std::shared_ptr<Context>& context,
                                            const CompletionQueue::Options& options) {
    return make_held<CompletionQueue>(context, options);
}

std::shared_ptr<QueuePair> make_queue(const std::shared_ptr<Context>& context,
                                      const QueuePair::Options& options) {
    return make_held<QueuePair>(context, options);
}

}  // namespace softdpu::verbs
