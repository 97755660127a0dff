#include "diag/json_lines.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <ctime>

#include "base/os.hpp"
#include "base/text.hpp"
#include "diag/json.hpp"
#include "diag/options.hpp"

namespace softdpu::diag {
namespace {

std::string time_in_utc() {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    tm parts{};
    std::array<char, 32> text{};
    strftime(text.data(), text.size(), "%FT%T", gmtime_r(&now.tv_sec, &parts));
    return fmt::format("{}.{:06}Z", text.data(), now.tv_nsec / 1000);
}

}  // namespace

// One write to a file opened for appending, so that lines of several processes never mix.
void append_json_line(const std::string& path, std::string_view fields) {
    const std::string line = fmt::format(R"({{{},"pid":{},"side":"{}","program":{},"time":"{}"}})"
                                         "\n",
                                         fields, getpid(), own_side(),
                                         json_quoted(program_invocation_short_name), time_in_utc());
    const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (file && write_all(file.get(), line)) return;
    write_to_stderr(
        fmt::format("softdpu: cannot write {}: {}\n", printable(path), std::strerror(errno)));
}

}  // namespace softdpu::diag
