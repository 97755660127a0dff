#include "cuda/streams.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/fork.hpp"
#include "base/os.hpp"

namespace softdpu::cuda {
namespace {

PerProcess<Streams> all_streams;

bool all_finished(const Steps& steps) {
    return std::all_of(steps.begin(), steps.end(), [](const auto& step) { return step->finished; });
}

}  // namespace

Streams& Streams::get() {
    return all_streams.get();
}

Streams::Stream& Streams::find(cudaStream_t name) {
    const auto found = streams_.find(name);
    if (found == streams_.end() || found->second.destroyed)
        throw Refusal(cudaErrorInvalidResourceHandle);
    return found->second;
}

cudaStream_t Streams::create(bool blocking) {
    const std::lock_guard lock(mutex_);
    return streams_.emplace(pointer_to<CUstream_st>(++last_name_), Stream{blocking}).first->first;
}

void Streams::destroy(cudaStream_t stream) {
    const std::lock_guard lock(mutex_);
    if (stream == nullptr) throw Refusal(cudaErrorInvalidResourceHandle);
    find(stream).destroyed = true;
    if (streams_[stream].steps.empty()) streams_.erase(stream);
}

std::shared_ptr<Step> Streams::enqueue(cudaStream_t name, std::function<void()> work, Steps after) {
    const std::lock_guard lock(mutex_);
    Stream& stream = find(name);
    for (const auto& [other_name, other] : streams_) {
        const bool linked = name != other_name && (name == nullptr || other_name == nullptr) &&
                            stream.blocking && other.blocking;
        if (linked && !other.steps.empty()) after.push_back(other.steps.back());
    }
    if (stream.steps.empty()) start_thread("softdpu-stream", [this, name] { serve(name); });
    return stream.steps.emplace_back(
        std::make_shared<Step>(Step{std::move(work), std::move(after)}));
}

void Streams::serve(cudaStream_t name) {
    std::unique_lock lock(mutex_);
    Stream& stream = streams_[name];
    for (; !stream.steps.empty(); stream.steps.pop_front()) {
        Step& step = *stream.steps.front();
        step_finished_.wait(lock, [&] { return all_finished(step.after); });
        step.after.clear();
        lock.unlock();
        if (step.work && lasting_error == cudaSuccess) step.work();
        step.work = nullptr;
        lock.lock();
        step.finished = true;
        step.finished_at = Clock::now();
        step_finished_.notify_all();
    }
    if (stream.destroyed) streams_.erase(name);
}

Steps Streams::outstanding(cudaStream_t name) {
    const std::lock_guard lock(mutex_);
    const Stream& stream = find(name);
    return stream.steps.empty() ? Steps{} : Steps{stream.steps.back()};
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

}  // namespace softdpu::cuda
