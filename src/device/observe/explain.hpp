#pragma once

#include <string_view>

#include "device/transport/requester.hpp"

namespace softdpu::device {

/// The finding for a failed operation, which `what` names ("write"). `queue` is what it was
/// posted to, and `peer` the far end of that queue if there is one.
diag::Finding explain(const Fault& fault, std::string_view what, diag::Site origin,
                      diag::Subject queue = {}, const fabric::Peer* peer = nullptr);

/// Throws the finding for a blocking access to `segment` that did not succeed.
void require_access(Status status, std::string_view what, const Segment& segment, bool destination);

}  // namespace softdpu::device
