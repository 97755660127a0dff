// Each type of task over 1 MiB, beside the library calls that give the same results. For the
// codecs those include the two checksums that a task always reports.
#include "accel/accelerators.hpp"

#include <isa-l.h>
#include <lz4.h>
#include <openssl/evp.h>
#include <xxhash.h>

#include <memory>

#include "row.hpp"

namespace softdpu::bench {
namespace {

using namespace test;

constexpr int mebibyte = MiB;

/// Works from the input into the output, and returns the length of the result.
using Direct = std::function<size_t(uint8_t* input, size_t length, uint8_t* output)>;

void require(bool sound) {
    if (!sound) throw std::runtime_error("the library failed");
}

std::string result_of(const Direct& direct, std::string input) {
    std::string output(2 * MiB, 0);
    output.resize(direct(reinterpret_cast<uint8_t*>(input.data()), input.size(),
                         reinterpret_cast<uint8_t*>(output.data())));
    return output;
}

Direct direct_hash(const EVP_MD* algorithm) {
    return [=](uint8_t* input, size_t length, uint8_t* output) {
        unsigned size = 0;
        require(EVP_Digest(input, length, output, &size, algorithm, nullptr) == 1);
        return size;
    };
}

Direct direct_gcm(bool encrypt) {
    const std::shared_ptr<EVP_CIPHER_CTX> state(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    EVP_CipherInit_ex(state.get(), EVP_aes_256_gcm(), nullptr, bytes_of(pattern(32)), nullptr, 1);
    return [=, iv = Sealing().iv](uint8_t* input, size_t /*length*/, uint8_t* output) {
        int size = 0;
        EVP_CipherInit_ex(state.get(), nullptr, nullptr, nullptr, bytes_of(iv), encrypt ? 1 : 0);
        if (!encrypt) EVP_CIPHER_CTX_ctrl(state.get(), EVP_CTRL_AEAD_SET_TAG, 16, input + MiB);
        EVP_CipherUpdate(state.get(), output, &size, input, mebibyte);
        require(EVP_CipherFinal_ex(state.get(), output, &size) == 1);
        if (encrypt) EVP_CIPHER_CTX_ctrl(state.get(), EVP_CTRL_AEAD_GET_TAG, 16, output + MiB);
        return encrypt ? MiB + 16 : MiB;
    };
}

size_t direct_deflate(uint8_t* input, size_t length, uint8_t* output) {
    static std::vector<uint8_t> workspace(ISAL_DEF_LVL1_DEFAULT);
    static isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.level = stream.end_of_stream = 1;
    stream.level_buf = workspace.data();
    stream.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream.next_in = input;
    stream.avail_in = static_cast<uint32_t>(length);
    stream.next_out = output;
    stream.avail_out = 2 * MiB;
    require(isal_deflate_stateless(&stream) == COMP_OK);
    require(crc32_gzip_refl(0, input, MiB) != isal_adler32(1, input, MiB));
    return stream.total_out;
}

size_t direct_inflate(uint8_t* input, size_t length, uint8_t* output) {
    static inflate_state state;
    isal_inflate_init(&state);
    state.next_in = input;
    state.avail_in = static_cast<uint32_t>(length);
    state.next_out = output;
    state.avail_out = 2 * MiB;
    require(isal_inflate_stateless(&state) == ISAL_DECOMP_OK);
    require(crc32_gzip_refl(0, output, MiB) != isal_adler32(1, output, MiB));
    return state.total_out;
}

/// One block, after `header` bytes.
Direct direct_lz4(size_t header) {
    return [=](uint8_t* input, size_t length, uint8_t* output) {
        require(LZ4_decompress_safe(reinterpret_cast<char*>(input + header),
                                    reinterpret_cast<char*>(output),
                                    static_cast<int>(length - header), 2 * mebibyte) == mebibyte);
        require(crc32_gzip_refl(0, output, MiB) != XXH32(output, MiB, 0));
        return MiB;
    };
}

std::string lz4_stream_of_one_block() {
    std::string stream(2 * MiB, 0);
    const int length =
        LZ4_compress_default(prose(MiB).data(), &stream[4], mebibyte, 2 * mebibyte - 4);
    std::copy_n(reinterpret_cast<const char*>(&length), 4, stream.begin());
    return stream.substr(0, 4 + length);
}

/// Eight blocks give four. The tasks that update and recover differ only in their matrix.
Direct direct_encode() {
    std::array<uint8_t, 96> matrix{};
    std::vector<uint8_t> tables(1024);
    gf_gen_cauchy1_matrix(matrix.data(), 12, 8);
    ec_init_tables(8, 4, &matrix[64], tables.data());
    return [=](uint8_t* input, size_t length, uint8_t* output) mutable {
        std::array<uint8_t*, 12> blocks{};
        for (size_t i = 0; i < 12; ++i)
            blocks.at(i) = (i < 8 ? input : output) + i % 8 * length / 8;
        ec_encode_data(mebibyte / 8, 8, 4, tables.data(), blocks.data(), &blocks[8]);
        return length / 2;
    };
}

struct Job {
    std::string input;
    Direct direct;
    Direct undo{};  ///< For checking a result that may differ from one run to the next.
};

double direct_rate(Job job) {
    std::vector<uint8_t> output(2 * MiB);
    return MiB / microseconds_each([&] {
               job.direct(reinterpret_cast<uint8_t*>(job.input.data()), job.input.size(),
                          output.data());
           });
}

/// `prepare` gives what allocates a task on the context.
template <class Context, class Prepare>
double task_rate(const Job& job, Prepare prepare) {
    const Card card;
    Memory from(card, job.input);
    Memory to(card, std::string(2 * MiB, 0));
    Context context(card);
    const auto make = prepare(context);
    doca_buf* source = from.source();
    doca_buf* destination = to.destination();
    const double time = microseconds_each([&] {
        OK(doca_buf_reset_data_len(destination));
        OK(context.run(make(source, destination)));
    });
    require(job.undo ? result_of(job.undo, to.contents()) == job.input
                     : to.contents().starts_with(result_of(job.direct, job.input)));
    return MiB / time;
}

template <class Context, class MakeJob, class Prepare>
Row accelerator_row(const std::string& name, const std::string& library, MakeJob job,
                    Prepare prepare) {
    return {"MB/s",
            {name + ", 1 MiB", [=] { return task_rate<Context>(job(), prepare); }},
            {library, [=] { return direct_rate(job()); }},
            {.at_least = 0.9}};
}

template <class MakeJob, class Make>
Row codec_row(const std::string& name, const std::string& library, MakeJob job, Make make) {
    return accelerator_row<Compress>(name, library + " with checksums", job, [=](Compress& codec) {
        return std::bind_front(make, &codec);
    });
}

Row hash_row(const char* name, doca_sha_algorithm algorithm) {
    return accelerator_row<Sha>(
        name, "OpenSSL",
        [=] {
            return Job{pattern(MiB), direct_hash(EVP_get_digestbyname(name))};
        },
        [=](Sha& sha) { return std::bind_front(&Sha::hash, &sha, algorithm); });
}

Row gcm_row(bool encrypt) {
    return accelerator_row<AesGcm>(
        encrypt ? "AES-256-GCM encryption" : "AES-256-GCM decryption", "OpenSSL",
        [=] {
            return Job{encrypt ? pattern(MiB) : result_of(direct_gcm(true), pattern(MiB)),
                       direct_gcm(encrypt)};
        },
        [=](AesGcm& aes) {
            return [&aes, encrypt, key = aes.key(pattern(32)), how = std::make_shared<Sealing>()](
                       auto from, auto to) {
                how->key = key;
                return encrypt ? aes.encrypt(*how, from, to) : aes.decrypt(*how, from, to);
            };
        });
}

const Rows accelerator_rows([] {
    return std::vector<Row>{
        hash_row("SHA1", DOCA_SHA_ALGORITHM_SHA1),
        hash_row("SHA256", DOCA_SHA_ALGORITHM_SHA256),
        hash_row("SHA512", DOCA_SHA_ALGORITHM_SHA512),
        gcm_row(true),
        gcm_row(false),
        codec_row(
            "Deflate", "ISA-L",
            [] {
                return Job{prose(MiB), direct_deflate, direct_inflate};
            },
            &Compress::deflate),
        codec_row(
            "Inflate", "ISA-L",
            [] {
                return Job{result_of(direct_deflate, prose(MiB)), direct_inflate};
            },
            &Compress::inflate),
        codec_row(
            "LZ4 block", "LZ4",
            [] {
                return Job{lz4_stream_of_one_block().substr(4), direct_lz4(0)};
            },
            &Compress::lz4_block),
        codec_row(
            "LZ4 stream", "LZ4",
            [] {
                return Job{lz4_stream_of_one_block(), direct_lz4(4)};
            },
            [](Compress* codec, auto from, auto to) {
                return codec->lz4_stream(false, true, from, to);
            }),
        accelerator_row<Coder>(
            "Erasure code 8+4", "ISA-L",
            [] {
                return Job{pattern(MiB), direct_encode()};
            },
            [](Coder& coder) {
                return [&coder, code = coder.coding(8, 4)](auto from, auto to) {
                    return coder.create(code, from, to);
                };
            })};
});

}  // namespace
}  // namespace softdpu::bench
