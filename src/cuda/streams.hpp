// Streams run their work in order, each on a thread that lasts while it has any.
#pragma once

#include <cuda_runtime_api.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/wait.hpp"

namespace softdpu::cuda {

/// Ends a runtime call with this code.
struct Refusal : std::exception {
    explicit Refusal(cudaError_t error) : error(error) {}
    cudaError_t error;
};

struct Step {
    std::function<void()> work;
    std::vector<std::shared_ptr<Step>> after;
    bool finished = false;
    Time finished_at{};
};

using Steps = std::vector<std::shared_ptr<Step>>;

class Streams {
public:
    static Streams& get();

    cudaStream_t create(bool blocking);
    void destroy(cudaStream_t stream);

    /// The null stream and blocking streams wait for each other's earlier work.
    std::shared_ptr<Step> enqueue(cudaStream_t name, std::function<void()> work, Steps after = {});

    /// The last work of one stream, or of all.
    Steps outstanding(cudaStream_t name);
    Steps outstanding();
    bool finished(const Steps& steps);
    void wait(const Steps& steps);

    std::atomic<cudaError_t> lasting_error{cudaSuccess};

private:
    struct Stream {
        bool blocking = true;
        bool destroyed = false;
        std::deque<std::shared_ptr<Step>> steps;
    };

    Stream& find(cudaStream_t name);
    void serve(cudaStream_t name);

    std::mutex mutex_;
    std::condition_variable step_finished_;
    std::map<cudaStream_t, Stream> streams_{{nullptr, {}}};
    uint64_t last_name_ = 16;
};

}  // namespace softdpu::cuda
