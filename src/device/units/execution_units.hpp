// The DPA's execution units: a pool of threads. Kernels spin waiting for each other, so a job
// never queues behind a running one; the pool grows instead.
#pragma once

#include <cstdint>
#include <memory>

namespace softdpu::device {

class Job {
public:
    Job() = default;
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    virtual ~Job() = default;
    virtual void run(uint32_t argument) = 0;
};

void start_job(std::shared_ptr<Job> job, uint32_t argument = 0);

}  // namespace softdpu::device
