#include "doca/verbs/context.hpp"

#include <unistd.h>

#include "base/scope_exit.hpp"

namespace softdpu::doca {
namespace {

[[gnu::constructor]] void check_loading_order() {
    if (verbs::stands_in_for_kernel()) return;
    diag::report({.rule = diag::device_not_found,
                  .message = "the program does not link libdoca_verbs itself, so libibverbs sees "
                             "none of SoftDPU's devices",
                  .site = 0,
                  .severity = diag::Severity::note,
                  .fix = "run the program with --verbs"});
}

/// The device's findings about libibverbs' calls must not rename the program's.
template <class Call>
auto call_library(const Call& call) {
    const ScopeExit restore([before = diag::current_call] { diag::current_call = before; });
    return call();
}

ibv_context* open_listed(const std::function<bool(const ibv_device*)>& wanted) {
    ibv_device** list = ibv_get_device_list(nullptr);
    ibv_context* opened = nullptr;
    for (ibv_device** device = list; device != nullptr && *device != nullptr; ++device) {
        if (wanted(*device)) opened = call_library([&] { return ibv_open_device(*device); });
    }
    if (list != nullptr) ibv_free_device_list(list);
    if (opened != nullptr) return opened;
    throw Violation(diag::device_not_found, DOCA_ERROR_DRIVER, "libibverbs cannot open the device",
                    {},
                    verbs::stands_in_for_kernel()
                        ? "take the device from a list, and install the package ibverbs-providers"
                        : "run the program with --verbs");
}

// Programs free the list first, and the library then still has the device, as long as it is there.
ibv_context* open_device(const ibv_device* device) {
    return open_listed([&](const ibv_device* listed) { return listed == device; });
}

int leave_open(ibv_context* /*imported*/) {
    return 0;
}

std::shared_ptr<verbs::Context> device_of(const ibv_context* opened) {
    if (auto found = verbs::find_context(opened)) return found;
    refuse_argument("the ibv_context is not an open one of SoftDPU's devices");
}

ibv_pd* allocate_domain(const VerbsContext& context) {
    if (ibv_pd* pd = call_library([&] { return ibv_alloc_pd(context.opened()); })) return pd;
    refuse_limit(context.handle.subject(), "no more domains can be made", DOCA_ERROR_NO_MEMORY);
}

}  // namespace

Violation as_violation(const verbs::Refusal& refusal) {
    doca_error_t error = DOCA_ERROR_INVALID_VALUE;
    if (refusal.rule().id == diag::object_state.id) error = DOCA_ERROR_BAD_STATE;
    if (refusal.error() == ENOMEM) error = DOCA_ERROR_NO_MEMORY;
    if (refusal.error() == EOPNOTSUPP) error = DOCA_ERROR_NOT_SUPPORTED;
    if (refusal.error() == EFAULT) error = DOCA_ERROR_DRIVER;
    return {refusal.rule(), error, refusal.what(), refusal.subject(), refusal.fix()};
}

void Users::require_none(diag::Subject subject, const char* who) const {
    if (count_.use_count() > 1)
        refuse_state(subject, fmt::format("{} still use it", who), DOCA_ERROR_IN_USE);
}

VerbsContext::VerbsContext(const lab::Function& function)
    : VerbsContext(Opened(
          open_listed([&](const ibv_device* listed) { return listed->name == function.name; }),
          ibv_close_device)) {}

VerbsContext::VerbsContext(ibv_device* device)
    : VerbsContext(Opened(open_device(device), ibv_close_device)) {}

VerbsContext::VerbsContext(ibv_context* imported) : VerbsContext(Opened(imported, leave_open)) {}

VerbsContext::VerbsContext(Opened opened)
    : opened_(std::move(opened)),
      events_(std::make_shared<verbs::QueueEvents>(verbs::QueueEvents::Kind::asynchronous)),
      device(device_of(opened_.get())) {
    event_handle_ = static_cast<int>(
        checked(preload::to_errno(events_->open()), "make a descriptor for events"));
}

VerbsContext::~VerbsContext() {
    close(event_handle_);
}

doca_error_t VerbsContext::take_event(doca_verbs_async_event& event) const {
    ib_uverbs_async_event_desc taken{};
    const long result = events_->read(std::as_writable_bytes(std::span(&taken, 1)));
    if (result == -EAGAIN || result == -EINTR) return DOCA_ERROR_AGAIN;
    checked(preload::to_errno(result), "read an event");
    event = {.element = {.qp = pointer_to<doca_verbs_qp>(taken.element)},
             .event_type = static_cast<int>(taken.event_type)};
    return DOCA_SUCCESS;
}

VerbsPd::VerbsPd(const VerbsContext& context)
    : allocated(allocate_domain(context)), context_(context.users.add()) {}

VerbsPd::VerbsPd(ibv_pd* imported) : allocated(imported) {
    domain();
}

VerbsPd::~VerbsPd() {
    if (context_) ibv_dealloc_pd(allocated);
}

void VerbsPd::check_destroyable() const {
    if (context_ && domain().is_used())
        refuse_state(handle.subject(), "queue pairs or memory regions still use it",
                     DOCA_ERROR_IN_USE);
}

verbs::ProtectionDomain& VerbsPd::domain() const {
    if (verbs::ProtectionDomain* found = verbs::find_domain(allocated)) return *found;
    refuse_argument("the ibv_pd is not a live protection domain of one of our devices");
}

VerbsDeviceAttributes::VerbsDeviceAttributes(const VerbsContext& context) {
    if (ibv_query_device(context.opened(), &limits) != 0)
        refuse_state(context.handle.subject(), "its ibv_context has been closed",
                     DOCA_ERROR_DRIVER);
}

}  // namespace softdpu::doca
