// softdpu urom-service. The same program is also each worker, and the probe of each plugin.
#include <fcntl.h>
#include <unistd.h>

#include "base/text.hpp"
#include "urom_service/plugin.hpp"
#include "urom_service/service.hpp"
#include "urom_service/worker.hpp"

namespace softdpu::urom {
namespace {

constexpr const char* usage = R"(Usage: softdpu urom-service [--lab NAME] [--node N] [--config FILE]

Runs a node's UROM service until SIGINT or SIGTERM, with the plugins in UROM_PLUGIN_PATH.
Workers get this command's environment and print here. Without it, a service starts on demand.
)";

/// Other programs may come to use the service, so it keeps nothing of the one that started it: not
/// its terminal, its files or its place in the process tree.
int serve_on_demand() {
    if (checked(fork(), "start the service") != 0) return 0;
    setsid();
    closefrom(3);
    Fd first_host(checked(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "keep a socket"));
    {
        const Fd nowhere(checked(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null"));
        for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
            dup2(nowhere.get(), stream);
    }
    return run_service(std::move(first_host));
}

int run_role(const std::vector<std::string>& words) {
    if (words.empty()) return run_service({});
    if (words[0] == "--on-demand") return serve_on_demand();
    if (words[0] == "--probe" && words.size() == 2) _exit(probe_plugin(words[1]));
    if (words[0] == "--worker" && words.size() >= 2)
        return run_worker(std::stoull(words[1]), std::span(words).subspan(2));
    const bool asked = words[0] == "--help" || words[0] == "-h";
    fmt::print(asked ? stdout : stderr, "{}", usage);
    return asked ? 0 : 2;
}

}  // namespace
}  // namespace softdpu::urom

int main(int argc, char** argv) try {
    return softdpu::urom::run_role({argv + 1, argv + argc});
} catch (const std::exception& error) {
    fmt::print(stderr, "softdpu: {}\n", softdpu::printable(error.what()));
    return 1;
}
