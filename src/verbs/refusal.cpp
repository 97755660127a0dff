#include "verbs/refusal.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "diag/switches.hpp"

namespace softdpu::verbs {
namespace {

bool is_in_library(uint64_t address) {
    static constexpr std::array libraries{"libsoftdpu_v", "libibverbs.so", "libmlx5",
                                          "librdmacm.so", "libasan.so",    "libtsan.so",
                                          "libdoca_"};
    dl_find_object found{};
    if (_dl_find_object(pointer_to(address), &found) != 0) return false;
    const std::string_view path = found.dlfo_link_map->l_name;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    return std::ranges::any_of(libraries,
                               [&](const char* start) { return name.starts_with(start); });
}

// A command comes from inside the libraries, so the program's call is some frames up.
diag::Site programs_call() {
    diag::Site site = 0;
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* result) {
            if (is_in_library(_Unwind_GetIP(frame))) return _URC_NO_REASON;
            *static_cast<diag::Site*>(result) = _Unwind_GetIP(frame);
            return _URC_END_OF_STACK;
        },
        &site);
    return site;
}

}  // namespace

void refuse_argument(const std::string& message, diag::Subject subject) {
    throw Refusal(EINVAL, diag::argument_invalid, message, subject,
                  "pass a value that the message allows; `ibv_devinfo -v` shows the limits");
}

void refuse_unsupported(const std::string& what) {
    throw Refusal(EOPNOTSUPP, diag::unsupported, "SoftDPU's verbs device does not have " + what);
}

void check_range(uint64_t value, uint64_t least, uint64_t most, const char* name,
                 diag::Subject subject) {
    if (value >= least && value <= most) return;
    refuse_argument(least == most ? fmt::format("{} is {}, but must be {}", name, value, most)
                                  : fmt::format("{} is {}, but must be from {} to {}", name, value,
                                                least, most),
                    subject);
}

long run_command(const char* function, const std::function<long()>& command) {
    diag::current_call = {function, diag::checking() ? programs_call() : 0};
    try {
        return command();
    } catch (const QuietRefusal& refusal) {
        return -refusal.error;
    } catch (const Refusal& refusal) {
        // Programs try what they might not get, and fall back.
        const bool probes = refusal.error() == EOPNOTSUPP || refusal.error() == ENOMEM ||
                            refusal.error() == EADDRINUSE;
        diag::report({.rule = refusal.rule(),
                      .message = fmt::format("{}: {}", diag::current_call.function, refusal.what()),
                      .subject = refusal.subject(),
                      .severity = probes ? std::optional(diag::Severity::note) : std::nullopt,
                      .fix = refusal.fix()});
        return -refusal.error();
    }
}

}  // namespace softdpu::verbs
