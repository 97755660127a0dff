// Matches that do not say what their author meant.
#pragma once

#include "doca/flow/fields.hpp"

namespace softdpu::doca {

class FlowPipe;

/// For a pipe's match or a control entry's. `mask` may be null.
void check_match(const FlowPipe& pipe, const neutral::Match& match, const neutral::Match* mask);

/// For an entry of a basic pipe.
void check_entry_match(const FlowPipe& pipe, const neutral::Match& match);

/// Reports a field of a custom header that no frame can have yet.
void check_sampled(const FlowPipe& pipe, const net::Field& field);

bool matches_geneve_options(const neutral::Match& match);

}  // namespace softdpu::doca
