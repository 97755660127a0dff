#pragma once

#include <sys/mman.h>

#include <string>

#include "base/os.hpp"

/// For as long as the result lives, `variable` names a file that holds `text`.
inline softdpu::Fd name_as_file(const char* variable, std::string_view text) {
    softdpu::Fd file(memfd_create("input", 0));
    softdpu::write_all(file.get(), text);
    setenv(variable, ("/proc/self/fd/" + std::to_string(file.get())).c_str(), 1);
    return file;
}
