#include "accel/fixture.hpp"

namespace softdpu::test {
namespace {

class Hashing : public Accelerated {
protected:
    std::optional<std::string> hash(doca_sha_algorithm algorithm, const std::string& text,
                                    size_t room = 64) {
        return result_of(sha, text, room,
                         [&](auto from, auto to) { return sha.hash(algorithm, from, to); });
    }

    doca_error_t add_part(doca_sha_task_partial_hash* task, const doca_buf* part) const {
        doca_task* plain = doca_sha_task_partial_hash_as_task(task);
        OK(doca_sha_task_partial_hash_set_src(task, part));
        OK(doca_task_submit(plain));
        card.progress_until([&] { return doca_task_get_status(plain) != DOCA_ERROR_IN_PROGRESS; });
        return doca_task_get_status(plain);
    }

    Sha sha{card};
};

TEST_F(Hashing, AgreesWithCoreutils) {
    const std::string text = pattern(100'003);
    write_file("text", text);
    for (const auto& [algorithm, tool] : {std::pair{DOCA_SHA_ALGORITHM_SHA1, "sha1sum"},
                                          {DOCA_SHA_ALGORITHM_SHA256, "sha256sum"},
                                          {DOCA_SHA_ALGORITHM_SHA512, "sha512sum"}}) {
        const std::string line = output_of(capture({tool, "text"}));
        const std::string digest = from_hex(line.substr(0, line.find(' ')));
        EXPECT_EQ(query(doca_sha_cap_get_min_dst_buf_size, card.info(), algorithm), digest.size());
        for (const size_t count : {1, 7}) {
            pieces = count;
            EXPECT_EQ(hash(algorithm, text), digest);
        }
    }
}

TEST_F(Hashing, MemoryThatHasBeenUnmappedFailsTheTask) {
    const Mapping pages = Mapping::anonymous(100'000);
    Memory lost(card, pages.data(), pages.size());
    mprotect(pages.data() + 65536, 1, PROT_NONE);
    EXPECT_REFUSED(sha.run(sha.hash(DOCA_SHA_ALGORITHM_SHA256, lost.source(), spare.destination())),
                   DOCA_ERROR_IO_FAILED, "mmap-gone");
}

TEST_F(Hashing, InPartsGivesTheDigestOfTheWhole) {
    EXPECT_TRUE(rc::check([&] {
        const auto algorithm = static_cast<doca_sha_algorithm>(any_from(0, 2));
        const size_t part = any_from(1, 4) *
                            query(doca_sha_cap_get_partial_hash_block_size, card.info(), algorithm);
        const std::string text = pattern(part + any_from(1, 2000));
        Memory from(card, text);
        Memory to(card, std::string(64, 0));
        doca_buf* digest = to.destination();
        auto* task = query(doca_sha_task_partial_hash_alloc_init, sha.sha, algorithm, nullptr,
                           digest, doca_data{});
        for (size_t at = 0; at < text.size(); at += part) {
            EXPECT_FALSE(doca_sha_task_partial_hash_get_has_result(task));
            if (at + part >= text.size()) OK(doca_sha_task_partial_hash_set_is_final_buf(task));
            OK(add_part(task, from.source(at, std::min(part, text.size() - at))));
        }
        EXPECT_TRUE(doca_sha_task_partial_hash_get_has_result(task));
        doca_task_free(doca_sha_task_partial_hash_as_task(task));
        RC_ASSERT(to.contents().substr(0, query(doca_buf_get_data_len, digest)) ==
                  *hash(algorithm, text));
    }));
}

TEST_F(Hashing, AMessageKeepsItsAlgorithmUntilTheTaskIsReset) {
    auto* task = query(doca_sha_task_partial_hash_alloc_init, sha.sha, DOCA_SHA_ALGORITHM_SHA1,
                       nullptr, spare.destination(64), doca_data{});
    OK(add_part(task, spare.source(0, 64)));
    EXPECT_REFUSED(doca_sha_task_partial_hash_set_algorithm(task, DOCA_SHA_ALGORITHM_SHA256),
                   DOCA_ERROR_BAD_STATE, "object-state");
    OK(doca_sha_task_partial_hash_set_is_final_buf(task));
    EXPECT_TRUE(doca_sha_task_partial_hash_get_is_final(task));

    OK(doca_sha_task_partial_hash_reset(task));
    EXPECT_FALSE(doca_sha_task_partial_hash_get_is_final(task));
    EXPECT_KEEPS(task, doca_sha_task_partial_hash_set_algorithm,
                 doca_sha_task_partial_hash_get_algorithm, DOCA_SHA_ALGORITHM_SHA256);
    EXPECT_KEEPS(task, doca_sha_task_partial_hash_set_src, doca_sha_task_partial_hash_get_src,
                 spare.source());
    EXPECT_KEEPS(task, doca_sha_task_partial_hash_set_dst, doca_sha_task_partial_hash_get_dst,
                 spare.destination());
    doca_task_free(doca_sha_task_partial_hash_as_task(task));
}

TEST_F(Hashing, APartThatIsNotFinalMustBeWholeBlocks) {
    auto* task = query(doca_sha_task_partial_hash_alloc_init, sha.sha, DOCA_SHA_ALGORITHM_SHA1,
                       nullptr, spare.destination(64), doca_data{});
    EXPECT_REFUSED(add_part(task, spare.source(0, 63)), DOCA_ERROR_IO_FAILED, "accelerator-input");
    doca_task_free(doca_sha_task_partial_hash_as_task(task));
}

TEST_F(Hashing, NeedsDataAndRoomForTheDigest) {
    EXPECT_REFUSED(hash(DOCA_SHA_ALGORITHM_SHA256, "text", 31), std::nullopt,
                   "buf-destination-full");
    EXPECT_EQ(left_behind, std::string(31, '.'));
    EXPECT_REFUSED(hash(DOCA_SHA_ALGORITHM_SHA256, ""), std::nullopt, "buf-empty-source");
}

TEST_F(Hashing, AReadOnlyDestinationIsLeftAlone) {
    Memory fixed(card, std::string(20, '.'), DOCA_ACCESS_FLAG_LOCAL_READ_ONLY);
    EXPECT_REFUSED(sha.run(sha.hash(DOCA_SHA_ALGORITHM_SHA1, spare.source(), fixed.destination())),
                   DOCA_ERROR_IO_FAILED, "mmap-permission");
    EXPECT_EQ(fixed.contents(), std::string(20, '.'));
}

void lend_text(const Channel& parent) {
    const Card card;
    const Memory memory(card, pattern(200'000) + std::string(32, 0), pci_access);
    parent.send(memory.export_pci());
    const std::string digest = parent.receive();
    EXPECT_EQ(memory.contents().substr(200'000), digest);
}

TEST_F(Hashing, ReadsAndWritesTheHostsMemory) {
    // ThreadSanitizer cannot see the order that this process keeps.
    Child host(lend_text, {"TSAN_OPTIONS=report_bugs=0"});
    Memory theirs(card, Imported{host.receive()});
    OK(sha.run(sha.hash(DOCA_SHA_ALGORITHM_SHA256, theirs.source(0, 200'000),
                        theirs.destination(200'000))));
    host.send(*hash(DOCA_SHA_ALGORITHM_SHA256, pattern(200'000)));
    EXPECT_EQ(host.finish(), 0);
}

TEST_F(Hashing, WorkThatIsHeldBackReadsItsSourceWhenItRuns) {
    Memory from(card, "before");
    const Op& op = sha.submit(sha.hash(DOCA_SHA_ALGORITHM_SHA1, from.source(), spare.destination()),
                              DOCA_TASK_SUBMIT_FLAG_NONE);
    std::copy_n("after!", 6, from.data);
    doca_ctx_flush_tasks(sha.ctx);
    OK(card.wait(op));
    EXPECT_EQ(spare.contents().substr(0, 20), hash(DOCA_SHA_ALGORITHM_SHA1, "after!"));
    EXPECT_FINDINGS("buffer-changed-in-flight");
}

}  // namespace
}  // namespace softdpu::test
