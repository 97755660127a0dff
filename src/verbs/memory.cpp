#include "verbs/memory.hpp"

#include <bitset>

#include "base/fork.hpp"
#include "device/memory/dmabuf.hpp"
#include "verbs/context.hpp"

namespace softdpu::verbs {
namespace {

struct DomainNumbers {
    std::bitset<UINT16_MAX + 1> taken{1};  ///< DOCA has 0.
    uint16_t last = 0;
};
PerProcess<DomainNumbers> domain_numbers;

/// What a bind names by key. Binds run outside the lock that commands take.
struct Bindable {
    std::mutex mutex;
    std::map<device::Key, const MemoryRegion*> regions;
    std::map<uint16_t, MemoryWindow*> windows;  ///< By index, since a bind changes the key.
};
PerProcess<Bindable> bindable;

struct InlineDataKey {
    device::MemoryKey key{{.range = {0, UINT64_MAX}}, {}};
};
PerProcess<InlineDataKey> inline_data;

void check_access(uint32_t access) {
    constexpr uint32_t known = 2 * IBV_ACCESS_HUGETLB - 1;
    if ((access & ~(known | IBV_ACCESS_OPTIONAL_RANGE)) != 0)
        refuse_argument(fmt::format("the access flags {:#x} have unknown bits", access));
    if ((access & IBV_ACCESS_ON_DEMAND) != 0) refuse_unsupported("on-demand paging");
    if ((access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)) != 0 &&
        (access & IBV_ACCESS_LOCAL_WRITE) == 0)
        refuse_argument(
            "IBV_ACCESS_REMOTE_WRITE and IBV_ACCESS_REMOTE_ATOMIC need IBV_ACCESS_LOCAL_WRITE too");
}

Range pinnable_range(Range memory, uint32_t access) {
    check_access(access);
    // The kernel asks only that it touch a page.
    if ((memory.length == 0 && memory.begin % page_size() == 0) || memory.end() < memory.begin)
        refuse_argument(fmt::format("{} bytes at {:#x} are no range", memory.length, memory.begin));

    const bool writable = (access & (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND)) != 0;
    const device::Pinning pinning = device::try_pinning(memory, writable);
    if (pinning != device::Pinning::possible) {
        throw Refusal(EFAULT, diag::argument_invalid,
                      fmt::format("the {} bytes at {:#x} {}", memory.length, memory.begin,
                                  pinning == device::Pinning::read_only
                                      ? "are read-only, but the access flags allow writing"
                                      : "are not all mapped and readable"),
                      {}, "check the address, the length and the access flags");
    }
    return memory;
}

device::Region checked_region(const MemoryRegion::Shape& shape) {
    const uint64_t first = shape.first_address;
    if (first + shape.memory.length < first)
        refuse_argument(fmt::format("{} bytes at {:#x} are no range", shape.memory.length, first));
    if ((shape.memory.begin - first) % page_size() != 0)
        refuse_argument("the iova and the address must lie equally far into a page");
    const Range memory = pinnable_range(shape.memory, shape.access);
    return {.range = {shape.first_address, memory.length},
            .location = memory.begin - shape.first_address,
            .rights = rights_of(shape.access),
            .domains = shape.pd->domain().devices,
            .shareable = fabric::looks_shareable(memory.begin),
            .domain_number = shape.pd->domain().number};
}

device::Region empty_region(const ProtectionDomain& pd) {
    return {.domains = pd.domain().devices, .domain_number = pd.domain().number};
}

}  // namespace

device::Key inline_data_key() {
    return inline_data.get().key.key();
}

uint32_t rights_of(uint32_t access) {
    const auto right = [&](uint32_t flag, uint32_t granted) {
        return (access & flag) != 0 ? granted : 0;
    };
    return right(IBV_ACCESS_LOCAL_WRITE, device::local_write) |
           right(IBV_ACCESS_REMOTE_READ, device::rdma_read) |
           right(IBV_ACCESS_REMOTE_WRITE, device::rdma_write) |
           right(IBV_ACCESS_REMOTE_ATOMIC, device::rdma_atomic);
}

Range part_of_dmabuf(int fd, Range part) {
    const auto dmabuf = device::Dmabuf::at(fd);
    if (dmabuf ? !dmabuf->of_this_process : device::Dmabuf::is_kernels(fd))
        refuse_unsupported("the dma-bufs of real drivers, or of other processes");
    if (!dmabuf)
        throw Refusal(EBADF, diag::argument_invalid, fmt::format("{} is not a dma-buf", fd));
    if (!Range{0, dmabuf->range.length}.contains(part.begin, part.length)) {
        refuse_argument(fmt::format("{} bytes at offset {} are not inside the dma-buf's {} bytes",
                                    part.length, part.begin, dmabuf->range.length));
    }
    return {dmabuf->range.begin + part.begin, part.length};
}

UserMemory::UserMemory(Context& context, Range memory, uint32_t access)
    : Object(context, kind), range_(pinnable_range(memory, access)), locked_(memory, subject) {}

uint64_t UserMemory::address_of(Range part, const char* name) const {
    if (Range{0, range_.length}.contains(part.begin, part.length)) return range_.begin + part.begin;
    refuse_argument(fmt::format("{} takes {} bytes at offset {}, but its memory has {}", name,
                                part.length, part.begin, range_.length),
                    subject);
}

