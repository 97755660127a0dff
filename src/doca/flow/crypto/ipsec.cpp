#include "doca/flow/crypto/ipsec.hpp"

#include <fmt/format.h>

namespace softdpu::doca {

using net::Drop;
using net::ReplaySyndrome;
using net::Syndrome;

void SecurityAssociation::configure(const neutral::Association& settings) {
    Gcm cipher(settings.key.bytes);
    const std::lock_guard lock(lock_);
    cipher_ = std::move(cipher);
    settings_ = settings;
    settings_.key = {};
    next_ = std::max<uint64_t>(settings.first_number, 1);
    highest_ = next_ - 1;
    seen_.reset();
}

std::optional<neutral::Association> SecurityAssociation::settings() const {
    const std::lock_guard lock(lock_);
    return cipher_ ? std::optional(settings_) : std::nullopt;
}

auto SecurityAssociation::packet_in(net::Frame& frame) const -> std::optional<Packet> {
    const uint32_t header = frame.offset_of(net::Layer::esp);
    if (header == 0 || frame.facts().l3_ok == 0 || frame.facts().fragmented != 0)
        return std::nullopt;
    const uint32_t text = header + net::esp_header_bytes;
    const uint32_t end = frame.ip_end();
    if (text + 2 + settings_.icv_bytes > end) return std::nullopt;
    uint8_t* bytes = frame.edit();
    frame.forget_headers();
    uint8_t* icv = bytes + end - settings_.icv_bytes;
    return Packet{bytes + header, {bytes + text, icv}, {icv, bytes + end}};
}

// A packet carries only the low half of an extended number. It is taken to be the nearest.
uint64_t SecurityAssociation::whole_number(const uint8_t* header) const {
    const auto low = static_cast<uint32_t>(net::load(header + 4, 4));
    const int64_t ahead = static_cast<int32_t>(low - static_cast<uint32_t>(highest_));
    if (!settings_.extended || (ahead < 0 && highest_ < static_cast<uint64_t>(-ahead))) return low;
    return highest_ + static_cast<uint64_t>(ahead);
}

Gcm::Message SecurityAssociation::message_of(const Packet& packet, uint64_t number,
                                             std::array<uint8_t, 12>& associated) const {
    const unsigned number_bytes = settings_.extended ? 8 : 4;
    std::memcpy(associated.data(), packet.header, 4);
    net::store(&associated[4], number_bytes, number);
    Gcm::Message message{{}, {associated.data(), 4 + number_bytes}, packet.text, packet.icv};
    net::store(message.nonce.data(), 4, settings_.salt);
    std::memcpy(&message.nonce[4], packet.header + 8, 8);
    return message;
}

bool SecurityAssociation::expired(uint64_t number) const {
    return settings_.lifetime != 0 && number >= settings_.lifetime;
}

Drop SecurityAssociation::encrypt(net::Frame& frame, bool numbers, bool rehearsal) {
    const std::lock_guard lock(lock_);
    // Going round to 0 would use a nonce twice.
    const bool spent = next_ == 0 || (!settings_.extended && next_ > UINT32_MAX);
    if (!cipher_ || (numbers && spent)) return Drop::no_key;
    const std::optional<Packet> packet = packet_in(frame);
    if (!packet) return Drop::malformed;
    const uint64_t number = numbers ? next_ : whole_number(packet->header);
    net::store(packet->header + 4, 4, number);
    net::store(packet->header + 8, 8, settings_.implicit_iv ^ number);
    std::array<uint8_t, 12> associated{};
    cipher_->seal(message_of(*packet, number, associated));
    if (numbers && expired(number)) frame.meta.replay = ReplaySyndrome::past_lifetime;
    if (numbers && !rehearsal) highest_ = next_++;
    return Drop::none;
}

ReplaySyndrome SecurityAssociation::judge(uint64_t number) const {
    if (expired(number)) return ReplaySyndrome::past_lifetime;
    if (number > highest_) return ReplaySyndrome::none;
    if (highest_ - number >= settings_.window) return ReplaySyndrome::behind_window;
    return seen_[highest_ - number] ? ReplaySyndrome::replayed : ReplaySyndrome::none;
}

void SecurityAssociation::advance_to(uint64_t number) {
    if (number <= highest_) return;
    seen_ <<= number - highest_;
    highest_ = number;
}

void SecurityAssociation::accept(uint64_t number) {
    advance_to(number);
    seen_[highest_ - number] = true;
}

Drop SecurityAssociation::decrypt(net::Frame& frame, bool numbers, bool rehearsal) {
    const std::lock_guard lock(lock_);
    if (!cipher_) return Drop::no_key;
    net::Meta& meta = frame.meta;
    meta.replay = ReplaySyndrome::none;
    meta.ipsec = Syndrome::bad_trailer;
    if (const std::optional<Packet> packet = packet_in(frame)) {
        const uint64_t number = whole_number(packet->header);
        const std::span<uint8_t> text = packet->text;
        std::array<uint8_t, 12> associated{};
        if (!cipher_->open(message_of(*packet, number, associated))) {
            meta.ipsec = Syndrome::bad_icv;
        } else if (text[text.size() - 2] <= text.size() - 2) {
            meta.ipsec = Syndrome::none;
            if (numbers) meta.replay = judge(number);
            if (numbers && !rehearsal && meta.replay == ReplaySyndrome::none) accept(number);
        }
    }
    if (!rehearsal && meta.ipsec != Syndrome::none) ++damaged_;
    if (!rehearsal && meta.replay != ReplaySyndrome::none) ++replayed_;
    return Drop::none;
}

uint64_t SecurityAssociation::number() const {
    const std::lock_guard lock(lock_);
    return highest_;
}

// The program's threads may tell of their packets in any order.
void SecurityAssociation::set_number(uint64_t number) {
    const std::lock_guard lock(lock_);
    advance_to(number);
}

std::string SecurityAssociation::describe() const {
    const std::lock_guard lock(lock_);
    if (!cipher_) return fmt::format("SA {} (not configured)", id_);
    const bool faults = damaged_ != 0 || replayed_ != 0;
    return fmt::format(
        "SA {} (at number {}{})", id_, highest_,
        faults ? fmt::format("; {} damaged, {} out of sequence", damaged_, replayed_) : "");
}

Drop EspStep::apply(net::Frame& frame, bool rehearsal) {
    return encrypts_ ? association_->encrypt(frame, numbers_, rehearsal)
                     : association_->decrypt(frame, numbers_, rehearsal);
}

std::string EspStep::describe() const {
    return fmt::format("{} with {}", encrypts_ ? "encrypt" : "decrypt", association_->describe());
}

}  // namespace softdpu::doca
