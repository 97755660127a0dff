#include "verbs/refusal.hpp"

#include "diag/switches.hpp"
#include "verbs/call_site.hpp"

namespace softdpu::verbs {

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
