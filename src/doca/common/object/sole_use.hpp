// Notices two threads in an object that only one may use at a time. It takes no lock, so it can
// miss an overlap, but never sees one that did not happen.
#pragma once

#include "base/relaxed.hpp"
#include "diag/finding.hpp"
#include "diag/switches.hpp"

namespace softdpu::doca {

class SoleUse {
public:
    /// The thread that is inside, if any.
    using Mark = Relaxed<const void*>;

    /// `what` names the kind of object.
    SoleUse(Mark& mark, const char* what) : mark_(mark) {
        if (!diag::checking()) return;
        outer_ = mark;
        if (outer_ != nullptr && outer_ != &diag::current_call) [[unlikely]] {
            report_race(what);
            outer_ = nullptr;
            raced_ = true;
        }
        mark = &diag::current_call;
    }
    SoleUse(const SoleUse&) = delete;
    SoleUse& operator=(const SoleUse&) = delete;
    ~SoleUse() { mark_ = outer_; }

    bool raced() const { return raced_; }

private:
    static void report_race(const char* what);

    Mark& mark_;
    const void* outer_ = nullptr;
    bool raced_ = false;
};

}  // namespace softdpu::doca
