#include <algorithm>
#include <cstring>

#include "device/link/events.hpp"

namespace softdpu::device::link {
namespace {

constexpr uint32_t certain = 1U << 16;
constexpr uint32_t nanoseconds_between_cuts = 50'000;
constexpr uint32_t nanoseconds_between_rises = 55'000;
constexpr uint32_t least_rate = line_rate >> 10;
constexpr uint32_t rise = line_rate >> 8;

struct BuiltInState {
    uint32_t rate;
    uint32_t target;      ///< The rate before the last cut, to which it climbs back.
    uint32_t congestion;  ///< How likely a period is to bring a mark, out of `certain`.
    uint32_t changed_at;
    uint32_t cut_at;
};

}  // namespace

uint32_t built_in_rate(FlowContext& context, Event::Type type, uint32_t nanoseconds) {
    BuiltInState state{};
    std::memcpy(&state, context.data(), sizeof state);
    if (state.rate == 0)
        state = {line_rate, line_rate, certain, nanoseconds,
                 nanoseconds - nanoseconds_between_cuts};

    if (type == Event::Type::congestion && nanoseconds - state.cut_at >= nanoseconds_between_cuts) {
        state.target = state.rate;
        state.rate -= static_cast<uint32_t>(uint64_t{state.rate} * state.congestion / certain / 2);
        state.congestion += (certain - state.congestion) / 16;
        state.cut_at = state.changed_at = nanoseconds;
    } else if (nanoseconds - state.changed_at >= nanoseconds_between_rises) {
        state.congestion -= state.congestion / 16;
        state.target = std::min(state.target + rise, line_rate);
        state.rate = (state.rate + state.target + 1) / 2;
        state.changed_at = nanoseconds;
    }
    state.rate = std::clamp(state.rate, least_rate, line_rate);
    std::memcpy(context.data(), &state, sizeof state);
    return state.rate;
}

}  // namespace softdpu::device::link
