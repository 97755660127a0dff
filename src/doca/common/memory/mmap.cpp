#include "doca/common/memory/mmap.hpp"

#include "device/queue/queue_pair.hpp"

#include "doca/common/memory/loan.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca {
namespace {

static_assert(uint32_t{DOCA_ACCESS_FLAG_LOCAL_READ_WRITE} == device::local_write &&
              uint32_t{DOCA_ACCESS_FLAG_RDMA_READ} == device::rdma_read &&
              uint32_t{DOCA_ACCESS_FLAG_RDMA_WRITE} == device::rdma_write &&
              uint32_t{DOCA_ACCESS_FLAG_RDMA_ATOMIC} == device::rdma_atomic &&
              uint32_t{DOCA_ACCESS_FLAG_PCI_READ_ONLY} == device::pci_read &&
              uint32_t{DOCA_ACCESS_FLAG_PCI_READ_WRITE} == device::pci_write);

constexpr const char* no_device_on_heap =
    "leave out doca_mmap_add_dev: the DPA's context brings its own devices";

}  // namespace

uint32_t rights_of(uint32_t permissions) {
    if (permissions >= 2 * DOCA_ACCESS_FLAG_PCI_RELAXED_ORDERING) {
        refuse_argument(fmt::format("{:#x} is not a set of DOCA_ACCESS_FLAG values", permissions));
    }
    return permissions & ~uint32_t{DOCA_ACCESS_FLAG_PCI_RELAXED_ORDERING};
}

Range usable_range(Range range, bool may_begin_at_zero) {
    if ((range.begin == 0 && !may_begin_at_zero) || range.length == 0 ||
        range.end() < range.begin) {
        refuse_argument(
            fmt::format("{} bytes at {:#x} is not a usable range", range.length, range.begin));
    }
    return range;
}

Mmap::Mmap(const device::Import& import, const Dev& dev, doca_data user_data)
    : config_{.permissions = import.descriptor.rights, .user_data = user_data},
      range_(import.descriptor.range),
      devices_(device_bit(dev.function())),
      added_{dev.domain()},
      ever_started_(true),
      import_(import) {
    start();
}

Mmap::~Mmap() {
    unregister();
    if (free_.due && free_.callback != nullptr)
        free_.callback(pointer_to(range_->begin), range_->length, free_.cookie);
}

void Mmap::unregister() {
    // Hosts tear down as soon as a kernel signals, and on the card its last posts are out by then.
    device::QueuePair::hurry_kernels();
    // Any other mmap outlives its buffers, whose release tells their tasks.
    if (thread_safe_ && memory_key_ && diag::checking()) Loan::revoke(key(), handle.subject());
    listed_.reset();
    relay_.reset();
    device_keys_.clear();
    memory_key_.reset();
    pinned_.reset();
}

void Mmap::require_unstarted(const char* what, doca_error_t error) const {
    if (!memory_key_ && !imported()) return;
    refuse_state(handle.subject(),
                 fmt::format("{} cannot change once the mmap is {}", what,
                             imported() ? "imported" : "started"),
                 error);
}

Mmap::Config& Mmap::configure() {
    require_unstarted("settings", DOCA_ERROR_BAD_STATE);
    return config_;
}

void Mmap::set_permissions(uint32_t permissions) {
    if ((rights_of(permissions) & device::pci_rights) == device::pci_rights) {
        throw Violation(diag::argument_invalid, DOCA_ERROR_INVALID_VALUE,
                        "PCI_READ_ONLY and PCI_READ_WRITE exclude each other", handle.subject(),
                        "pass only DOCA_ACCESS_FLAG_PCI_READ_WRITE, which also allows reading");
    }
    configure().permissions = permissions;
}

void Mmap::set_free_callback(doca_mmap_memrange_free_cb_t* callback, void* cookie) {
    configure();
    free_ = {non_null(callback, "the callback"), cookie};
}

