// What the endless programs share.
#pragma once

#include "support/test.hpp"

namespace softdpu::test::soak {

inline constexpr int rounds_in_a_session = 20;

/// A random number below `limit`.
uint32_t draw(uint32_t limit);
/// Random bytes that end in their checksum.
std::string sealed(size_t length);
void verify(std::string_view bytes);
[[noreturn]] void give_up(const std::string& why);
void end_round(const Channel& parent);
/// Every session makes and destroys all that it uses. Only a peer's absence may cut one short.
void for_ever(const std::function<void(const Card&)>& session);

}  // namespace softdpu::test::soak
