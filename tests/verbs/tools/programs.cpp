// What `softdpu run --verbs` gives a program that the user has built.
#include "support/shell.hpp"

namespace softdpu::test {
namespace {

TEST(VerbsDevices, AreListedInTheOrderOfTheirNumbers) {
    const std::string config =
        write_file(scratch_directory() + "/many.toml", "[host]\nvirtual_functions = 6\n");
    std::string in_order;
    for (int i = 0; i < 14; ++i) in_order += "mlx5_" + std::to_string(i) + "\\s.*";
    EXPECT_THAT(output_of(run({"ibv_devices"}, {"--verbs", "--config", config})),
                testing::ContainsRegex(in_order));
}

// With an argument, its write runs past the end of its region. It is on line 25.
constexpr const char* loopback_program = R"(#include <infiniband/verbs.h>
#include <stdio.h>
int main(int argc, char** argv) {
    static char memory[64];
    struct ibv_context* context = ibv_open_device(ibv_get_device_list(NULL)[0]);
    struct ibv_pd* pd = ibv_alloc_pd(context);
    struct ibv_mr* mr = ibv_reg_mr(pd, memory, 64, 7);
    struct ibv_cq* cq = ibv_create_cq(context, 8, NULL, NULL, 0);
    struct ibv_qp* qp = ibv_create_qp(pd, &(struct ibv_qp_init_attr){
        .send_cq = cq, .recv_cq = cq, .cap = {4, 4, 1, 1, 0}, .qp_type = IBV_QPT_RC});
    struct ibv_qp_attr a = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = 7,
        .path_mtu = IBV_MTU_1024, .dest_qp_num = qp->qp_num, .ah_attr = {.is_global = 1, .port_num = 1}};
    ibv_query_gid(context, 1, 0, &a.ah_attr.grh.dgid);
    ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS);
    a.qp_state = IBV_QPS_RTR;
    ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                  IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    a.qp_state = IBV_QPS_RTS;
    ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                  IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
    struct ibv_sge from = {(uintptr_t)memory, 32, mr->lkey};
    struct ibv_send_wr *bad, write = {.sg_list = &from, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE,
        .send_flags = IBV_SEND_SIGNALED, .wr.rdma = {(uintptr_t)memory + 31 + argc, mr->rkey}};
    struct ibv_wc done;
    ibv_post_send(qp, &write, &bad);
    while (ibv_poll_cq(cq, 1, &done) == 0) continue;
    puts(ibv_wc_status_str(done.status));
})";

class VerbsProgram : public InScratch {
protected:
    VerbsProgram() {
        output_of(
            capture({"cc", "-g", write_file("own.c", loopback_program), "-o", "own", "-libverbs"}));
    }
};

TEST_F(VerbsProgram, FailsStrictWithTheLinesOfItsPostAndItsQueuePair) {
    EXPECT_EQ(output_of(run({"./own"}, {"--verbs", "--check", "strict"})), "success\n");
    for (const char* level : {"-O0", "-O2"}) {
        output_of(capture({"cc", "-g", level, "own.c", "-o", "own", "-libverbs"}));
        const Captured wrong = run({"./own", "wrongly"}, {"--verbs", "--check", "strict"});
        EXPECT_EQ(wrong.status, 86);
        EXPECT_THAT(wrong.output, testing::ContainsRegex(
                                      "at: .*own.c:25 .*\n.*ibv_qp #1, created at .*own.c:9 "));
    }
}

TEST_F(VerbsProgram, NeedsNoOptionIfItLinksDocaVerbsItself) {
    output_of(
        run({"sh", "-c", "cc own.c -Wl,--no-as-needed $(pkg-config --libs doca-verbs) -libverbs"}));
    EXPECT_EQ(output_of(run({"./a.out"}, {"--check", "strict"})), "success\n");

    write_file(
        "late.c",
        "#include <dlfcn.h>\nint main(void) { return !dlopen(\"libdoca_verbs.so\", RTLD_NOW); }");
    output_of(capture({"cc", "late.c"}));
    EXPECT_THAT(output_of(run({"./a.out"})), HasSubstr("run the program with --verbs"));
    EXPECT_EQ(output_of(run({"./a.out"}, {"--verbs"})), "");
}

TEST_F(VerbsProgram, HasSchedulesFaultsAndTraces) {
    EXPECT_EQ(output_of(run({"./own"}, {"--verbs", "--schedule", "late"})), "success\n");
    EXPECT_THAT(output_of(run({"./own"}, {"--verbs", "--fault", "rdma:nth=1"})),
                HasSubstr("retry counter exceeded"));
    output_of(run({"./own"}, {"--verbs", "--trace", "trace.json"}));
    EXPECT_THAT(read_file("trace.json"), HasSubstr("ibv_qp"));
}

TEST_F(VerbsProgram, MayBeBuiltWithAddressSanitizer) {
    output_of(capture({"cc", "-fsanitize=address", "own.c", "-o", "own", "-libverbs"}));
    EXPECT_EQ(output_of(run({"env", "LSAN_OPTIONS=detect_leaks=0", "./own"}, {"--verbs"})),
              "success\n");
}

TEST_F(VerbsProgram, SeesTheDevicesOfItsSideAndCard) {
    const std::string listed =
        output_of(run({"ibv_devinfo"}, {"--verbs", "--side", "dpu", "--card", "bluefield-3"}));
    EXPECT_THAT(listed, HasSubstr("mlx5_3"));
    EXPECT_THAT(listed, HasSubstr("41692"));
}

#ifdef __x86_64__
TEST_F(VerbsProgram, RunsBesideVfio) {
    EXPECT_EQ(output_of(run({"sh", "-c", ": </dev/vfio/vfio && ./own"}, {"--vfio", "--verbs"})),
              "success\n");
}
#endif

}  // namespace
}  // namespace softdpu::test