void Mmap::set_range(Range range, bool on_dpa) {
    require_unstarted("the range", DOCA_ERROR_BAD_STATE);
    if (range_)
        refuse_state(handle.subject(), "the range can be set only once", DOCA_ERROR_NOT_PERMITTED);
    usable_range(range, bus_ != nullptr);
    if (on_dpa && devices_ != 0) {
        diag::report(
            {diag::object_state, "a range of the DPA's heap is set on an mmap that has devices",
             diag::current_call.site, handle.subject(), diag::Severity::warning, no_device_on_heap,
             "the reference forbids it, but not by which call it is refused"});
    }
    range_ = range;
    on_dpa_ = on_dpa;
}

Range Mmap::range() const {
    if (!range_) refuse_state(handle.subject(), "the mmap has no range yet");
    return *range_;
}

void Mmap::set_max_devices(uint32_t count) {
    if (ever_started_)
        refuse_state(handle.subject(), "the mmap has been started", DOCA_ERROR_NOT_PERMITTED);
    max_devices_ =
        in_range(count, std::max(1, std::popcount(devices_)), UINT32_MAX, "the number of devices");
}

void Mmap::add_device(const Dev& dev) {
    require_unstarted("devices", DOCA_ERROR_NOT_PERMITTED);
    if (on_dpa_) {
        throw Violation(diag::object_state, DOCA_ERROR_NOT_PERMITTED,
                        "an mmap of the DPA's heap takes no devices", handle.subject(),
                        no_device_on_heap);
    }
    if (find_added(dev.domain()) != added_.end()) {
        refuse_state(handle.subject(), "the device was already added", DOCA_ERROR_ALREADY_EXIST);
    }
    if (added_.size() == max_devices_) {
        refuse_limit(handle.subject(),
                     fmt::format("the mmap is limited to {} devices", max_devices_),
                     DOCA_ERROR_NO_MEMORY);
    }
    added_.push_back(dev.domain());
    devices_ |= device_bit(dev.function());
}

std::vector<device::Domain>::iterator Mmap::find_added(device::Domain domain) {
    return std::ranges::find_if(added_, [&](device::Domain added) { return added.meets(domain); });
}

void Mmap::remove_device(const Dev& dev) {
    require_unstarted("devices", DOCA_ERROR_NOT_PERMITTED);
    if (find_added(dev.domain()) == added_.end()) {
        refuse_state(handle.subject(), "the device was never added", DOCA_ERROR_NOT_FOUND);
    }
    added_.erase(find_added(dev.domain()));
    devices_ = 0;
    for (const device::Domain added : added_) devices_ |= added.devices;
}

void Mmap::check_access_token(const Dev& dev, const uint8_t* token, size_t size) const {
    require_unstarted("the token",
                      imported() || exported_ ? DOCA_ERROR_NOT_PERMITTED : DOCA_ERROR_BAD_STATE);
    non_null(token, "the token");
    check_range(size, 1, max_token_size, "the token's size");
    require_device(dev.function());
}

void Mmap::require_device(const lab::Function& function) const {
    if ((devices_ & device_bit(function)) != 0) return;
    refuse_state(handle.subject(), fmt::format("{} was not added to the mmap", function.name),
                 DOCA_ERROR_NOT_FOUND);
}

void Mmap::enable_thread_safety() {
    if ((memory_key_ && !imported()) || buf_count_ != 0) {
        refuse_state(handle.subject(), "the mmap is started or has buffers",
                     DOCA_ERROR_NOT_PERMITTED);
    }
    thread_safe_ = true;
}

void Mmap::start() {
    // The reference forbids starting an export or an import, but programs do so on the card.
    if (memory_key_) return;
    if (import_) {
        memory_key_ = register_import(*import_, handle.subject(), devices_);
        if (diag::checking()) listed_.emplace(key(), *range_, RegisteredRange::Kind::imported);
        return;
    }
    const uint32_t rights = rights_of(config_.permissions);
    if (!bus_ && !on_dpa_)
        pinned_.emplace(range(), (rights & device::write_rights) != 0, handle.subject());
    if (on_dpa_) devices_ = device::all_domains;  // The DPA's heap takes no add_dev.
    memory_key_ = std::make_unique<device::MemoryKey>(
        device::Region{.range = range(),
                       .rights = rights,
                       .domains = devices_,
                       .kind = bus_ ? device::Region::Kind::bus : device::Region::Kind::memory,
                       .shareable = !bus_ && fabric::looks_shareable(range().begin)},
        device::KeyRecord{.subject = handle.subject(), .bus = bus_});
    // A shared file's pages are the same ones when it is mapped again.
    if (pinned_ && diag::checking() && !memory_key_->entry().region.shareable)
        listed_.emplace(key(), *range_, RegisteredRange::Kind::own);
    ever_started_ = free_.due = true;
}

