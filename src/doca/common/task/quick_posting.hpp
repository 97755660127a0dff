// Submits that are flushed and use single, ordinary buffers, which is nearly all of them. Each of
// these either does the whole job or returns false having done nothing; a RequestBuilder then does
// it, and says what is wrong if anything is.
#pragma once

#include "doca/common/task/request_builder.hpp"

namespace softdpu::doca {

class QuickPosting {
public:
    static bool copy(const Task& task, const lab::Function& device, device::QueuePair& queue,
                     const doca_buf* from, const doca_buf* to, uint64_t most);
    /// `message` lacks only its source.
    static bool send(const Task& task, const lab::Function& device, device::QueuePair& queue,
                     const doca_buf* from, device::Shortcut::Message& message, uint64_t most);
    static bool receive(const Task& task, const lab::Function& device, device::ReceiveQueue& queue,
                        const doca_buf* into);
};

}  // namespace softdpu::doca
