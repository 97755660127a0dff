// Started contexts of the four libraries, with every type of task configured.
#pragma once

#include <doca_aes_gcm.h>
#include <doca_compress.h>
#include <doca_erasure_coding.h>
#include <doca_sha.h>

#include "support/api.hpp"

namespace softdpu::test {

inline const uint8_t* bytes_of(const std::string& text) {
    return reinterpret_cast<const uint8_t*>(text.data());
}

/// Seeded text that compresses to about a third.
inline std::string prose(size_t length, unsigned seed = 1) {
    const std::string letters = pattern(2048, seed);
    std::string text;
    for (const char choice : pattern(length / 4 + 1, seed + 1)) {
        text += letters.substr(8 * size_t{static_cast<uint8_t>(choice)}, 4 + (choice & 3));
    }
    text.resize(length);
    return text;
}

class Accelerator : public Context {
public:
    using Context::Context;

    /// A failure stops the context, so this starts it again.
    doca_error_t run(doca_task* task) {
        const doca_error_t result = card.wait(submit(task));
        if (result == DOCA_SUCCESS) return result;
        stop();
        OK(doca_ctx_start(ctx));
        return result;
    }
};

class Sha : public Accelerator {
public:
    explicit Sha(const Card& card) : Accelerator(card) {
        // A partial task outlives its parts.
        const auto keep = [](auto*, doca_data, doca_data) {};
        OK(doca_sha_task_hash_set_conf(sha, finish_op, finish_op, 2));
        OK(doca_sha_task_partial_hash_set_conf(sha, keep, keep, 0));
        start(doca_sha_as_ctx(sha));
    }
    ~Sha() { stop(); }

    doca_task* hash(doca_sha_algorithm algorithm, const doca_buf* from, doca_buf* to) const {
        return doca_sha_task_hash_as_task(
            query(doca_sha_task_hash_alloc_init, sha, algorithm, from, to, doca_data{}));
    }

    const Own<doca_sha> sha{query(doca_sha_create, card.dev), doca_sha_destroy};
};

struct Sealing {
    doca_aes_gcm_key* key = nullptr;
    std::string iv = std::string(12, 'v');
    uint32_t tag = 16;
    uint32_t aad = 0;
};

class AesGcm : public Accelerator {
public:
    explicit AesGcm(const Card& card) : Accelerator(card) {
        OK(doca_aes_gcm_task_encrypt_set_conf(aes, finish_op, finish_op, 4));
        OK(doca_aes_gcm_task_decrypt_set_conf(aes, finish_op, finish_op, 4));
        start(doca_aes_gcm_as_ctx(aes));
    }
    ~AesGcm() { stop(); }

    Own<doca_aes_gcm_key> key(const std::string& raw) const {
        return {query(doca_aes_gcm_key_create, aes, raw.data(),
                      raw.size() == 16 ? DOCA_AES_GCM_KEY_128 : DOCA_AES_GCM_KEY_256),
                doca_aes_gcm_key_destroy};
    }
    doca_task* encrypt(const Sealing& how, const doca_buf* from, doca_buf* to) const {
        return doca_aes_gcm_task_encrypt_as_task(
            query(doca_aes_gcm_task_encrypt_alloc_init, aes, from, to, how.key, bytes_of(how.iv),
                  how.iv.size(), how.tag, how.aad, doca_data{}));
    }
    doca_task* decrypt(const Sealing& how, const doca_buf* from, doca_buf* to) const {
        return doca_aes_gcm_task_decrypt_as_task(
            query(doca_aes_gcm_task_decrypt_alloc_init, aes, from, to, how.key, bytes_of(how.iv),
                  how.iv.size(), how.tag, how.aad, doca_data{}));
    }

    const Own<doca_aes_gcm> aes{query(doca_aes_gcm_create, card.dev), doca_aes_gcm_destroy};
};

/// It keeps the newest task of each type, whose checksums stay readable after it is freed.
class Compress : public Accelerator {
public:
    explicit Compress(const Card& card) : Accelerator(card) {
        OK(doca_compress_task_compress_deflate_set_conf(compress, finish_op, finish_op, 4));
        OK(doca_compress_task_decompress_deflate_set_conf(compress, finish_op, finish_op, 4));
        OK(doca_compress_task_decompress_lz4_block_set_conf(compress, finish_op, finish_op, 4));
        OK(doca_compress_task_decompress_lz4_stream_set_conf(compress, finish_op, finish_op, 4));
        start(doca_compress_as_ctx(compress));
    }
    ~Compress() { stop(); }

