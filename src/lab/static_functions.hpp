// Static functions: emulated ones that the configuration declares. The host has them from the
// start, and they cannot be unplugged. The first to list the lab's functions makes them.
#pragma once

namespace softdpu::lab {

class EmulatedFunction;

/// How many of virtio-fs this process's configuration declares.
unsigned declared_virtio_fs_functions();

bool is_static(const EmulatedFunction& function);

}  // namespace softdpu::lab
