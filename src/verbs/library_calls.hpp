// libmlx5 posts and polls without a system call, through tables of functions. We put ours in those
// tables, so that the caller does the work at once, and findings have its line. Programs also
// fetch these functions with dlsym, so a preloaded definition would miss them.
#pragma once

namespace softdpu::verbs {

class CompletionQueue;
class QueuePair;

/// For an object that the library is creating. The first also wraps the calls of its context.
void wrap_calls(CompletionQueue& queue);
void wrap_calls(QueuePair& pair);

}  // namespace softdpu::verbs
