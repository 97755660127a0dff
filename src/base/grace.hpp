// Lets one thread destroy an object that others may be about to use, at no cost in locks.
#pragma once

namespace softdpu::grace {

/// A thread inside a section may use any object that it finds there. Sections do not nest.
void enter();
void leave();
bool inside();

/// Returns once every section that was open at the call has closed. Unpublish an object, call
/// this, and then free it.
void wait();

}  // namespace softdpu::grace
