// Regions, windows, and what a wrong key is told.
#include "verbs/fixture.hpp"

namespace softdpu::test {
namespace {

using VerbsKeys = Pair;

std::string key_finding() {
    return await_finding("verbs-key");
}

TEST_F(VerbsKeys, ALocalRangeMistakeNamesWhatTheKeyCovers) {
    EXPECT_EQ(a.run(a.request(IBV_WR_RDMA_WRITE, {a.piece(64 * KiB - 4, 8)})), IBV_WC_LOC_PROT_ERR);
    EXPECT_THAT(key_finding(), testing::ContainsRegex("lkey .* covers 65536 bytes"));
    EXPECT_EQ(a.state(), IBV_QPS_ERR);
    EXPECT_EQ(b.state(), IBV_QPS_RTS);
}

TEST_F(VerbsKeys, ARemoteMistakeBreaksBothEndsAndTouchesNothing) {
    b.receive({b.piece(0, 8)});
    a.fill("overflow");
    EXPECT_EQ(a.run(a.request(IBV_WR_RDMA_WRITE, {a.piece(0, 8)}, 64 * KiB - 4)),
              IBV_WC_REM_ACCESS_ERR);
    EXPECT_THAT(key_finding(), testing::ContainsRegex("rkey .* covers 65536 bytes"));
    EXPECT_EQ(next_event(port), IBV_EVENT_QP_ACCESS_ERR);
    EXPECT_EQ(b.next().status, IBV_WC_WR_FLUSH_ERR);
    EXPECT_EQ(b.memory, std::string(64 * KiB, '.'));
}

TEST_F(VerbsKeys, AKeyOfAnotherDomainDoesNotWork) {
    const auto domain = hold(ibv_alloc_pd(port.context.get()), ibv_dealloc_pd);
    const auto region =
        hold(ibv_reg_mr(domain.get(), b.memory.data(), 64, all_access), ibv_dereg_mr);
    a.far.key = region->rkey;
    EXPECT_EQ(a.run(a.request(IBV_WR_RDMA_READ, {a.piece(0, 8)})), IBV_WC_REM_ACCESS_ERR);
    EXPECT_THAT(key_finding(), HasSubstr("another protection domain"));
}

TEST_F(VerbsKeys, AnAtomicsResultNeedsAKeyOfTheDomainToo) {
    const auto domain = hold(ibv_alloc_pd(port.context.get()), ibv_dealloc_pd);
    const auto region =
        hold(ibv_reg_mr(domain.get(), a.memory.data(), 64, all_access), ibv_dereg_mr);
    EXPECT_EQ(a.run(a.request(IBV_WR_ATOMIC_FETCH_AND_ADD,
                              {{address_of(a.memory.data()), 8, region->lkey}})),
              IBV_WC_LOC_PROT_ERR);
    EXPECT_THAT(key_finding(), HasSubstr("another protection domain"));
}

TEST_F(VerbsKeys, AMissingRightIsNamed) {
    must(ibv_rereg_mr(b.region.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0,
                      IBV_ACCESS_REMOTE_READ));
    EXPECT_EQ(a.run(a.request(IBV_WR_RDMA_READ, {a.piece(0, 8)})), IBV_WC_SUCCESS);
    EXPECT_EQ(a.run(a.request(IBV_WR_RDMA_WRITE, {a.piece(0, 8)})), IBV_WC_REM_ACCESS_ERR);
    EXPECT_THAT(key_finding(), HasSubstr("lacks IBV_ACCESS_REMOTE_WRITE"));
}

TEST_F(VerbsKeys, TheQueuePairMustAllowWhatTheKeyAllows) {
    End c(port);
    End d(port);
    c.connect(d, {.access = IBV_ACCESS_REMOTE_WRITE});
    EXPECT_EQ(c.run(c.request(IBV_WR_RDMA_READ, {c.piece(0, 8)})), IBV_WC_REM_ACCESS_ERR);
    EXPECT_THAT(key_finding(), HasSubstr("lacks IBV_ACCESS_REMOTE_READ in its qp_access_flags"));
}

TEST_F(VerbsKeys, AStaleKeyIsRecognised) {
    b.region.reset();
    EXPECT_EQ(a.run(a.request(IBV_WR_RDMA_WRITE, {a.piece(0, 8)})), IBV_WC_REM_ACCESS_ERR);
    EXPECT_THAT(key_finding(), HasSubstr("has been deregistered"));
}

TEST_F(VerbsKeys, AKeyInTheWrongByteOrderIsRecognised) {
    // One in 65,536 keys reads the same both ways.
    while (__builtin_bswap32(b.region->rkey) == b.region->rkey)
        b.region = hold(ibv_reg_mr(port.pd.get(), b.memory.data(), 64, all_access), ibv_dereg_mr);
    a.far.key = __builtin_bswap32(b.region->rkey);
    EXPECT_EQ(a.run(a.request(IBV_WR_RDMA_WRITE, {a.piece(0, 8)})), IBV_WC_REM_ACCESS_ERR);
    EXPECT_THAT(key_finding(), HasSubstr("other byte order"));
}

TEST_F(VerbsKeys, OfTwoMistakesAReadReportsTheRemoteOne) {
    EXPECT_EQ(a.run(a.request(IBV_WR_RDMA_READ, {a.piece(MiB, 8)}, MiB)), IBV_WC_REM_ACCESS_ERR);
    EXPECT_THAT(key_finding(), HasSubstr("rkey"));
}

TEST_F(VerbsKeys, AReceiveWithABadKeyFailsBothEnds) {
    b.receive({b.piece(MiB, 8)});
    EXPECT_EQ(a.send("lost"), IBV_WC_REM_OP_ERR);
    EXPECT_EQ(b.next().status, IBV_WC_LOC_PROT_ERR);
    EXPECT_FINDINGS("verbs-key");
}

TEST_F(VerbsKeys, ARegionMayHaveOtherAddressesThanItsMemory) {
    const uint64_t first = 0x7000'0000 + address_of(b.memory.data()) % page_size();
    const auto region = hold(
        ibv_reg_mr_iova2(port.pd.get(), b.memory.data(), 4096, first, all_access), ibv_dereg_mr);
    a.far.memory = first;
    a.far.key = region->rkey;
    a.fill("displaced");
    ASSERT_EQ(a.run(a.request(IBV_WR_RDMA_WRITE, {a.piece(0, 9)}, 5)), IBV_WC_SUCCESS);
    EXPECT_EQ(b.memory.substr(0, 15), ".....displaced.");
}

class VerbsWindows : public Pair {
protected:
    ibv_wc_status bind_type_2(unsigned access) {
        ibv_send_wr bind = b.request(IBV_WR_BIND_MW, {});
        bind.bind_mw = {window.get(),
                        ibv_inc_rkey(a.far.key == b.region->rkey ? window->rkey : a.far.key),
                        {b.region.get(), address_of(b.memory.data()) + 100, 8, access}};
        a.far.key = bind.bind_mw.rkey;
        return b.run(bind);
    }
    ibv_wc_status write(size_t offset) {
        return a.run(a.request(IBV_WR_RDMA_WRITE, {a.piece(0, 8)}, offset));
    }

