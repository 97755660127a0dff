// What comes from other processes: descriptors, socket messages, Comch's news and UROM's packets.
#include <cstdlib>
#include <cstring>

#include "device/memory/descriptor.hpp"
#include "doca/comch/exchange.hpp"
#include "doca/urom/protocol.hpp"
#include "fabric/local/message.hpp"

namespace {

using softdpu::device::Descriptor;

void check_descriptor(std::span<const std::byte> bytes) {
    try {
        const Descriptor descriptor = Descriptor::decode(bytes);
        if (descriptor.range.end() < descriptor.range.begin) std::abort();
        if (Descriptor::decode(descriptor.encode()).key != descriptor.key) std::abort();
    } catch (const softdpu::diag::Failure&) {
        // A refusal is a right answer.
    }
}

template <class Body>
void check_urom(std::string_view bytes) {
    using namespace softdpu::urom;
    try {
        if (!bytes.starts_with(encode(Decoder(bytes).next<Body>()))) std::abort();
    } catch (const std::runtime_error&) {
        // So is this.
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const auto bytes = std::as_bytes(std::span(data, size));
    check_descriptor(bytes);
    if (size >= sizeof(Descriptor)) {  // Gets any fields past the checksum.
        Descriptor fields;
        std::memcpy(&fields, data, sizeof fields);
        check_descriptor(fields.encode());
    }
    const auto message = softdpu::fabric::decode_message(bytes);
    if (message && message->type > softdpu::fabric::MessageType::reject) std::abort();
    const auto news = softdpu::doca::ConsumerNews::decode(bytes);
    if (news && news->immediate_capacity > softdpu::device::ImmediateData::capacity) std::abort();
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    check_urom<softdpu::urom::Catalogue>(text);
    check_urom<softdpu::urom::Wish>(text);
    check_urom<softdpu::urom::Members>(text);
    return 0;
}
