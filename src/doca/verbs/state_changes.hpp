// A queue pair's attributes, between DOCA's form and the device's.
#pragma once

#include "doca/verbs/attributes.hpp"
#include "verbs/queue_pair.hpp"

namespace softdpu::doca {

/// Refuses a mask that does not suit the step, in DOCA's words.
verbs::Attributes translate_change(verbs::QueuePair& pair, const QpChange& change, uint32_t mask);
QpChange translate_state(const verbs::Attributes& now);

}  // namespace softdpu::doca
