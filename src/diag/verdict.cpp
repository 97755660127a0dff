#include "diag/verdict.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "base/os.hpp"

namespace softdpu::diag {
namespace {

constinit std::atomic<int> counting_findings{0};
/// A child of fork or vfork sees its parent's count, which is not its own.
constinit std::atomic<pid_t> judged_process{0};

}  // namespace

void count_against_verdict(int change) {
    const pid_t process = getpid();
    if (judged_process.exchange(process) != process) counting_findings = 0;
    const bool fails = (counting_findings += change) > 0;
    const std::string path = environment(verdict_variable);
    if (path.empty()) return;
    const std::string file = verdict_file(path, process);
    if (fails) {
        mknod(file.c_str(), S_IFREG | 0600, 0);  // It needs no descriptor.
    } else {
        unlink(file.c_str());
    }
}

int judged_exit_status(int status) {
    const bool fails = counting_findings > 0 && judged_process == getpid();
    return fails && status % 256 == 0 ? strict_exit_status : status;
}

}  // namespace softdpu::diag
