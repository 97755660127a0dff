#pragma once

#include "device/transport/raw_queue_pair.hpp"

namespace softdpu::verbs {

std::unique_ptr<device::RawQueuePair> make_raw_queue_pair(const device::RawQueuePair::Shape& shape);

}  // namespace softdpu::verbs
