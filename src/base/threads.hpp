// Threads of our own, which must be no trouble to the program's.
#pragma once

#include <cstddef>
#include <functional>

namespace softdpu {

/// Starts a detached thread that takes none of the program's signals, only its own faults. Its
/// name must begin with "softdpu-": such threads do not keep the process alive once the main
/// thread has left by pthread_exit and the program's others have ended. A program's
/// ThreadSanitizer does not watch it.
void start_thread(const char* name, std::function<void()> body);

/// Runs `body` on this thread with at least `room` bytes of stack, however small the caller's is.
void with_stack_room(size_t room, const std::function<void()>& body);

}  // namespace softdpu
