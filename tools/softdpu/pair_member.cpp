#include "softdpu/pair_member.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "diag/verdict.hpp"

namespace softdpu::cli {

LabelledStream::LabelledStream(const char* side, int destination)
    : label_(fmt::format("{:<4} | ", side)), destination_(destination) {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "create a pipe");
    reader = Fd(ends[0]);
    writer = Fd(ends[1]);
    fcntl(reader.get(), F_SETFL, O_NONBLOCK);
}

bool LabelledStream::pass_on(const std::string& wanted, bool last) {
    std::array<char, 65536> chunk{};
    const ssize_t count = reader ? read(reader.get(), chunk.data(), chunk.size()) : -1;
    if (count == 0) reader.reset();
    if (count > 0) pending_.append(chunk.data(), static_cast<size_t>(count));
    const bool seen = !wanted.empty() && pending_.find(wanted) != std::string::npos;
    if (last && !pending_.empty() && pending_.back() != '\n') pending_ += '\n';
    std::string lines;
    size_t begin = 0;
    for (size_t end = 0; (end = pending_.find('\n', begin)) != std::string::npos; begin = end + 1)
        lines += label_ + pending_.substr(begin, end + 1 - begin);
    pending_.erase(0, begin);
    write_all(destination_, lines);
    return seen;
}

void Member::start(const PairProgram& program, const std::filesystem::path& verdicts) {
    verdicts_ = verdicts / side;
    const ScopedEnvironment own(program.variables);
    export_all({{diag::verdict_variable, verdicts_}});
    const Fd nothing(checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null"));
    pid_ = debugged ? start_gdb(program.command)
                    : spawn(program.command, {.input = nothing.get(),
                                              .output = streams[0].writer.get(),
                                              .errors = streams[1].writer.get(),
                                              .own_group = true});
    for (LabelledStream& stream : streams) stream.writer.reset();
}

// gdb gets our terminal. The program gets its usual streams and preloads from the wrapper.
pid_t Member::start_gdb(const Command& command) const {
    for (const LabelledStream& stream : streams) fcntl(stream.writer.get(), F_SETFD, 0);
    const std::string wrapper =
        fmt::format(R"(set exec-wrapper sh -c 'LD_PRELOAD=$SOFTDPU_PRELOAD exec "$@" )"
                    R"(</dev/null >/dev/fd/{} 2>/dev/fd/{}' sh)",
                    streams[0].writer.get(), streams[1].writer.get());
    Command gdb{"gdb",   "-quiet", "-return-child-result",      "-ex",
                wrapper, "-ex",    "set breakpoint pending on", "--args"};
    gdb.insert(gdb.end(), command.begin(), command.end());
    return spawn(gdb,
                 {.variables = {"SOFTDPU_PRELOAD=" + environment("LD_PRELOAD"), "LD_PRELOAD="}});
}

void Member::signal(int number) const {
    if (started()) kill(debugged ? pid_ : -pid_, number);
}

bool Member::has_just_ended() {
    siginfo_t info{};
    if (!running() ||
        waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        info.si_pid == 0)
        return false;
    status = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
    return true;
}

bool Member::left_failing() const {
    return std::filesystem::exists(diag::verdict_file(verdicts_, pid_));
}

bool Member::any_left_failing() const {
    return std::ranges::any_of(
        list_directory(verdicts_.parent_path()),
        [&](const std::string& name) { return name.starts_with(verdicts_.filename().string()); });
}

}  // namespace softdpu::cli
