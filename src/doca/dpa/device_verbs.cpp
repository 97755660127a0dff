#include "doca/dpa/device_verbs.hpp"

#include "diag/rules/verbs.hpp"

namespace softdpu::doca {

KernelRing::KernelRing(diag::Subject subject, const char* commit_call)
    : uncommitted_(
          [this]() -> std::optional<uint64_t> {
              const uint64_t posted = posted_;
              return committed_ >= posted ? std::nullopt : std::optional(posted);
          },
          [this, subject, commit_call]() -> diag::Finding {
              return {.rule = diag::verbs_doorbell_not_rung,
                      .message = fmt::format("a kernel posted here a second ago, and has not "
                                             "called {} since",
                                             commit_call),
                      .site = last_post_,
                      .subject = subject,
                      .fix = "commit after the last post of each batch"};
          }) {}

uint16_t KernelRing::post(const doca_dpa_dev_verbs_send_wr& request, Pieces pieces) {
    const std::lock_guard lock(lock_);
    const uint16_t counter = write(request, pieces);
    last_post_ = diag::current_call.site;
    ++posted_;
    uncommitted_.wake();
    return counter;
}

void KernelRing::commit() {
    const std::lock_guard lock(lock_);
    committed_ = uint64_t{posted_};
    uncommitted_.wait_ended();
    start(diag::current_call.site);
}

}  // namespace softdpu::doca
