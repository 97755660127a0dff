#include "net/wire/recorder.hpp"

#include "diag/finding.hpp"

namespace softdpu::net {

// After each burst, so that the file is whole however the program ends.
void Recorder::end_burst() {
    try {
        if (file_) file_->flush();
    } catch (const diag::Failure& failure) {
        diag::report({diag::system_failure, failure.what(), 0});
        file_.reset();
    }
}

}  // namespace softdpu::net
