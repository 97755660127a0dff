#include "doca/flow/crypto/key_bulk.hpp"

#include "doca/common/object/violation.hpp"

namespace softdpu::doca {

KeyBulk::KeyBulk(std::shared_ptr<PspReceiver> receiver, doca_flow_crypto_key_type type,
                 uint32_t count)
    : receiver_(std::move(receiver)),
      key_bytes_(size_t{16} << in_range(type, 0, DOCA_FLOW_CRYPTO_KEY_256, "the key's type")),
      sessions_(in_range(count, 1, 1U << 24, "the number of keys")) {}

void KeyBulk::generate() {
    for (std::optional<PspReceiver::Session>& session : sessions_) {
        session = receiver_->new_session(key_bytes_);
        if (!session)
            refuse_limit(handle.subject(), "the master key has no SPI left; rotate it",
                         DOCA_ERROR_DRIVER);
    }
}

size_t KeyBulk::checked_index(uint32_t index) const {
    return in_range(index, 0, sessions_.size() - 1, "the index");
}

void KeyBulk::get(uint32_t index, uint32_t* spi, uint32_t* key) const {
    const std::optional<PspReceiver::Session>& session = sessions_[checked_index(index)];
    if (!session)
        refuse_state(handle.subject(), "that key has not been generated, or has been wiped");
    non_null(key, "the room for the key");
    out(spi) = session->spi;
    std::memcpy(key, session->key.bytes.data(), key_bytes_);
}

void KeyBulk::wipe(uint32_t index) {
    sessions_[checked_index(index)].reset();
}

void KeyBulk::clear() {
    std::ranges::fill(sessions_, std::nullopt);
}

}  // namespace softdpu::doca
