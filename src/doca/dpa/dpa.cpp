#include "doca/dpa/dpa.hpp"

#include "device/units/execution_units.hpp"
#include "diag/trace.hpp"
#include "doca/dpa/activation.hpp"

namespace softdpu::doca {
namespace {

constexpr uint64_t max_launch_threshold = 254;
constexpr uint64_t most_stalled_launches = 32;

class PendingLaunch final : public device::CompletionQueue,
                            public device::Job,
                            public std::enable_shared_from_this<PendingLaunch> {
public:
    PendingLaunch(Program& program, const Dpa::Launch& launch, va_list* arguments)
        : program_(program.shared()),
          kernel_(program.image.kernel(launch.function, false)),
          completion_(launch.completion_event != nullptr ? launch.completion_event->counter()
                                                         : nullptr),
          value_(launch.completion_value),
          adds_(launch.adds),
          ranks_(launch.threads),
          running_(launch.threads) {
        kernel_.entry->pack(arguments, arguments_.bytes.data());
        if (completion_) program.interrupt_on_fault(completion_);
    }

    /// The wait event has been reached, or never will be.
    void complete(const device::Completion& wait) override {
        if (wait.status != device::Status::ok) return;
        if (program_->races) {
            program_->races->send(after_);
            stalls_ = program_->launches++ < most_stalled_launches;
        }
        for (unsigned rank = 0; rank < ranks_; ++rank) start_job(shared_from_this(), rank);
    }

    void run(uint32_t rank) override {
        Activation activation(*program_, kernel_,
                              {.kind = Activation::Kind::launch,
                               .owner = this,
                               .rank = rank,
                               .ranks = ranks_,
                               .arrow = rank == 0 ? arrow_ : 0,
                               .after = &after_,
                               .stalls = stalls_,
                               .ranks_begun = &begun_});
        if (activation.run(arguments_.bytes.data()) != Activation::Exit::returned) return;
        if (--running_ != 0 || !completion_) return;
        try {
            adds_ ? static_cast<void>(completion_->add(value_)) : completion_->set(value_);
        } catch (const diag::Failure& failure) {
            diag::report({failure.rule(), failure.what(), origin_, failure.subject()});
        }
    }

private:
    std::shared_ptr<Program> program_;
    const Kernel& kernel_;
    std::shared_ptr<device::Counter> completion_;
    uint64_t value_;
    bool adds_;
    unsigned ranks_;
    std::atomic<unsigned> running_;
    std::atomic<unsigned> begun_{0};
    VectorClock after_;
    bool stalls_ = false;
    diag::Site origin_ = diag::current_call.site;
    diag::trace::Arrow arrow_ = diag::trace::depart();
    PackedArguments arguments_;
};

}  // namespace

unsigned total_execution_units() {
    return static_cast<unsigned>(lab::limits().dpa_cores * lab::limits().dpa_units_per_core);
}

Dpa::Dpa(const Dev& dev) : function_(dev.function()) {}

Dpa::Dpa(Dpa& base, const Dev& dev)
    : function_(dev.function()), config_(base.config_), program_(base.program().shared()) {
    if (base.extension_of_) refuse_state(base.handle.subject(), "an extension cannot be extended");
    extension_of_ = base.extensions_;
    program_->extended |= domain();
}

Dpa::~Dpa() {
    close();
    *destroyed_ = true;
}

void Dpa::Membership::require_context(diag::Subject object) const {
    if (!*destroyed_) return;
    throw Violation(diag::object_state, DOCA_ERROR_BAD_STATE, "its DPA context has been destroyed",
                    object, "destroy threads, completions and the like before their DPA context");
}

void Dpa::close() {
    if (program_ && !extension_of_) program_->shut_down();
    device_handle_.revoke();
    program_.reset();
}

void Dpa::check_destroyable() const {
    if (extensions_.use_count() > 1) {
        refuse_state(handle.subject(), "its extensions must be destroyed first", DOCA_ERROR_IN_USE);
    }
    if (users() != 0) {
        throw Violation(
            diag::object_state, DOCA_ERROR_IN_USE,
            fmt::format("it is the data path of {} started contexts", users()), handle.subject(),
            "stop RDMA, Comch and other contexts before the DPA context that they run on");
    }
}

ProgramConfig& Dpa::configure() {
    if (program_) refuse_state(handle.subject(), "the DPA context is started");
    return config_;
}

void Dpa::start() {
    if (extension_of_) refuse_state(handle.subject(), "an extension is started when it is made");
    if (configure().app == nullptr)
        refuse_state(handle.subject(), "the DPA context has no application yet");
    if (function_.sub_function) {
        throw Violation(
            diag::argument_invalid, DOCA_ERROR_DRIVER,
            fmt::format("{} is a sub-function", function_.name), handle.subject(),
            "create the context on a port, and reach the sub-function with doca_dpa_device_extend");
    }
    program_ = std::make_shared<Program>(config_, handle.subject(), domain());
}

void Dpa::stop() {
    program();
    check_destroyable();
    if (const long count = destroyed_.use_count() - 1; count != 0) {
        refuse_state(handle.subject(),
                     fmt::format("{} threads, completions or other objects still use it", count),
                     DOCA_ERROR_IN_USE);
    }
    close();
}

Program& Dpa::program() const {
    if (!program_) refuse_state(handle.subject(), "the DPA context is not started");
    return *program_;
}

Program& Dpa::healthy_program() const {
    if (program().fatal())
        refuse_state(handle.subject(), "the DPA context is fatal, and can only be destroyed");
    return *program_;
}

doca_dpa_dev_t Dpa::device_handle() {
    program();
    return device_handle_.get(this);
}

void Dpa::interrupt_on_fault(const std::shared_ptr<device::Counter>& counter) {
    if (program_) program_->interrupt_on_fault(counter);
}

void Dpa::check_heap_range(Range range) const {
    program().before_mapping(range);
}

std::byte* Dpa::heap_to_write(uint64_t address, size_t size) const {
    program().before_host_write({address, size});
    return pointer_to(address);
}

const std::byte* Dpa::heap_to_read(uint64_t address, size_t size) const {
    program().before_host_read({address, size});
    return pointer_to(address);
}

// The kernel runs on the calling thread, which would otherwise only wait for it.
doca_error_t Dpa::rpc(doca_dpa_func_t* function, uint64_t& result, va_list* arguments) const {
    const std::shared_ptr<Program> program = healthy_program().shared();
    const Kernel& kernel = program->image.kernel(function, true);
    PackedArguments packed;
    kernel.entry->pack(arguments, packed.bytes.data());
    Activation activation(*program, kernel, {.kind = Activation::Kind::rpc, .owner = this});
    if (activation.run(packed.bytes.data()) != Activation::Exit::returned) return DOCA_ERROR_DRIVER;
    result = activation.result();
    program->show_host(result);
    return DOCA_SUCCESS;
}

void Dpa::launch(const Launch& launch, va_list* arguments) const {
    check_range(launch.threads, 1, max_threads_per_kernel, "the number of threads");
    const diag::trace::Span span("post", "launch");
    const auto pending = std::make_shared<PendingLaunch>(healthy_program(), launch, arguments);
    if (launch.wait_event == nullptr) return pending->complete({});
    check_range(launch.wait_threshold, 0, max_launch_threshold, "the wait threshold");
    launch.wait_event->counter()->watch({device::Condition::Test::at_least, launch.wait_threshold},
                                        pending, {});
}

}  // namespace softdpu::doca
