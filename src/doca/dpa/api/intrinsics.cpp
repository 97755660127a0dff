#include <dpaintrin.h>

#include <algorithm>
#include <cmath>

#include "doca/dpa/device_call.hpp"

using namespace softdpu;
using namespace softdpu::doca;

namespace {

uint64_t nanoseconds_of(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(now.tv_nsec);
}

}  // namespace

void softdpu_dpa_fence(int spaces, int accesses) {
    Activation* activation = begin_device_call("a fence");
    if (activation == nullptr) return;
    activation->fence();
    activation->order_accesses(spaces, accesses);
}

// The same in every process, as DOCA_CLOCK_NIC_DPA_TIMER is.
uint64_t softdpu_dpa_nanoseconds() {
    const Activation* activation = begin_device_call("reading the time");
    // Each reading takes a nanosecond, so that a loop which waits for the time ends.
    if (activation != nullptr && activation->identity.virtual_clock != nullptr)
        return (*activation->identity.virtual_clock)++;
    return nanoseconds_of(CLOCK_MONOTONIC);
}

uint64_t softdpu_dpa_thread_nanoseconds() {
    begin_device_call("reading the time");
    return nanoseconds_of(CLOCK_THREAD_CPUTIME_ID);
}

uint32_t softdpu_dpa_reciprocal(uint32_t value) {
    return value <= 1 ? UINT32_MAX : static_cast<uint32_t>((uint64_t{1} << 32) / value);
}

int32_t softdpu_dpa_logarithm(uint32_t value) {
    return value == 0 ? INT32_MIN
                      : static_cast<int32_t>(std::lround((std::log2(value) - 16) * 0x1p16));
}

uint32_t softdpu_dpa_power_of_two(int32_t value) {
    return static_cast<uint32_t>(
        std::min<double>(std::round(std::exp2(value / 0x1p16 + 16)), UINT32_MAX));
}
