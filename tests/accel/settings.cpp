// Tasks may be allocated empty and filled in later.
#include "accel/fixture.hpp"

namespace softdpu::test {
namespace {

using Settings = Accelerated;

TEST_F(Settings, OfAHash) {
    const Sha sha(card);
    auto* task = query(doca_sha_task_hash_alloc_init, sha.sha, DOCA_SHA_ALGORITHM_SHA1, nullptr,
                       nullptr, doca_data{});
    EXPECT_KEEPS(task, doca_sha_task_hash_set_src, doca_sha_task_hash_get_src, spare.source());
    EXPECT_KEEPS(task, doca_sha_task_hash_set_dst, doca_sha_task_hash_get_dst, spare.destination());
    EXPECT_KEEPS(task, doca_sha_task_hash_set_algorithm, doca_sha_task_hash_get_algorithm,
                 DOCA_SHA_ALGORITHM_SHA512);
    doca_task_free(doca_sha_task_hash_as_task(task));
}

TEST_F(Settings, OfAnEncryption) {
    const AesGcm aes(card);
    const auto key = aes.key(pattern(16));
    const std::string iv = "123";
    uint32_t length = 0;
    auto* task = query(doca_aes_gcm_task_encrypt_alloc_init, aes.aes, nullptr, nullptr, nullptr,
                       nullptr, 0, 0, 0, doca_data{});
    EXPECT_KEEPS(task, doca_aes_gcm_task_encrypt_set_src, doca_aes_gcm_task_encrypt_get_src,
                 spare.source());
    EXPECT_KEEPS(task, doca_aes_gcm_task_encrypt_set_dst, doca_aes_gcm_task_encrypt_get_dst,
                 spare.destination());
    EXPECT_KEEPS(task, doca_aes_gcm_task_encrypt_set_key, doca_aes_gcm_task_encrypt_get_key,
                 static_cast<doca_aes_gcm_key*>(key));
    EXPECT_KEEPS(task, doca_aes_gcm_task_encrypt_set_tag_size,
                 doca_aes_gcm_task_encrypt_get_tag_size, 12U);
    EXPECT_KEEPS(task, doca_aes_gcm_task_encrypt_set_aad_size,
                 doca_aes_gcm_task_encrypt_get_aad_size, 7U);
    doca_aes_gcm_task_encrypt_set_iv(task, bytes_of(iv), 3);
    EXPECT_EQ(doca_aes_gcm_task_encrypt_get_iv(task, &length), bytes_of(iv));
    EXPECT_EQ(length, 3);
    doca_task_free(doca_aes_gcm_task_encrypt_as_task(task));
}

TEST_F(Settings, OfADecryption) {
    const AesGcm aes(card);
    const auto key = aes.key(pattern(16));
    const std::string iv = "123";
    uint32_t length = 0;
    auto* task = query(doca_aes_gcm_task_decrypt_alloc_init, aes.aes, nullptr, nullptr, nullptr,
                       nullptr, 0, 0, 0, doca_data{});
    EXPECT_KEEPS(task, doca_aes_gcm_task_decrypt_set_src, doca_aes_gcm_task_decrypt_get_src,
                 spare.source());
    EXPECT_KEEPS(task, doca_aes_gcm_task_decrypt_set_dst, doca_aes_gcm_task_decrypt_get_dst,
                 spare.destination());
    EXPECT_KEEPS(task, doca_aes_gcm_task_decrypt_set_key, doca_aes_gcm_task_decrypt_get_key,
                 static_cast<doca_aes_gcm_key*>(key));
    EXPECT_KEEPS(task, doca_aes_gcm_task_decrypt_set_tag_size,
                 doca_aes_gcm_task_decrypt_get_tag_size, 12U);
    EXPECT_KEEPS(task, doca_aes_gcm_task_decrypt_set_aad_size,
                 doca_aes_gcm_task_decrypt_get_aad_size, 7U);
    doca_aes_gcm_task_decrypt_set_iv(task, bytes_of(iv), 3);
    EXPECT_EQ(doca_aes_gcm_task_decrypt_get_iv(task, &length), bytes_of(iv));
    EXPECT_EQ(length, 3);
    doca_task_free(doca_aes_gcm_task_decrypt_as_task(task));
}

TEST_F(Settings, OfADeflation) {
    const Compress codec(card);
    auto* task = query(doca_compress_task_compress_deflate_alloc_init, codec.compress, nullptr,
                       nullptr, doca_data{});
    EXPECT_KEEPS(task, doca_compress_task_compress_deflate_set_src,
                 doca_compress_task_compress_deflate_get_src, spare.source());
    EXPECT_KEEPS(task, doca_compress_task_compress_deflate_set_dst,
                 doca_compress_task_compress_deflate_get_dst, spare.destination());
    doca_task_free(doca_compress_task_compress_deflate_as_task(task));
}

TEST_F(Settings, OfAnInflation) {
    const Compress codec(card);
    auto* task = query(doca_compress_task_decompress_deflate_alloc_init, codec.compress, nullptr,
                       nullptr, doca_data{});
    EXPECT_KEEPS(task, doca_compress_task_decompress_deflate_set_src,
                 doca_compress_task_decompress_deflate_get_src, spare.source());
    EXPECT_KEEPS(task, doca_compress_task_decompress_deflate_set_dst,
                 doca_compress_task_decompress_deflate_get_dst, spare.destination());
    doca_task_free(doca_compress_task_decompress_deflate_as_task(task));
}

TEST_F(Settings, OfAnLz4Block) {
    const Compress codec(card);
    auto* task = query(doca_compress_task_decompress_lz4_block_alloc_init, codec.compress, nullptr,
                       nullptr, doca_data{});
    EXPECT_KEEPS(task, doca_compress_task_decompress_lz4_block_set_src,
                 doca_compress_task_decompress_lz4_block_get_src, spare.source());
    EXPECT_KEEPS(task, doca_compress_task_decompress_lz4_block_set_dst,
                 doca_compress_task_decompress_lz4_block_get_dst, spare.destination());
    doca_task_free(doca_compress_task_decompress_lz4_block_as_task(task));
}

TEST_F(Settings, OfAnLz4Stream) {
    const Compress codec(card);
    auto* task = query(doca_compress_task_decompress_lz4_stream_alloc_init, codec.compress, 0, 0,
                       nullptr, nullptr, doca_data{});
    EXPECT_KEEPS(task, doca_compress_task_decompress_lz4_stream_set_src,
                 doca_compress_task_decompress_lz4_stream_get_src, spare.source());
    EXPECT_KEEPS(task, doca_compress_task_decompress_lz4_stream_set_dst,
                 doca_compress_task_decompress_lz4_stream_get_dst, spare.destination());
    EXPECT_KEEPS(task, doca_compress_task_decompress_lz4_stream_set_has_block_checksum,
                 doca_compress_task_decompress_lz4_stream_get_has_block_checksum, 1);
    EXPECT_KEEPS(task, doca_compress_task_decompress_lz4_stream_set_are_blocks_independent,
                 doca_compress_task_decompress_lz4_stream_get_are_blocks_independent, 1);
    doca_task_free(doca_compress_task_decompress_lz4_stream_as_task(task));
}

TEST_F(Settings, OfAProduct) {
    const Coder coder(card);
    const Coder::Matrix code = coder.coding(2, 1);
    auto* task = query(doca_ec_task_galois_mul_allocate_init, coder.ec, nullptr, nullptr, nullptr,
                       doca_data{});
    EXPECT_KEEPS(task, doca_ec_task_galois_mul_set_coding_matrix,
                 doca_ec_task_galois_mul_get_coding_matrix, static_cast<doca_ec_matrix*>(code));
    EXPECT_KEEPS(task, doca_ec_task_galois_mul_set_src_buf, doca_ec_task_galois_mul_get_src_buf,
                 spare.source());
    EXPECT_KEEPS(task, doca_ec_task_galois_mul_set_dst_buf, doca_ec_task_galois_mul_get_dst_buf,
                 spare.destination());
    doca_task_free(doca_ec_task_galois_mul_as_task(task));
}

TEST_F(Settings, OfAnEncoding) {
    const Coder coder(card);
    const Coder::Matrix code = coder.coding(2, 1);
    auto* task =
        query(doca_ec_task_create_allocate_init, coder.ec, nullptr, nullptr, nullptr, doca_data{});
    EXPECT_KEEPS(task, doca_ec_task_create_set_coding_matrix, doca_ec_task_create_get_coding_matrix,
                 static_cast<doca_ec_matrix*>(code));
    EXPECT_KEEPS(task, doca_ec_task_create_set_original_data_blocks,
                 doca_ec_task_create_get_original_data_blocks, spare.source());
    EXPECT_KEEPS(task, doca_ec_task_create_set_rdnc_blocks, doca_ec_task_create_get_rdnc_blocks,
                 spare.destination());
    doca_task_free(doca_ec_task_create_as_task(task));
}

TEST_F(Settings, OfAnUpdate) {
    const Coder coder(card);
    const Coder::Matrix code = coder.coding(2, 1);
    auto* task =
        query(doca_ec_task_update_allocate_init, coder.ec, nullptr, nullptr, nullptr, doca_data{});
    EXPECT_KEEPS(task, doca_ec_task_update_set_update_matrix, doca_ec_task_update_get_update_matrix,
                 static_cast<doca_ec_matrix*>(code));
    EXPECT_KEEPS(task, doca_ec_task_update_set_original_updated_and_rdnc_blocks,
                 doca_ec_task_update_get_original_updated_and_rdnc_blocks, spare.source());
    EXPECT_KEEPS(task, doca_ec_task_update_set_updated_rdnc_blocks,
                 doca_ec_task_update_get_updated_rdnc_blocks, spare.destination());
    doca_task_free(doca_ec_task_update_as_task(task));
}

TEST_F(Settings, OfARecovery) {
    const Coder coder(card);
    const Coder::Matrix code = coder.coding(2, 1);
    auto* task =
        query(doca_ec_task_recover_allocate_init, coder.ec, nullptr, nullptr, nullptr, doca_data{});
    EXPECT_KEEPS(task, doca_ec_task_recover_set_recover_matrix,
                 doca_ec_task_recover_get_recover_matrix, static_cast<doca_ec_matrix*>(code));
    EXPECT_KEEPS(task, doca_ec_task_recover_set_available_blocks,
                 doca_ec_task_recover_get_available_blocks, spare.source());
    EXPECT_KEEPS(task, doca_ec_task_recover_set_recovered_data_blocks,
                 doca_ec_task_recover_get_recovered_data, spare.destination());
    doca_task_free(doca_ec_task_recover_as_task(task));
}

}  // namespace
}  // namespace softdpu::test
