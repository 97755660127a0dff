#pragma once

#include <string>

namespace softdpu::vfio {

/// A path that the program gave. One under an emulated function's sysfs directory leads to our
/// copy of that directory, and any other is left as it is.
class SysfsPath {
public:
    explicit SysfsPath(const char* path);
    operator const char*() const { return copy_.empty() ? path_ : copy_.c_str(); }

private:
    const char* path_;
    std::string copy_;
};

}  // namespace softdpu::vfio
