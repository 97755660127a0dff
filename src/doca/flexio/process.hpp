// A FlexIO process: a DPA program, and all that the host has made in it.
#pragma once

#include <libflexio/flexio.h>

#include <list>

#include "device/observe/watchdog.hpp"
#include "doca/common/object/entry.hpp"
#include "doca/dpa/activation.hpp"
#include "net/wire/port.hpp"

namespace softdpu::doca::flexio {

class Process;

/// Something that a process owns.
class Part {
public:
    explicit Part(Process& process) : process(process) {}
    Part(const Part&) = delete;
    Part& operator=(const Part&) = delete;
    virtual ~Part() = default;

    /// On the device thread: a finding if a kernel has written requests and rung no doorbell.
    virtual std::optional<diag::Finding> unrung() const { return std::nullopt; }

    Process& process;
};

/// A part that is only a number to kernels.
template <class C>
class Token final : public Part {
public:
    using CType = C;
    using Part::Part;
    uint32_t id() const { return handle.subject().serial; }

    Handle<CType> handle{this};
};

/// What a handler keeps from one activation to the next. Any other kernel starts afresh.
struct ThreadContext {
    struct Window {
        uint32_t id = 0;  ///< 0 until it is configured.
        device::Key key = 0;
    };

    Process& process;
    uint32_t id = 0;
    class EventHandler* handler = nullptr;
    std::array<Window, 2> windows{};
    /// The last completion entry that it looked at, and what it found there.
    std::pair<const void*, uint8_t> last_look{};
};

class MessageStream;

class Process {
public:
    using CType = flexio_process;

    Process(ibv_context* context, flexio_app* app, const flexio_process_attr& attributes);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    /// Makes a part, and hands its handle to the program.
    template <class T, class... Arguments>
    void make(typename T::CType** result, Arguments&&... arguments) {
        typename T::CType*& slot = out(result);
        allow_allocation();
        auto part = std::make_unique<T>(*this, std::forward<Arguments>(arguments)...);
        typename T::CType* made = part->handle.get();
        const std::lock_guard lock(parts_mutex_);
        parts_.push_back(std::move(part));
        slot = made;
    }
    void destroy(Part& part);

    /// The program's, or else one that lasts as long as the program does.
    ibv_pd* pd() const;
    /// That of `pd`, or if it is null the process's own.
    device::Domain domain_of(const ibv_pd* pd) const;
    /// The same for a queue, which must be on the device of its `context`.
    device::Domain domain_of(const ibv_pd* pd, const ibv_context* context) const;
    /// Refuses a process that is fatal.
    Program& healthy_program() const;

    /// Runs an RPC on the calling thread. Nothing if it did not return.
    std::optional<uint64_t> run(const Kernel& kernel, const PackedArguments& arguments,
                                Activation::Identity identity);
    /// A kernel has stopped for now, perhaps with a request that it has not rung.
    void kernel_paused() { unrung_.wake(); }
    void doorbell_rung() { unrung_.wait_ended(); }

    /// The port on which its kernels wait for frames, if there is one.
    net::PortInput* input() const { return input_.load(std::memory_order_acquire); }
    void receive_on(const std::shared_ptr<net::Port>& port);

    int add_stream(MessageStream& stream);
    void remove_stream(int id);
    void print(int stream_id, flexio_msg_dev_level level, std::string_view text);

    Handle<CType> handle{this};
    const lab::Function& function;
    const std::shared_ptr<Program> program;
    std::atomic<int> error{0};  ///< That a kernel has given up with.
    std::atomic<bool> handlers_have_run{false};
    const Token<flexio_uar> uar{*this};

private:
    std::optional<diag::Finding> find_unrung();

    ibv_pd* const pd_;
    std::mutex streams_mutex_;
    std::vector<MessageStream*> streams_;
    std::mutex parts_mutex_;
    std::vector<std::shared_ptr<net::Port>> ports_;
    std::atomic<net::PortInput*> input_{nullptr};
    std::list<std::unique_ptr<Part>> parts_;
    std::optional<diag::Finding> last_unrung_;  ///< The device thread's.
    device::Watchdog unrung_;
};

class MessageStream final : public Part {
public:
    using CType = flexio_msg_stream;
    MessageStream(Process& process, FILE* file, flexio_msg_dev_level level);
    ~MessageStream() override { process.remove_stream(id); }
    void set_level(flexio_msg_dev_level wanted);

    FILE* const file;
    std::atomic<flexio_msg_dev_level> level;
    Handle<CType> handle{this};
    const int id;
};

/// The device that `context` has open. It refuses any but one of --verbs.
const lab::Function& function_of(const ibv_context* context);
/// The device that a protection domain is on.
const lab::Function& function_of(device::Domain domain);

/// The counterpart of `entry`, for calls that return a flexio_status.
template <class Body>
[[gnu::always_inline]] inline flexio_status status_of(const char* function, Body&& body) {
    return entry(function, body) == DOCA_SUCCESS ? FLEXIO_STATUS_SUCCESS : FLEXIO_STATUS_FAILED;
}

/// Destroys a part, unless its `check_destroyable` objects. A null handle is no mistake.
template <class T>
void destroy_part(typename T::CType* handle) {
    T* part = live_or_null<T>(handle);
    if (part == nullptr) return;
    if constexpr (requires { part->check_destroyable(); }) part->check_destroyable();
    part->process.destroy(*part);
}

}  // namespace softdpu::doca::flexio
