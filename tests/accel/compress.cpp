#include <endian.h>
#include <zlib.h>

#include "accel/fixture.hpp"

namespace softdpu::test {
namespace {

uint32_t zlib_crc(const std::string& text) {
    return static_cast<uint32_t>(crc32_z(0, bytes_of(text), text.size()));
}

uint32_t word_at(const std::string& bytes, size_t offset) {
    uint32_t word = 0;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof word, offset);
    return word;
}

/// A raw stream, and the Adler checksum that zlib put after it.
std::pair<std::string, uint32_t> zlib_deflate(const std::string& text, int level = 6) {
    uLongf length = compressBound(text.size());
    std::string framed(length, 0);
    EXPECT_EQ(compress2(reinterpret_cast<Bytef*>(framed.data()), &length, bytes_of(text),
                        text.size(), level),
              Z_OK);
    return {framed.substr(2, length - 6), be32toh(word_at(framed, length - 4))};
}

class Compressing : public Accelerated {
protected:
    std::optional<std::string> pack(const std::string& text, size_t room) {
        return result_of(codec, text, room,
                         [&](auto from, auto to) { return codec.deflate(from, to); });
    }
    std::optional<std::string> unpack(const std::string& stream, size_t room) {
        return result_of(codec, stream, room,
                         [&](auto from, auto to) { return codec.inflate(from, to); });
    }
    std::optional<std::string> unpack_block(const std::string& block, size_t room) {
        return result_of(codec, block, room,
                         [&](auto from, auto to) { return codec.lz4_block(from, to); });
    }
    std::optional<std::string> unpack_stream(const std::string& blocks, size_t room,
                                             bool checksums = false, bool independent = true) {
        return result_of(codec, blocks, room, [&](auto from, auto to) {
            return codec.lz4_stream(checksums, independent, from, to);
        });
    }

    /// The blocks of the frame that the lz4 tool makes. Its content checksum goes to `xxh`.
    std::string lz4_tool(const std::string& text, const Command& options = {}) {
        const std::string frame = output_of(
            capture(Command{"lz4", "-cq", "-B4"} + options + Command{write_file("text", text)}));
        xxh = be32toh(word_at(frame, frame.size() - 4));
        return frame.substr(7, frame.size() - 15);
    }

