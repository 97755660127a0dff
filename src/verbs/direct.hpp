// How our own libraries use the device: by calls, where a program's go through libmlx5.
#pragma once

#include "verbs/context.hpp"
#include "verbs/queue_pair.hpp"

namespace softdpu::verbs {

/// False if this library was loaded after the C library, so that libibverbs cannot see it.
bool stands_in_for_kernel();

// Null unless the library's object is live, and of one of our devices.
std::shared_ptr<Context> find_context(const ibv_context* context);
ProtectionDomain* find_domain(const ibv_pd* pd);

/// Runs `work` as commands run, one at a time.
void as_command(const std::function<void()>& work);

// The context lasts as long as what these make. A queue pair must go before its completion queues.
std::shared_ptr<CompletionQueue> make_queue(const std::shared_ptr<Context>& context,
                                            const CompletionQueue::Options& options);
std::shared_ptr<QueuePair> make_queue(const std::shared_ptr<Context>& context,
                                      const QueuePair::Options& options);

}  // namespace softdpu::verbs
