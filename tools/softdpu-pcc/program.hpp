// Talking to the program that is active on this node's card.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace softdpu::cli {

struct SlotChoice {
    std::optional<uint32_t> port;
    std::optional<uint32_t> slot;
};

enum class Listing { everything, counters, json };

void list_algorithms(const SlotChoice& choice, Listing listing);
/// `name` is a parameter's number, or its description up to the first comma.
void set_parameter(const SlotChoice& choice, const std::string& name, const std::string& value);

}  // namespace softdpu::cli