    doca_task* deflate(const doca_buf* from, doca_buf* to) {
        deflation =
            query(doca_compress_task_compress_deflate_alloc_init, compress, from, to, doca_data{});
        return doca_compress_task_compress_deflate_as_task(deflation);
    }
    doca_task* inflate(const doca_buf* from, doca_buf* to) {
        inflation = query(doca_compress_task_decompress_deflate_alloc_init, compress, from, to,
                          doca_data{});
        return doca_compress_task_decompress_deflate_as_task(inflation);
    }
    doca_task* lz4_block(const doca_buf* from, doca_buf* to) {
        block = query(doca_compress_task_decompress_lz4_block_alloc_init, compress, from, to,
                      doca_data{});
        return doca_compress_task_decompress_lz4_block_as_task(block);
    }
    doca_task* lz4_stream(bool checksums, bool independent, const doca_buf* from, doca_buf* to) {
        stream = query(doca_compress_task_decompress_lz4_stream_alloc_init, compress, checksums,
                       independent, from, to, doca_data{});
        return doca_compress_task_decompress_lz4_stream_as_task(stream);
    }

    const Own<doca_compress> compress{query(doca_compress_create, card.dev), doca_compress_destroy};
    doca_compress_task_compress_deflate* deflation = nullptr;
    doca_compress_task_decompress_deflate* inflation = nullptr;
    doca_compress_task_decompress_lz4_block* block = nullptr;
    doca_compress_task_decompress_lz4_stream* stream = nullptr;
};

class Coder : public Accelerator {
public:
    using Matrix = Own<doca_ec_matrix>;

    explicit Coder(const Card& card) : Accelerator(card) {
        OK(doca_ec_task_galois_mul_set_conf(ec, finish_op, finish_op, 4));
        OK(doca_ec_task_create_set_conf(ec, finish_op, finish_op, 4));
        OK(doca_ec_task_update_set_conf(ec, finish_op, finish_op, 4));
        OK(doca_ec_task_recover_set_conf(ec, finish_op, finish_op, 4));
        start(doca_ec_as_ctx(ec));
    }
    ~Coder() { stop(); }

    Matrix coding(size_t data, size_t redundancy,
                  doca_ec_matrix_type type = DOCA_EC_MATRIX_TYPE_CAUCHY) const {
        return {query(doca_ec_matrix_create, ec, type, data, redundancy), doca_ec_matrix_destroy};
    }
    Matrix updating(const Matrix& code, std::vector<uint32_t> changed) const {
        return {query(doca_ec_matrix_create_update, ec, code, changed.data(), changed.size()),
                doca_ec_matrix_destroy};
    }
    Matrix recovering(const Matrix& code, std::vector<uint32_t> missing) const {
        return {query(doca_ec_matrix_create_recover, ec, code, missing.data(), missing.size()),
                doca_ec_matrix_destroy};
    }

    doca_task* multiply(const Matrix& matrix, const doca_buf* from, doca_buf* to) const {
        return doca_ec_task_galois_mul_as_task(
            query(doca_ec_task_galois_mul_allocate_init, ec, matrix, from, to, doca_data{}));
    }
    doca_task* create(const Matrix& matrix, const doca_buf* from, doca_buf* to) const {
        return doca_ec_task_create_as_task(
            query(doca_ec_task_create_allocate_init, ec, matrix, from, to, doca_data{}));
    }
    doca_task* update(const Matrix& matrix, const doca_buf* from, doca_buf* to) const {
        return doca_ec_task_update_as_task(
            query(doca_ec_task_update_allocate_init, ec, matrix, from, to, doca_data{}));
    }
    doca_task* recover(const Matrix& matrix, const doca_buf* from, doca_buf* to) const {
        return doca_ec_task_recover_as_task(
            query(doca_ec_task_recover_allocate_init, ec, matrix, from, to, doca_data{}));
    }

    const Own<doca_ec> ec{query(doca_ec_create, card.dev), doca_ec_destroy};
};

}  // namespace softdpu::test
