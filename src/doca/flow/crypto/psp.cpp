#include "doca/flow/crypto/psp.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

namespace softdpu::doca {
namespace {

constexpr uint32_t psp_icv_bytes = 16;

struct PspPacket {
    Gcm::Message message() const {
        Gcm::Message result{
            {}, {header, text.data()}, text, {text.data() + text.size(), psp_icv_bytes}};
        std::memcpy(result.nonce.data(), header + 4, result.nonce.size());
        return result;
    }

    uint8_t* header;
    std::span<uint8_t> text;  ///< What lies before it is only authenticated.
};

std::optional<PspPacket> psp_packet_in(net::Frame& frame) {
    const uint32_t header = frame.offset_of(net::Layer::psp);
    if (header == 0 || frame.facts().l3_ok == 0) return std::nullopt;
    const uint32_t text = header + net::psp_header_bytes + 4 * (frame.data()[header + 2] & 63U);
    const uint32_t end = frame.ip_end();
    if (text + psp_icv_bytes > end) return std::nullopt;
    uint8_t* bytes = frame.edit();
    frame.forget_headers();
    return PspPacket{bytes + header, {bytes + text, bytes + end - psp_icv_bytes}};
}

// It starts from the time, so that a key which outlives a process gets no IV twice.
uint64_t next_psp_iv() {
    static std::atomic<uint64_t> last{static_cast<uint64_t>(
        std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1))};
    return ++last;
}

void randomise(PspReceiver::Secret& secret) {
    require_openssl(RAND_priv_bytes(secret.bytes.data(), static_cast<int>(secret.bytes.size())) ==
                    1);
}

}  // namespace

void PspSender::configure(net::Bytes key) {
    Gcm cipher(key);
    const std::lock_guard lock(lock_);
    cipher_ = std::move(cipher);
}

net::Drop PspSender::apply(net::Frame& frame, bool /*rehearsal*/) {
    const std::lock_guard lock(lock_);
    if (!cipher_) return net::Drop::no_key;
    const std::optional<PspPacket> packet = psp_packet_in(frame);
    if (!packet) return net::Drop::malformed;
    net::store(packet->header + 8, 8, next_psp_iv());
    cipher_->seal(packet->message());
    frame.sealed_by = this;
    return net::Drop::none;
}

void PspSender::unseal(net::Frame& frame) {
    const std::lock_guard lock(lock_);
    if (const std::optional<PspPacket> packet = psp_packet_in(frame))
        cipher_->open(packet->message());
}

std::string PspSender::describe() const {
    return fmt::format("encrypt with PSP key {}", id_);
}

PspReceiver::Secret::~Secret() {
    OPENSSL_cleanse(bytes.data(), bytes.size());
}

PspReceiver::PspReceiver() {
    for (Secret& master : masters_) randomise(master);
}

void PspReceiver::rotate() {
    Secret fresh;
    randomise(fresh);
    const std::lock_guard lock(lock_);
    active_ ^= 1;
    masters_[active_] = fresh;
    last_spi_ = 0;
    for (Recent& recent : recent_) recent = {};
}

// AES-CMAC in counter mode, over the counter, "Pv" and the version, the SPI and the key's bits.
PspReceiver::Secret PspReceiver::derive(uint32_t spi, size_t key_bytes) const {
    const Secret& master = masters_[spi >> 31];
    Secret key;
    for (size_t block = 0; block < key_bytes / 16; ++block) {
        std::array<uint8_t, 16> input{0,
                                      0,
                                      0,
                                      static_cast<uint8_t>(block + 1),
                                      'P',
                                      'v',
                                      static_cast<uint8_t>(key_bytes == 16 ? '0' : '1')};
        net::store(&input[8], 4, spi);
        net::store(&input[12], 4, 8 * key_bytes);
        require_openssl(EVP_Q_mac(nullptr, "CMAC", nullptr, "AES-256-CBC", nullptr,
                                  master.bytes.data(), master.bytes.size(), input.data(),
                                  input.size(), &key.bytes[16 * block], 16, nullptr) != nullptr);
    }
    return key;
}

auto PspReceiver::new_session(size_t key_bytes) -> std::optional<Session> {
    const std::lock_guard lock(lock_);
    if (last_spi_ == INT32_MAX) return std::nullopt;
    const uint32_t spi = active_ << 31 | ++last_spi_;
    return Session{spi, derive(spi, key_bytes)};
}

net::Syndrome PspReceiver::decrypt(net::Frame& frame) {
    const std::optional<PspPacket> packet = psp_packet_in(frame);
    if (!packet) return net::Syndrome::bad_trailer;
    const unsigned version = packet->header[3] >> 2 & 15;
    if (version > 1) return net::Syndrome::bad_icv;
    const auto spi = static_cast<uint32_t>(net::load(packet->header + 4, 4));
    const size_t key_bytes = size_t{16} << version;
    Recent& recent = recent_[spi % recent_.size()];
    if (recent.spi != spi || recent.key_bytes != key_bytes)
        recent = {spi, key_bytes, Gcm({derive(spi, key_bytes).bytes.data(), key_bytes})};
    return recent.cipher->open(packet->message()) ? net::Syndrome::none : net::Syndrome::bad_icv;
}

net::Drop PspReceiver::apply(net::Frame& frame, bool rehearsal) {
    const std::lock_guard lock(lock_);
    frame.sealed_by = nullptr;
    frame.meta.psp = decrypt(frame);
    if (!rehearsal && frame.meta.psp != net::Syndrome::none) ++damaged_;
    return net::Drop::none;
}

std::string PspReceiver::describe() const {
    const std::lock_guard lock(lock_);
    return damaged_ == 0 ? "decrypt PSP" : fmt::format("decrypt PSP ({} damaged)", damaged_);
}

}  // namespace softdpu::doca