void Mmap::check_destroyable() const {
    if (buf_count_ == 0) return;
    refuse_state(handle.subject(),
                 fmt::format("{} of its buffers have not been released", buf_count_),
                 DOCA_ERROR_NOT_PERMITTED);
}

void Mmap::stop() {
    check_destroyable();
    unregister();
    exported_ = false;
}

device::Key Mmap::key() const {
    if (!memory_key_) refuse_state(handle.subject(), "the mmap is not started");
    return memory_key_->key();
}

device::Key Mmap::key_for(const lab::Function& function) const {
    if (!memory_key_)
        refuse_state(handle.subject(), "the mmap is not started", DOCA_ERROR_NOT_PERMITTED);
    require_device(function);
    return memory_key_->key();
}

device::Key Mmap::own_key_of(const Dev& dev) {
    const device::Key shared = key_for(dev);
    if (on_dpa_ || std::has_single_bit(devices_)) return shared;
    return key_only_in(device_bit(dev.function()));
}

device::Key Mmap::key_in(device::Domain domain, doca_error_t absent) {
    const device::Key shared = key();
    if (on_dpa_) return shared;
    if (find_added(domain) == added_.end())
        refuse_state(handle.subject(), "no device of that domain was added to the mmap", absent);
    return domain.number == 0 ? shared : key_only_in(domain);
}

device::Key Mmap::key_only_in(device::Domain domain) {
    device::Region region = memory_key_->entry().region;
    region.domains = domain.devices;
    region.domain_number = domain.number;
    const std::lock_guard lock(device_keys_mutex_);
    return device_keys_
        .try_emplace({domain.devices, domain.number}, region, device::key_record(key()))
        .first->second.key();
}

// A DPU offers its host's memory to the network like this. Peers are served by our device thread.
const device::Descriptor::Bytes& Mmap::relay_over(device::Descriptor::Kind kind, const Dev& dev) {
    using namespace device;
    const KeyRecord& origin = key_record(key_for(dev));
    uint32_t rights = memory_key_->entry().region.rights;
    if (kind != Descriptor::Kind::rdma_memory || (rights & pci_rights) == 0) {
        refuse_state(handle.subject(), "an imported mmap can be exported only from PCI to RDMA",
                     DOCA_ERROR_NOT_PERMITTED);
    }
    rights |= (rights & pci_write) != 0 ? rdma_read | rdma_write : uint32_t{rdma_read};
    if (!relay_)
        relay_ = register_import(
            {{.rights = static_cast<uint16_t>(rights), .key = origin.remote, .range = *range_},
             origin.owner},
            handle.subject());
    exported_ = true;
    return rdma_descriptor_ = export_key(*relay_, kind, rdma_rights, device_bit(dev.function()));
}

const device::Descriptor::Bytes& Mmap::export_over(device::Descriptor::Kind kind, const Dev& dev) {
    if (imported()) return relay_over(kind, dev);
    if (bus_) refuse_unsupported("exporting the mmap of an emulated function");
    key_for(dev);
    const bool pci = kind == device::Descriptor::Kind::pci_memory;
    const uint32_t rights = pci ? device::pci_rights : device::rdma_rights;
    if ((config_.permissions & rights) == 0) {
        throw Violation(diag::mmap_permission, DOCA_ERROR_NOT_PERMITTED,
                        fmt::format("the export needs one of {}, but the mmap allows only {}",
                                    device::describe_rights(rights),
                                    device::describe_rights(config_.permissions)),
                        handle.subject());
    }
    device::Descriptor::Bytes& descriptor = pci ? pci_descriptor_ : rdma_descriptor_;
    descriptor = export_key(*memory_key_, kind, rights, device_bit(dev.function()));
    exported_ = true;
    return descriptor;
}

}  // namespace softdpu::doca
