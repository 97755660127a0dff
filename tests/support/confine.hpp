#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstddef>
#include <vector>

#include "base/os.hpp"

namespace softdpu::test {

/// For this thread, and for the threads and programs that it starts.
inline void fail_system_calls(std::initializer_list<uint32_t> numbers, uint32_t error) {
    std::vector<sock_filter> filter{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
    for (const uint32_t number : numbers) {
        filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1));
        filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error));
    }
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
    const sock_fprog program{static_cast<uint16_t>(filter.size()), filter.data()};
    checked(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up new privileges");
    checked(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), "install a filter");
}

/// As containers do.
inline void forbid_copies_between_processes() {
    fail_system_calls({SYS_process_vm_readv, SYS_process_vm_writev}, EPERM);
}

}  // namespace softdpu::test
