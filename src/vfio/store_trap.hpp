// A BAR is mapped read-only, so each store to it faults, and the handler carries it out. The page
// is never opened for writing, so no thread's store can slip past.
#pragma once

#include <csignal>

#include "vfio/driver.hpp"

namespace softdpu::vfio {

/// The trap keeps `driver` open, as a mapping does. False if there are too many.
bool trap_stores(Range mapped, std::shared_ptr<Driver> driver, uint8_t bar, uint64_t offset);
void stop_trapping(Range unmapped);

/// For SIGSEGV and SIGTRAP. False if the signal is not ours.
bool handle_store_signal(int signal, const siginfo_t& info, ucontext_t& context);

/// Installs the handlers, in front of the program's own.
void take_signals();

}  // namespace softdpu::vfio
