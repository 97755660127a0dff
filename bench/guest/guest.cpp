// A guest with the example functions, beside one with none and one with QEMU's own virtiofsd.
#include <filesystem>

#include "row.hpp"
#include "support/api.hpp"
#include "support/child.hpp"

namespace softdpu::bench {
namespace {

constexpr int guest_file_mib = 256;

std::string run_guest(Command options, const std::string& script) {
    options.insert(options.begin(), {SOFTDPU_SDK "/bin/softdpu", "guest"});
    options.insert(options.end(), {"--", "sh", "-c", script});
    const Captured result = capture(options);
    if (result.status != 0) throw std::runtime_error(result.output);
    return result.output;
}

double seconds_to_boot() {
    const Time start = Clock::now();
    run_guest({}, "true");
    return std::chrono::duration<double>(Clock::now() - start).count();
}

double seconds_to_boot_with_both_examples() {
    capture({"truncate", "-s", "64M", "disk"});
    test::Program drive({SOFTDPU_SDK "/bin/softdpu-nvme", "disk"}, {"SOFTDPU_SIDE=dpu"});
    test::Program server({SOFTDPU_SDK "/bin/softdpu-virtiofs", "."}, {"SOFTDPU_SIDE=dpu"});
    drive.await_line("plugged in");
    server.await_line("plugged in");
    return seconds_to_boot();
}

double mib_per_second_in_guest(const Command& options) {
    capture(
        {"dd", "if=/dev/urandom", "of=large", "bs=1M", "count=" + std::to_string(guest_file_mib)});
    const std::string output = run_guest(
        options,
        "mount -t virtiofs softdpu /mnt && time -f 'took %e' dd if=/mnt/large of=/dev/null bs=1M");
    return guest_file_mib / figure_in(output, "took ([0-9.]+)");
}

double read_from_example() {
    test::Program server({SOFTDPU_SDK "/bin/softdpu-virtiofs", "."}, {"SOFTDPU_SIDE=dpu"});
    server.await_line("plugged in");
    return mib_per_second_in_guest({});
}

// Unless we are root, it needs a user namespace to confine itself in.
double read_from_virtiofsd() {
    const test::Program server(
        {"unshare", "--map-root-user", "/usr/lib/qemu/virtiofsd", "--socket-path=socket", "-o",
         "sandbox=chroot,source=" + std::filesystem::current_path().string()});
    test::eventually([] { return std::filesystem::exists("socket"); });
    Command options{"--module", "virtiofs"};
    for (const char* word :
         {"-object", "memory-backend-memfd,id=ram,size=512M,share=on", "-machine",
          "memory-backend=ram", "-chardev", "socket,id=fs,path=socket", "-device",
          "vhost-user-fs-pci,chardev=fs,tag=softdpu"})
        options.push_back(std::string("--qemu-argument=") + word);
    return mib_per_second_in_guest(options);
}

const Rows guest_rows([] {
    return std::vector<Row>{
        {"s",
         {"Guest boot with NVMe and virtio-fs", seconds_to_boot_with_both_examples},
         {"with no device", seconds_to_boot},
         {.at_most = 1.5}},
        {"MiB/s",
         {"Guest reads a file over virtio-fs", read_from_example},
         {"virtiofsd", read_from_virtiofsd},
         {.at_least = 0.5}}};
});

}  // namespace
}  // namespace softdpu::bench
