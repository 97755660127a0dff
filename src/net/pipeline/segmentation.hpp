#pragma once

#include "net/pipeline/frame.hpp"

namespace softdpu::net {

/// Makes `frame` the segment of a large send that carries up to `mss` bytes of `payload` from
/// `offset`. Real IP and TCP headers are fixed up; any others are repeated as they are.
void make_segment(Frame& frame, Bytes headers, Bytes payload, size_t offset, size_t mss);

}  // namespace softdpu::net
