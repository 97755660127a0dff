// The socket at which a card's active program answers `softdpu pcc`. A question is one message,
// "tables" or "set PORT SLOT ID VALUE". Its answer is all the messages up to the closing: JSON for
// the first, and for the second either `accepted` and a remark, or the reason for a refusal.
#pragma once

#include <fcntl.h>
#include <fmt/format.h>

#include "lab/directory.hpp"

namespace softdpu::doca::pcc {

inline constexpr std::string_view accepted = "accepted; ";

/// Has a path that fits a socket address, however deep the lab's directory is.
class ControlPath {
public:
    ControlPath(const lab::Directory& lab, unsigned node)
        : folder_(checked(open(lab.path().c_str(), O_PATH | O_CLOEXEC), "open " + lab.path())),
          text_(fmt::format("/proc/thread-self/fd/{}/pcc-{}.control", folder_.get(), node)) {}

    const std::string& text() const { return text_; }

private:
    Fd folder_;
    std::string text_;
};

}  // namespace softdpu::doca::pcc
