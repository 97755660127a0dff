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

namespace softdpu::cudart {

/// Ends a runtime call with this code.
struct Refusal : std::exception {
    explicit Refusal(cudaError_t error) : error(error) {}
    cudaError_t error;
};

/// It is given the error of a kernel that has failed, if there is one.
using Work = std::function<void(cudaError_t status)>;

struct Step {
    Work work;
    std::vector<std::shared_ptr<Step>> after;
    bool had_no_wait = false;  ///< Nothing was ahead of it when it was enqueued.
    bool finished = false;
    Time finished_at{};
};

using Steps = std::vector<std::shared_ptr<Step>>;

/// While one lives, its thread's null stream is cudaStreamPerThread, and not cudaStreamLegacy.
class PerThreadDefault {
public:
    PerThreadDefault();
    PerThreadDefault(const PerThreadDefault&) = delete;
    ~PerThreadDefault();
};

class Streams {
public:
    struct Settings {
        bool blocking = true;
        int priority = 0;
    };

    static Streams& get();

    cudaStream_t create(Settings settings);
    void destroy(cudaStream_t stream);
    /// Like every call that takes a name, it refuses one that is no stream's.
    Settings settings(cudaStream_t name);

    /// The legacy stream and blocking streams wait for each other's earlier work.
    std::shared_ptr<Step> enqueue(cudaStream_t name, Work work, Steps after = {});
    /// For work that may touch device memory, and is dropped once a kernel has failed.
    std::shared_ptr<Step> enqueue_on_device(cudaStream_t name, std::function<void()> work);

    /// What waiting for one stream, or for all, would wait for.
    Steps outstanding(cudaStream_t name);
    Steps outstanding();
    bool finished(const Steps& steps);
    void wait(const Steps& steps);
    /// Waits for all, destroys them, and clears the lasting error.
    void reset();

    std::atomic<cudaError_t> lasting_error{cudaSuccess};

private:
    struct Stream {
        Settings settings{};
        bool named = false;  ///< By cudaStreamCreate. Any other is kept only while it has work.
        std::deque<std::shared_ptr<Step>> steps{};
    };

    /// The key of a stream that the program may use.
    cudaStream_t key_of(cudaStream_t name) const;
    void add_linked(cudaStream_t key, Steps& steps) const;
    void serve(cudaStream_t key);

    std::mutex mutex_;
    std::condition_variable step_finished_;
    std::map<cudaStream_t, Stream> streams_;
    uint64_t last_name_ = 16;
};

}  // namespace softdpu::cudart
