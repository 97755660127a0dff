// The card's form of a steering mask or value, and the tests of our pipes that it stands for.
#pragma once

#include "device/transport/steering_bridge.hpp"
#include "net/pipeline/pipe.hpp"

namespace softdpu::doca::flexio {

/// Parts of 64 big-endian bytes: the outer headers, miscellany, the inner headers, and more.
using MatchBytes = std::array<uint8_t, 512>;

MatchBytes match_bytes(device::SteeringBridge::Match given);

/// Clears the parts that `criteria` has no bit for, and refuses what our pipes cannot match.
MatchBytes checked_mask(MatchBytes mask, uint8_t criteria);

/// A frame matches if it passes all the tests of any one list.
std::vector<std::vector<net::Test>> tests_for(const MatchBytes& mask, const MatchBytes& value);

}  // namespace softdpu::doca::flexio
