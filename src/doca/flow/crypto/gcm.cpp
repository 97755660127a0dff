#include "doca/flow/crypto/gcm.hpp"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <stdexcept>

namespace softdpu::doca {
namespace {

// EVP_CIPHER_CTX_ctrl would build the same, more slowly.
std::array<OSSL_PARAM, 2> icv_parameter(std::span<uint8_t> icv) {
    return {OSSL_PARAM_construct_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, icv.data(), icv.size()),
            OSSL_PARAM_construct_end()};
}

}  // namespace

void require_openssl(bool succeeded) {
    if (!succeeded) throw std::runtime_error("a call of OpenSSL has failed");
}

Gcm::Gcm(net::Bytes key) : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
    const EVP_CIPHER* cipher = key.size() == 16 ? EVP_aes_128_gcm() : EVP_aes_256_gcm();
    require_openssl(context_ && EVP_CipherInit_ex2(context_.get(), cipher, key.data(), nullptr, 1,
                                                   nullptr) == 1);
}

void Gcm::run(const Message& message, bool encrypts) {
    EVP_CIPHER_CTX* context = context_.get();
    const auto& [nonce, associated, text, icv] = message;
    int length = 0;
    require_openssl(EVP_CipherInit_ex2(context, nullptr, nullptr, nonce.data(), encrypts ? 1 : 0,
                                       nullptr) == 1 &&
                    EVP_CipherUpdate(context, nullptr, &length, associated.data(),
                                     static_cast<int>(associated.size())) == 1 &&
                    EVP_CipherUpdate(context, text.data(), &length, text.data(),
                                     static_cast<int>(text.size())) == 1);
}

void Gcm::seal(const Message& message) {
    run(message, true);
    int length = 0;
    require_openssl(EVP_CipherFinal_ex(context_.get(), message.icv.data(), &length) == 1 &&
                    EVP_CIPHER_CTX_get_params(context_.get(), icv_parameter(message.icv).data()) ==
                        1);
}

bool Gcm::open(const Message& message) {
    run(message, false);
    int length = 0;
    require_openssl(EVP_CIPHER_CTX_set_params(context_.get(), icv_parameter(message.icv).data()) ==
                    1);
    if (EVP_CipherFinal_ex(context_.get(), message.icv.data(), &length) == 1) return true;
    run(message, true);
    return false;
}

}  // namespace softdpu::doca