    Compress codec{card};
    uint32_t xxh = 0;
};

TEST_F(Compressing, ZlibReadsWhatWeWrite) {
    EXPECT_TRUE(rc::check([&] {
        pieces = any_from(1, 3);
        const std::string text = prose(any_from(1, 80'000)) + pattern(any_from(0, 500));
        std::string framed = "\x78\x01" + *pack(text, text.size() + 100);
        const uint32_t adler =
            htobe32(doca_compress_task_compress_deflate_get_adler_cs(codec.deflation));
        framed += as_text(&adler, sizeof adler);
        std::string back(text.size(), 0);
        uLongf length = back.size();
        RC_ASSERT(uncompress(reinterpret_cast<Bytef*>(back.data()), &length, bytes_of(framed),
                             framed.size()) == Z_OK);
        RC_ASSERT(back == text);
        RC_ASSERT(doca_compress_task_compress_deflate_get_crc_cs(codec.deflation) ==
                  zlib_crc(text));
        if (text.size() > 20'000) RC_ASSERT(framed.size() < text.size() / 2);
    }));
}

TEST_F(Compressing, WeReadWhatZlibWrites) {
    EXPECT_TRUE(rc::check([&] {
        pieces = any_from(1, 3);
        const std::string text = prose(any_from(1, 80'000));
        const auto [stream, adler] = zlib_deflate(text, static_cast<int>(any_from(0, 9)));
        EXPECT_TRUE(unpack(stream, text.size()) == text);
        EXPECT_EQ(doca_compress_task_decompress_deflate_get_adler_cs(codec.inflation), adler);
        EXPECT_EQ(doca_compress_task_decompress_deflate_get_crc_cs(codec.inflation),
                  zlib_crc(text));
    }));
}

TEST_F(Compressing, WeReadWhatTheLz4ToolWrites) {
    const std::string text = prose(200'000) + pattern(140'000) + prose(7);
    for (const bool checksums : {false, true}) {
        for (const bool independent : {false, true}) {
            pieces = checksums ? 3 : 1;
            const std::string blocks =
                lz4_tool(text, {independent ? "-BI" : "-BD", checksums ? "-BX" : "-1"});
            EXPECT_TRUE(unpack_stream(blocks, text.size(), checksums, independent) == text);
            EXPECT_EQ(doca_compress_task_decompress_lz4_stream_get_xxh_cs(codec.stream), xxh);
            EXPECT_EQ(doca_compress_task_decompress_lz4_stream_get_crc_cs(codec.stream),
                      zlib_crc(text));
        }
    }
}

TEST_F(Compressing, ALoneLz4BlockRoundTrips) {
    EXPECT_TRUE(rc::check([&] {
        const std::string text = prose(any_from(4000, 60'000), any_from(1, 1000));
        EXPECT_TRUE(unpack_block(lz4_tool(text).substr(4), text.size()) == text);
        EXPECT_EQ(doca_compress_task_decompress_lz4_block_get_xxh_cs(codec.block), xxh);
        EXPECT_EQ(doca_compress_task_decompress_lz4_block_get_crc_cs(codec.block), zlib_crc(text));
    }));
}

TEST_F(Compressing, ADestinationThatIsTooSmallFailsTheTask) {
    const std::string text = prose(30'000);
    EXPECT_REFUSED(pack(text, 100), std::nullopt, "buf-destination-full");
    EXPECT_REFUSED(unpack(zlib_deflate(text).first, text.size() - 1), std::nullopt,
                   "buf-destination-full");
    EXPECT_REFUSED(unpack_block(lz4_tool(text).substr(4), text.size() - 1), std::nullopt,
                   "buf-destination-full");
    EXPECT_REFUSED(unpack_stream(lz4_tool(pattern(999)), 998), std::nullopt,
                   "buf-destination-full");
}

TEST_F(Compressing, ATruncatedStreamFailsTheTask) {
    const std::string text = prose(30'000);
    const std::string deflated = zlib_deflate(text).first;
    const std::string blocks = lz4_tool(text);
    EXPECT_TRUE(rc::check([&] {
        EXPECT_REFUSED(
            unpack(deflated.substr(0, any_from(1, deflated.size() - 1)), 2 * text.size()),
            std::nullopt, "accelerator-input");
        EXPECT_REFUSED(
            unpack_stream(blocks.substr(0, any_from(1, blocks.size() - 1)), 2 * text.size()),
            std::nullopt, "accelerator-input");
    }));
}

TEST_F(Compressing, ACorruptStreamFailsTheTask) {
    const std::string text = prose(100'000);
    EXPECT_REFUSED(unpack("\x07 has a reserved block type", 100), std::nullopt,
                   "accelerator-input");
    EXPECT_REFUSED(unpack_block("\x10"
                                "a\x09\x01 refers to before the start",
                                100),
                   std::nullopt, "accelerator-input");
    EXPECT_REFUSED(unpack_stream(lz4_tool(text, {"-BD"}), text.size()), std::nullopt,
                   "accelerator-input");
    std::string blocks = lz4_tool(text, {"-BX"});
    ++blocks[20];
    EXPECT_REFUSED(unpack_stream(blocks, text.size(), true), std::nullopt, "accelerator-input");
}

// Neither format notices every change, but no change may lead outside the destination.
TEST_F(Compressing, DamageEitherFailsWithAFindingOrStaysInBounds) {
    const std::string text = prose(5000);
    const std::array streams{zlib_deflate(text).first, lz4_tool(text)};
    EXPECT_TRUE(rc::check([&] {
        const size_t format = any_from(0, 1);
        std::string stream = streams.at(format);
        stream[any_from(0, 200)] = static_cast<char>(any_from(0, 255));
        const bool failed =
            !(format == 0 ? unpack(stream, text.size()) : unpack_stream(stream, text.size()));
        RC_ASSERT(failed == !take_findings().empty());
    }));
}

}  // namespace
}  // namespace softdpu::test