ProtectionDomain::ProtectionDomain(Context& context) : Object(context, kind) {
    DomainNumbers& numbers = domain_numbers.get();
    while (numbers.taken[numbers.last]) ++numbers.last;
    numbers.taken[numbers.last] = true;
    domain_ = {1U << context.function.index, numbers.last++};
}

ProtectionDomain::~ProtectionDomain() {
    become_docas();
}

void ProtectionDomain::become_docas() {
    if (domain_.number != 0) domain_numbers.get().taken[std::exchange(domain_.number, 0)] = false;
}

MemoryRegion::MemoryRegion(Context& context, const Shape& shape)
    : Object(context, kind),
      shape_(shape),
      pd_(std::in_place, shape.pd),
      key_(checked_region(shape), {.subject = subject}),
      locked_(std::in_place, shape.memory, subject) {
    const std::lock_guard lock(bindable.get().mutex);
    bindable.get().regions[key()] = this;
}

MemoryRegion::~MemoryRegion() {
    const std::lock_guard lock(bindable.get().mutex);
    bindable.get().regions.erase(key());
    unbind_windows();
}

void MemoryRegion::reshape(const Shape& shape) {
    const device::Region region = checked_region(shape);
    const std::lock_guard lock(bindable.get().mutex);
    unbind_windows();
    key_.rebind(static_cast<uint8_t>(key()), region);
    shape_ = shape;
    pd_.emplace(shape.pd);
    locked_.emplace(shape.memory, subject);
}

// On the card a window leads through its region's key, so it stops working when that does.
void MemoryRegion::unbind_windows() {
    if ((shape_.access & IBV_ACCESS_MW_BIND) == 0) return;
    for (const auto& [index, window] : bindable.get().windows) {
        if (window->bound_to_ == this) window->unbind(static_cast<uint8_t>(window->key()));
    }
}

MemoryWindow::MemoryWindow(Context& context, ProtectionDomain& pd, bool of_type_2)
    : Object(context, kind),
      pd_(&pd),
      of_type_2_(of_type_2),
      key_(empty_region(pd), {.subject = subject}) {
    unbind(0);  // Programs that choose the low byte of a key count on the rest, and on this start.
    const std::lock_guard lock(bindable.get().mutex);
    bindable.get().windows[device::key_index(key())] = this;
}

MemoryWindow::~MemoryWindow() {
    const std::lock_guard lock(bindable.get().mutex);
    bindable.get().windows.erase(device::key_index(key()));
}

std::optional<std::string> MemoryWindow::change(const device::mlx5::Binding& binding,
                                                device::Domain domain, uint32_t queue_pair) {
    const std::lock_guard lock(bindable.get().mutex);
    const auto found = bindable.get().windows.find(device::key_index(binding.window));
    if (found == bindable.get().windows.end() || found->second->key() >> 8 != binding.window >> 8)
        return fmt::format("{:#x} is not the key of a memory window", binding.window);
    MemoryWindow& window = *found->second;
    if (!window.pd_->domain().meets(domain))
        return "the window is in another protection domain than the queue pair";
    if (binding.of_type_2 != window.of_type_2_) {
        return window.of_type_2_ ? "ibv_bind_mw takes only a window of type 1"
                                 : "only a window of type 2 can be invalidated";
    }
    if (!binding.unbinds) return window.bind(binding, queue_pair);
    if (!binding.of_type_2) {
        window.unbind(binding.tag);
    } else if (window.bound_to_ == nullptr) {
        return "the window is not bound; and one of type 2 cannot be bound to 0 bytes";
    } else if (window.key_.entry().region.connection != queue_pair) {
        return "the window was bound through another queue pair";
    } else {
        window.unbind(static_cast<uint8_t>(window.key()));
    }
    return std::nullopt;
}

std::optional<std::string> MemoryWindow::bind(const device::mlx5::Binding& binding,
                                              uint32_t queue_pair) {
    if (of_type_2_ && bound_to_ != nullptr)
        return "the window is still bound, and one of type 2 must be invalidated first";
    const device::Segment memory = binding.memory;
    const auto found = bindable.get().regions.find(memory.key);
    if (found == bindable.get().regions.end())
        return fmt::format("{:#x} is not the key of a registered region", memory.key);
    const MemoryRegion& owner = *found->second;
    device::Region region = owner.region();
    if (!region.domain().meets(pd_->domain()))
        return "the region is in another protection domain than the window";
    if ((owner.shape().access & IBV_ACCESS_MW_BIND) == 0)
        return "the region was registered without IBV_ACCESS_MW_BIND";
    if ((binding.rights & device::write_rights) != 0 && (region.rights & device::local_write) == 0)
        return "a window that allows writing needs a region with IBV_ACCESS_LOCAL_WRITE";
    if (!region.range.contains(memory.address, memory.length)) {
        return fmt::format("the {} bytes at {:#x} are not inside the region's {} bytes at {:#x}",
                           memory.length, memory.address, region.range.length, region.range.begin);
    }
    region.location += memory.address - binding.first_address;
    region.range = {binding.first_address, memory.length};
    region.rights = binding.rights;
    region.connection = of_type_2_ ? queue_pair : 0;
    key_.rebind(binding.tag, region);
    bound_to_ = &owner;
    return std::nullopt;
}

void MemoryWindow::unbind(uint8_t tag) {
    key_.rebind(tag, empty_region(*pd_));
    bound_to_ = nullptr;
}

}  // namespace softdpu::verbs
