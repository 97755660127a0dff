#pragma once

namespace softdpu {

/// Whether a thread of this process sleeps in a system call that waits for input on `fd`: epoll,
/// poll, select or read. True where the kernel will not say.
bool some_thread_waits_on(int fd);

}  // namespace softdpu
