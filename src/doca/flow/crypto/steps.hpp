// Turns the crypto members of a pipe's actions, and an entry's, into steps.
#pragma once

#include "doca/flow/neutral.hpp"

namespace softdpu::doca {

class FlowPort;

inline constexpr std::string_view missing_crypto = "ESP over LAN";

/// Refuses a pipe's crypto actions if no entry could make sense of them.
void check_crypto(const neutral::Crypto& of_pipe);

/// Decryption and then the removal of headers, which come before an entry's other actions.
/// `of_entry` may be null, here and below.
void append_opening(std::vector<net::Action>& steps, const neutral::Crypto& of_pipe,
                    const neutral::Crypto* of_entry, const FlowPort& port);

/// New headers and then encryption, which come after them.
void append_sealing(std::vector<net::Action>& steps, const neutral::Crypto& of_pipe,
                    const neutral::Crypto* of_entry, const FlowPort& port);

}  // namespace softdpu::doca
