#include "verbs/commands/method.hpp"

#include <algorithm>

#include "base/guarded.hpp"
#include "verbs/refusal.hpp"

namespace softdpu::verbs {

void copy_in(void* into, Range from) {
    if (from.length != 0 && !guarded::move(into, pointer_to(from.begin), from.length))
        throw Refusal(EFAULT, diag::argument_invalid,
                      fmt::format("{:#x} cannot be read", from.begin));
}

void copy_out(Range to, std::span<const std::byte> bytes) {
    std::vector<std::byte> whole(to.length);
    std::ranges::copy(bytes.first(std::min(bytes.size(), whole.size())), whole.begin());
    if (to.length != 0 && !guarded::move(pointer_to(to.begin), whole.data(), to.length))
        throw Refusal(EFAULT, diag::argument_invalid,
                      fmt::format("{:#x} cannot be written", to.begin));
}

Method::Method(uint64_t address) : address_(address) {
    constexpr size_t most_attributes = 255;
    ib_uverbs_ioctl_hdr header{};
    copy_in(&header, {address, sizeof header});
    if (header.num_attrs > most_attributes ||
        header.length != sizeof header + header.num_attrs * sizeof(ib_uverbs_attr))
        refuse_argument("the length does not match the number of attributes");
    object = header.object_id;
    id = header.method_id;
    attributes_.resize(header.num_attrs);
    copy_in(attributes_.data(), {address + sizeof header, header.length - sizeof header});
}

void Method::set_handle(uint16_t attribute, uint64_t handle) const {
    const auto index = static_cast<size_t>(&required(attribute) - attributes_.data());
    copy_out({address_ + sizeof(ib_uverbs_ioctl_hdr) + index * sizeof(ib_uverbs_attr) +
                  offsetof(ib_uverbs_attr, data),
              sizeof handle},
             handle);
}

std::vector<std::byte> Method::input(uint16_t attribute) const {
    const ib_uverbs_attr* found = find(attribute);
    std::vector<std::byte> bytes(found != nullptr ? found->len : 0);
    if (!bytes.empty())
        copy_in(bytes.data(),
                {bytes.size() <= sizeof found->data ? address_of(&found->data) : found->data,
                 bytes.size()});
    return bytes;
}

Range Method::output(uint16_t attribute) const {
    const ib_uverbs_attr* found = find(attribute);
    const Range range = found != nullptr ? Range{found->data, found->len} : Range{};
    copy_out(range, std::span<const std::byte>());
    return range;
}

const ib_uverbs_attr* Method::find(uint16_t attribute) const {
    const auto found = std::ranges::find(attributes_, attribute, &ib_uverbs_attr::attr_id);
    return found != attributes_.end() ? &*found : nullptr;
}

const ib_uverbs_attr& Method::required(uint16_t attribute) const {
    const ib_uverbs_attr* found = find(attribute);
    if (found == nullptr) refuse_argument(fmt::format("attribute {:#x} is missing", attribute));
    return *found;
}

}  // namespace softdpu::verbs