    Held<ibv_mw> window = hold(ibv_alloc_mw(port.pd.get(), IBV_MW_TYPE_2), ibv_dealloc_mw);
};

TEST_F(VerbsWindows, OfType1OpenAPartOfARegionUntilTheNextBind) {
    window = hold(ibv_alloc_mw(port.pd.get(), IBV_MW_TYPE_1), ibv_dealloc_mw);
    ibv_mw_bind bind{.send_flags = IBV_SEND_SIGNALED,
                     .bind_info = {b.region.get(), address_of(b.memory.data()) + 100, 8,
                                   IBV_ACCESS_REMOTE_WRITE}};
    must(ibv_bind_mw(b.qp.get(), window.get(), &bind));
    ASSERT_EQ(b.next().status, IBV_WC_SUCCESS);
    a.far.key = window->rkey;
    a.fill("a window");
    EXPECT_EQ(write(100), IBV_WC_SUCCESS);
    EXPECT_EQ(b.memory.substr(99, 10), ".a window.");
    must(ibv_bind_mw(b.qp.get(), window.get(), &bind));
    ASSERT_EQ(b.next().status, IBV_WC_SUCCESS);
    EXPECT_EQ(write(100), IBV_WC_REM_ACCESS_ERR);
    EXPECT_FINDINGS("verbs-key");
}

TEST_F(VerbsWindows, OfType2AreRevokedByASendWithInvalidate) {
    ASSERT_EQ(bind_type_2(IBV_ACCESS_REMOTE_WRITE), IBV_WC_SUCCESS);
    EXPECT_EQ(write(100), IBV_WC_SUCCESS);
    b.receive({});
    ibv_send_wr revoke = a.request(IBV_WR_SEND_WITH_INV, {});
    revoke.invalidate_rkey = a.far.key;
    ASSERT_EQ(a.run(revoke), IBV_WC_SUCCESS);
    EXPECT_EQ(write(100), IBV_WC_REM_ACCESS_ERR);
    EXPECT_THAT(key_finding(), HasSubstr("window that is not bound"));
    EXPECT_EQ(b.next().invalidated_rkey, a.far.key);
}

TEST_F(VerbsWindows, OfType2WorkOnlyThroughTheQueuePairThatBoundThem) {
    ASSERT_EQ(bind_type_2(IBV_ACCESS_REMOTE_WRITE), IBV_WC_SUCCESS);
    End other(port);
    other.connect(other.address());
    other.far = a.far;
    EXPECT_EQ(other.run(other.request(IBV_WR_RDMA_WRITE, {other.piece(0, 8)}, 100)),
              IBV_WC_REM_ACCESS_ERR);
    EXPECT_THAT(key_finding(), HasSubstr("bound through another queue pair"));
}

TEST_F(VerbsWindows, OfType2MustBeInvalidatedBeforeTheyAreBoundAgain) {
    ASSERT_EQ(bind_type_2(IBV_ACCESS_REMOTE_READ), IBV_WC_SUCCESS);
    ibv_send_wr revoke = b.request(IBV_WR_LOCAL_INV, {});
    revoke.invalidate_rkey = a.far.key;
    ASSERT_EQ(b.run(revoke), IBV_WC_SUCCESS);
    EXPECT_EQ(bind_type_2(IBV_ACCESS_REMOTE_READ), IBV_WC_SUCCESS);
    EXPECT_EQ(bind_type_2(IBV_ACCESS_REMOTE_READ), IBV_WC_MW_BIND_ERR);
    EXPECT_THAT(key_finding(), HasSubstr("still bound"));
}

TEST_F(VerbsWindows, CloseWithTheirRegion) {
    ASSERT_EQ(bind_type_2(IBV_ACCESS_REMOTE_WRITE), IBV_WC_SUCCESS);
    b.region.reset();
    EXPECT_EQ(write(100), IBV_WC_REM_ACCESS_ERR);
    EXPECT_FINDINGS("verbs-key");
}

}  // namespace
}  // namespace softdpu::test
