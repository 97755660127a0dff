// Turns a crash in device code into the end of that kernel, and not of the program.
#pragma once

#include "doca/dpa/activation.hpp"

namespace softdpu::doca {

/// Installs the handlers. Signals that are not a kernel's go on to the program's own.
void catch_device_faults();
/// Gives the thread a signal stack, so that overrunning its own can be caught.
void prepare_thread_for_faults();
/// Ends the thread's activation, if it is forced to end and is in device code at this moment.
void interrupt_kernel(pthread_t thread);
void record_frames(Activation::Crash& crash);

}  // namespace softdpu::doca
