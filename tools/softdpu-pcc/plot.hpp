#pragma once

#include "softdpu-pcc/course.hpp"

namespace softdpu::cli {

/// An SVG picture: the flows' rates above, and the queues' depths below.
std::string plot(const Course& course);

}  // namespace softdpu::cli
