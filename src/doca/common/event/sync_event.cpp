#include "doca/common/event/sync_event.hpp"

#include "device/observe/explain.hpp"

namespace softdpu::doca {

doca_error_t EventAccess::post(const Submission& submission) {
    const auto& event = static_cast<SyncEvent&>(context());
    const lab::Settings& settings = lab::settings();
    RequestBuilder builder(*this, submission, settings.topology.functions(settings.side).front(),
                           arguments.op);
    builder.request.length = sizeof(uint64_t);
    builder.request.operand = arguments.operand;
    builder.add_segment(event.counter()->segment(), true);
    return builder.post_to(event.work_queue());
}

void EventAccess::finish(const device::Completion& completion) {
    if (arguments.old_value != nullptr) *arguments.old_value = completion.value;
}

// Not a request: a wait must not hold up the task that would end it.
doca_error_t EventWait::post(const Submission& submission) {
    auto& event = static_cast<SyncEvent&>(context());
    submission.flush ? event.flush_tasks() : event.note_unflushed();
    event.work_queue().hurry();
    event.counter()->watch(arguments, event.engine()->queue, {.cookie = cookie()});
    return DOCA_SUCCESS;
}

SyncEvent::SyncEvent() {
    late_configuration_error = DOCA_ERROR_NOT_PERMITTED;
}

SyncEvent::SyncEvent(device::Import import) : SyncEvent() {
    import_ = std::move(import);
}

SyncEvent::~SyncEvent() {
    close_counter();
}

SyncEvent::Config& SyncEvent::configure() {
    if (counter_) refuse_state(subject(), "the sync event is started");
    return config_;
}

void SyncEvent::set_word(void* address, uint64_t length) {
    if (import_)
        refuse_argument("an imported event has its exporter's memory", DOCA_ERROR_NOT_SUPPORTED);
    if (address == nullptr || length < 8 || address_of(address) % 8 != 0) {
        refuse_argument("a sync event needs 8 bytes that are aligned to 8");
    }
    configure().word = static_cast<uint64_t*>(address);
}

void SyncEvent::set_buffer(const Buf& buf) {
    const Mmap& mmap = live<Mmap>(buf.view.mmap);
    if (mmap.imported()) refuse_unsupported("sync events in imported memory");
    constexpr uint32_t needed = device::rdma_read | device::rdma_write | device::rdma_atomic;
    if (buf.view.data.length != sizeof(uint64_t) || buf.next() != nullptr) {
        throw Violation(
            diag::argument_invalid, DOCA_ERROR_NOT_PERMITTED,
            fmt::format(
                "the event's buffer must be no list and have 8 bytes of data, and this one has {}",
                buf.view.data.length),
            buf.handle.subject(),
            "get it with doca_buf_inventory_buf_get_by_data and a length of 8");
    }
    if ((mmap.config().permissions & needed) != needed) {
        diag::report({diag::mmap_permission,
                      fmt::format("an event's buffer must allow reading, writing and atomics, but "
                                  "its mmap allows only {}",
                                  device::describe_rights(mmap.config().permissions)),
                      diag::current_call.site, mmap.handle.subject(), diag::Severity::warning,
                      "add RDMA_READ, RDMA_WRITE and RDMA_ATOMIC to the mmap's permissions",
                      "the reference gives NOT_PERMITTED, without naming the flags"});
    }
    set_word(pointer_to(buf.view.data.begin), buf.view.data.length);
}

void SyncEvent::warn_of_set_up(const char* what, const char* fix) const {
    diag::report({diag::object_state, fmt::format("{}: {}", diag::current_call.function, what),
                  diag::current_call.site, subject(), diag::Severity::warning, fix,
                  "the call probably fails: the reference asks for this, but gives no error code"});
}

void SyncEvent::open_counter() {
    configure();
    on_gpus_.clear();
    if (!import_ && !has_locations()) {
        warn_of_set_up("the event has no publisher and no subscriber",
                       "call a doca_sync_event_add_publisher_location_* and a "
                       "doca_sync_event_add_subscriber_location_* first");
    }
    counter_ = import_ ? std::make_shared<device::Counter>(subject(), *import_)
                       : std::make_shared<device::Counter>(subject(), config_.word);
    status_.emplace(subject(), [this, readable = !import_ && config_.word == nullptr](
                                   diag::StatusReport& report) {
        if (readable) report.count("value", counter_->get());
        if (const diag::Site site = waiter_->site)
            report.waits_for(
                fmt::format("an update: a host thread is blocked, comparing it with {}",
                            uint64_t{waiter_->value}),
                site);
    });
    for (doca_dpa* handle : config_.publishing_dpas) {
        if (auto* dpa = find<DpaContext>(handle)) dpa->interrupt_on_fault(counter_);
    }
}

void SyncEvent::close_counter() {
    status_.reset();
    dpa_handle_.revoke();
    for (auto& [gpu, event] : on_gpus_) event.close();
    if (counter_) std::exchange(counter_, nullptr)->close();
}

void SyncEvent::start_alone() {
    open_counter();
}

void SyncEvent::stop_alone() {
    if (state() != DOCA_CTX_STATE_IDLE)
        refuse_state(subject(), "the event runs as a context; use doca_ctx_stop");
    close_counter();
}

doca_ctx* SyncEvent::context_handle() const {
    if (counter_ && state() == DOCA_CTX_STATE_IDLE) {
        refuse_state(subject(), "an event started with doca_sync_event_start cannot be a context");
    }
    return as_ctx.get();
}

bool SyncEvent::on_start() {
    open_counter();
    return LocalContext::on_start();
}

void SyncEvent::on_stopping() {
    LocalContext::on_stopping();
    counter_->cancel_watches(
        [&](const device::CompletionQueue& sink, uint64_t) { return &sink == queue().get(); });
}

void SyncEvent::on_stopped() {
    LocalContext::on_stopped();
    close_counter();
}

const std::shared_ptr<device::Counter>& SyncEvent::counter() const {
    if (!counter_) refuse_state(subject(), "the sync event is not started");
    return counter_;
}

void SyncEvent::wait(device::Condition condition) const {
    // Copies: another thread may destroy the event meanwhile.
    const std::shared_ptr<device::Counter> waited = counter();
    const diag::Subject event = subject();
    const std::shared_ptr<Waiter> waiter = waiter_;
    waiter->value = condition.value;
    waiter->site = diag::current_call.site;
    const device::Status status = waited->wait(condition);
    waiter->site = 0;
    if (status == device::Status::interrupted) {
        refuse_state(event,
                     "the wait can never end: the event was stopped, or the DPA context that "
                     "updates it has faulted");
    }
    require_access(status, "waiting for a sync event", waited->segment(), false);
}

const device::Descriptor::Bytes& SyncEvent::export_over(device::Descriptor::Kind kind) {
    const bool pci = kind == device::Descriptor::Kind::pci_event;
    if (import_ || !(pci ? config_.remote_pci : config_.remote_net)) {
        refuse_state(subject(),
                     import_ ? "an imported event cannot be exported"
                             : fmt::format("no remote_{} location was added to the event",
                                           pci ? "pci" : "net"),
                     DOCA_ERROR_NOT_SUPPORTED);
    }
    return (pci ? pci_descriptor_ : net_descriptor_) = export_key(
               counter()->memory_key(), kind, pci ? device::pci_rights : device::rdma_rights);
}

doca_dpa_dev_sync_event_t SyncEvent::dpa_handle(DpaContext& dpa) {
    dpa.interrupt_on_fault(counter());
    if (!import_ && !config_.dpa && has_locations()) {
        warn_of_set_up("the DPA is neither a publisher nor a subscriber of the event",
                       "call doca_sync_event_add_publisher_location_dpa or "
                       "doca_sync_event_add_subscriber_location_dpa before the start");
    }
    return dpa_handle_.get(this);
}

doca_gpu_dev_sync_event_t* SyncEvent::gpu_handle(GpuContext& gpu) {
    const std::shared_ptr<device::Counter>& started = counter();
    if (!import_ && !config_.gpu && has_locations()) {
        warn_of_set_up("the GPU is neither a publisher nor a subscriber of the event",
                       "call doca_sync_event_add_publisher_location_gpu or "
                       "doca_sync_event_add_subscriber_location_gpu before the start");
    }
    return on_gpus_.try_emplace(gpu.handle.get(), gpu, subject(), started).first->second.handle();
}

RemoteEvent::RemoteEvent(const device::Import& import)
    : address_(import.descriptor.range.begin),
      memory_key_(register_import(import, handle.subject())) {}

RemoteEvent::~RemoteEvent() {
    if (diag::checking()) Loan::revoke(memory_key_->key(), handle.subject());
}

}  // namespace softdpu::doca
