#include "cudart/streams.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/fork.hpp"
#include "base/os.hpp"
#include "base/tsan.hpp"
#include "device/observe/gpu_guard.hpp"

namespace softdpu::cudart {
namespace {

PerProcess<Streams> all_streams;

bool all_finished(const Steps& steps) {
    return std::all_of(steps.begin(), steps.end(), [](const auto& step) { return step->finished; });
}

constinit thread_local bool null_is_per_thread = false;

cudaStream_t key_of_this_thread() {
    static std::atomic<uint64_t> last{uint64_t{1} << 62};
    thread_local const uint64_t own = ++last;
    return pointer_to<CUstream_st>(own);
}

}  // namespace

PerThreadDefault::PerThreadDefault() {
    null_is_per_thread = true;
}

PerThreadDefault::~PerThreadDefault() {
    null_is_per_thread = false;
}

Streams& Streams::get() {
    return all_streams.get();
}

cudaStream_t Streams::key_of(cudaStream_t name) const {
    if (name == nullptr) name = null_is_per_thread ? cudaStreamPerThread : cudaStreamLegacy;
    if (name == cudaStreamPerThread) return key_of_this_thread();
    const auto found = streams_.find(name);
    if (name != cudaStreamLegacy && (found == streams_.end() || !found->second.named))
        throw Refusal(cudaErrorInvalidResourceHandle);
    return name;
}

cudaStream_t Streams::create(Settings settings) {
    const std::lock_guard lock(mutex_);
    return streams_.emplace(pointer_to<CUstream_st>(++last_name_), Stream{settings, true})
        .first->first;
}

void Streams::destroy(cudaStream_t stream) {
    const std::lock_guard lock(mutex_);
    const auto found = streams_.find(stream);
    if (found == streams_.end() || !std::exchange(found->second.named, false))
        throw Refusal(cudaErrorInvalidResourceHandle);
    if (found->second.steps.empty()) streams_.erase(found);
}

Streams::Settings Streams::settings(cudaStream_t name) {
    const std::lock_guard lock(mutex_);
    const auto found = streams_.find(key_of(name));
    return found != streams_.end() ? found->second.settings : Settings{};
}

void Streams::add_linked(cudaStream_t key, Steps& steps) const {
    for (const auto& [other_key, other] : streams_) {
        const bool linked = (key == cudaStreamLegacy) != (other_key == cudaStreamLegacy);
        if (linked && other.settings.blocking && !other.steps.empty())
            steps.push_back(other.steps.back());
    }
}

std::shared_ptr<Step> Streams::enqueue(cudaStream_t name, Work work, Steps after) {
    const std::lock_guard lock(mutex_);
    cudaStream_t key = key_of(name);
    Stream& stream = streams_[key];
    if (stream.settings.blocking) add_linked(key, after);
    const bool has_no_wait = stream.steps.empty() && all_finished(after);
    auto step = std::make_shared<Step>(Step{std::move(work), std::move(after), has_no_wait});
    if (stream.steps.empty()) start_thread("softdpu-stream", [this, key] { serve(key); });
    return stream.steps.emplace_back(std::move(step));
}

std::shared_ptr<Step> Streams::enqueue_on_device(cudaStream_t name, std::function<void()> work) {
    return enqueue(name, [work = std::move(work)](cudaError_t status) {
        const ProtectionKey::Rights rights(device::gpu_guard());
        if (status == cudaSuccess) work();
    });
}

void Streams::serve(cudaStream_t key) {
    std::unique_lock lock(mutex_);
    Stream& stream = streams_[key];
    for (; !stream.steps.empty(); stream.steps.pop_front()) {
        Step& step = *stream.steps.front();
        step_finished_.wait(lock, [&] { return all_finished(step.after); });
        step.after.clear();
        lock.unlock();
        if (const tsan::Watching programs_work(true); step.work) step.work(lasting_error);
        step.work = nullptr;
        lock.lock();
        step.finished = true;
        step.finished_at = Clock::now();
        step_finished_.notify_all();
    }
    if (!stream.named) streams_.erase(key);
}

Steps Streams::outstanding(cudaStream_t name) {
    const std::lock_guard lock(mutex_);
    cudaStream_t key = key_of(name);
    Steps steps;
    if (key == cudaStreamLegacy) add_linked(key, steps);
    if (const auto found = streams_.find(key);
        found != streams_.end() && !found->second.steps.empty())
        steps.push_back(found->second.steps.back());
    return steps;
}

void Streams::reset() {
    wait(outstanding());
    const std::lock_guard lock(mutex_);
    std::erase_if(streams_, [](const auto& entry) { return entry.second.steps.empty(); });
    lasting_error = cudaSuccess;
}

Steps Streams::outstanding() {
    const std::lock_guard lock(mutex_);
    Steps steps;
    for (const auto& entry : streams_) {
        if (!entry.second.steps.empty()) steps.push_back(entry.second.steps.back());
    }
    return steps;
}

bool Streams::finished(const Steps& steps) {
    const std::lock_guard lock(mutex_);
    return all_finished(steps);
}

void Streams::wait(const Steps& steps) {
    std::unique_lock lock(mutex_);
    step_finished_.wait(lock, [&] { return all_finished(steps); });
}

}  // namespace softdpu::cudart
