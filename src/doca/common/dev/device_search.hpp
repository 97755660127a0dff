#pragma once

#include "lab/topology.hpp"

namespace softdpu::doca {

/// Follows a program's walk through the device list. Programs that find nothing say only "no
/// matching device", so this says which side has what they want.
class DeviceSearch {
public:
    void begin();
    void compared(const lab::Function& function, lab::PciAddress wanted);
    void named(const lab::Function& function) { named_ |= 1U << function.index; }
    void opened() { settled_ = true; }
    void end();

private:
    bool side_checked_ = false;
    bool settled_ = false;
    uint32_t named_ = 0;
};

/// Reports a representor address that the program looks for and the lab does not have.
void explain_missing_representor(lab::PciAddress wanted);

}  // namespace softdpu::doca
