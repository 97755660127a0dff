// The runtime's streams and events.
#include <algorithm>

#include "base/bytes.hpp"
#include "base/fork.hpp"
#include "cudart/call.hpp"

using namespace softdpu;
using namespace softdpu::cudart;

namespace {

constexpr int greatest_priority = -5;

struct Event {
    bool timed = true;
    Steps recorded{};
};

struct Events {
    std::mutex mutex;
    std::map<cudaEvent_t, Event> all;
    uint64_t last_name = 0;
};

PerProcess<Events> events;

/// With the mutex held.
Event& find_event(cudaEvent_t event) {
    const auto found = events.get().all.find(event);
    require(found != events.get().all.end(), cudaErrorInvalidResourceHandle);
    return found->second;
}

Event copy_of(cudaEvent_t event) {
    const std::lock_guard lock(events.get().mutex);
    return find_event(event);
}

}  // namespace

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
    return runtime_call([&] {
        require(stream != nullptr && flags <= cudaStreamNonBlocking);
        *stream = Streams::get().create(
            {flags == cudaStreamDefault, std::clamp(priority, greatest_priority, 0)});
    });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
    return runtime_call([&] {
        output(flags) =
            Streams::get().settings(stream).blocking ? cudaStreamDefault : cudaStreamNonBlocking;
    });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
    return runtime_call([&] { output(priority) = Streams::get().settings(stream).priority; });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    return runtime_call([&] {
        if (least != nullptr) *least = 0;
        if (greatest != nullptr) *greatest = greatest_priority;
    });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return runtime_call([&] { Streams::get().destroy(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return runtime_call([&] { Streams::get().wait(Streams::get().outstanding(stream)); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return runtime_call(
        [&] { require(Streams::get().outstanding(stream).empty(), cudaErrorNotReady); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return runtime_call([&] {
        require(flags == 0);
        Streams::get().enqueue(stream, nullptr, copy_of(event).recorded);
    });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* user_data) {
    return runtime_call([&] {
        require(function != nullptr);
        Streams::get().enqueue(stream, [=](cudaError_t status) {
            if (status == cudaSuccess) function(user_data);
        });
    });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                  void* user_data, unsigned flags) {
    return runtime_call([&] {
        require(callback != nullptr && flags == 0);
        Streams::get().enqueue(stream,
                               [=](cudaError_t status) { callback(stream, status, user_data); });
    });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
    return runtime_call([&] {
        require(event != nullptr && flags <= (cudaEventBlockingSync | cudaEventDisableTiming));
        const std::lock_guard lock(events.get().mutex);
        *event = pointer_to<CUevent_st>(++events.get().last_name);
        events.get().all[*event] = {(flags & cudaEventDisableTiming) == 0};
    });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return runtime_call([&] {
        const std::lock_guard lock(events.get().mutex);
        require(events.get().all.erase(event) != 0, cudaErrorInvalidResourceHandle);
    });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return runtime_call([&] {
        const std::lock_guard lock(events.get().mutex);
        Event& own = find_event(event);
        own.recorded = {Streams::get().enqueue(stream, nullptr)};
    });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return runtime_call([&] { Streams::get().wait(copy_of(event).recorded); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return runtime_call(
        [&] { require(Streams::get().finished(copy_of(event).recorded), cudaErrorNotReady); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return runtime_call([&] {
        const auto time_of = [](cudaEvent_t name) {
            const Event event = copy_of(name);
            require(event.timed && !event.recorded.empty(), cudaErrorInvalidResourceHandle);
            require(Streams::get().finished(event.recorded), cudaErrorNotReady);
            return event.recorded[0]->finished_at;
        };
        output(milliseconds) =
            std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count();
    });
}
