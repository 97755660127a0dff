// The helpers of congestion control, in an ordinary kernel.
#include <fmt/format.h>

#include "tools/dpacc.hpp"

namespace softdpu::test {
namespace {

class PccUtilities : public Dpacc {
protected:
    /// Runs a kernel that includes nothing else.
    static std::string result_of(const std::string& body) {
        write_file("kernel.c",
                   "#include <doca_pcc_dev_utils.h>\n"
                   "__dpa_rpc__ uint64_t entry(uint64_t* block) { *block = 0; " +
                       body + " }\n");
        EXPECT_EQ(
            output_of(run({"dpacc", "kernel.c", "-o", "app.a", "-hostcc=gcc", "-mcpu=nv-dpa-bf3",
                           "--app-name=app", "--devicecc-options=-Wall -Wextra -Werror"})),
            "");
        link();
        return output_of(run({"./a.out"}, {"--check", "strict"}));
    }
};

TEST_F(PccUtilities, EveryTimerReadsTheThreadsMicroseconds) {
    EXPECT_EQ(result_of(R"(
        const uint64_t before = __dpa_thread_time();
        doca_pcc_dev_fence_all();
        const uint64_t whole = doca_pcc_dev_get_timer();
        doca_pcc_dev_fence_memory();
        const uint32_t low = doca_pcc_dev_get_timer_lo();
        doca_pcc_dev_fence_io();
        const uint64_t thread = doca_pcc_dev_get_thread_time();
        doca_pcc_dev_fence_w_r();
        const uint64_t span = __dpa_thread_time() - before;
        return (whole - before <= span) + ((uint32_t)(low - before) <= span) +
               (thread - before <= span);)"),
              "returned 3\n");
}

TEST_F(PccUtilities, FixedPointInstructionsAreExactOrSaturate) {
    EXPECT_THAT(result_of(R"(
        return (doca_pcc_dev_fxp_recip(4 << 16) == 1 << 14) + (doca_pcc_dev_fxp_recip(0) == UINT32_MAX) +
               (doca_pcc_dev_fxp_log2(8 << 16) == 3 << 16) + (doca_pcc_dev_fxp_log2(1 << 15) == -65536) +
               (doca_pcc_dev_fxp_power2(1 << 15) == 92682) + (doca_pcc_dev_fxp_power2(16 << 16) == UINT32_MAX);)"),
                HasSubstr("returned 6"));
}

// Two applications with the same callbacks, each rebuilt from its kept files with no -I.
TEST_F(PccUtilities, KeptFilesMakeAnApplicationThatStandsAlone) {
    write_file("rp.c", R"(#include <doca_pcc_dev.h>
        #pragma clang diagnostic ignored "-Wunused-parameter"
        void doca_pcc_dev_user_init(uint32_t* mask) { doca_pcc_dev_printf("I am %d\n", WHO); }
        void doca_pcc_dev_user_algo(doca_pcc_dev_algo_ctxt_t* context, doca_pcc_dev_event_t* event,
                                    const doca_pcc_dev_attr_t* attr, doca_pcc_dev_results_t* results) {})");
    write_file("host.c", R"(#include <doca_pcc.h>
        extern struct doca_pcc_app *app1, *app2;
        int main(void) {
            struct doca_devinfo** list; struct doca_dev* dev; struct doca_pcc* pcc; uint32_t count;
            doca_devinfo_create_list(&list, &count);
            return doca_dev_open(list[0], &dev) || doca_pcc_create(dev, &pcc) ||
                   doca_pcc_set_app(pcc, app1) || doca_pcc_start(pcc) || doca_pcc_stop(pcc) ||
                   doca_pcc_set_app(pcc, app2) || doca_pcc_start(pcc) || doca_pcc_destroy(pcc) ||
                   doca_dev_close(dev) || doca_devinfo_destroy_list(list);
        })");
    for (const std::string who : {"1", "2"}) {
        const std::string app = "app" + who;
        EXPECT_EQ(
            output_of(run({"dpacc", "rp.c", "-o", "unused.a", "-hostcc=gcc", "-mcpu=nv-dpa-bf3",
                           "--app-name=" + app, "--keep-dir=" + app, "-device-libs=-ldoca_pcc_dev",
                           "-DWHO=" + who, "--devicecc-options=-Wall -Wextra -Werror"})),
            "");
        EXPECT_TRUE(std::filesystem::exists(app + "/rp.stub.inc"));
        output_of(capture({"gcc", "-r", "-fPIC", app + "/rp.dpa.host.c",
                           fmt::format("{0}/{0}.meta.c", app), "-o", app + ".o"}));
    }
    output_of(run({"gcc", "host.c", "app1.o", "app2.o", "-ldoca_pcc", "-ldoca_common"}));
    EXPECT_EQ(output_of(run({"./a.out"}, {"--check", "strict"})), "I am 1\nI am 2\n");
}

TEST_F(PccUtilities, ProductsDoNotOverflowOnTheWay) {
    EXPECT_EQ(result_of(R"(
        return (doca_pcc_dev_fxp_mult(0x18000, 200 << 16) == 300 << 16) +
               (doca_pcc_dev_mult(1 << 30, 1 << 30) == 1ULL << 60) +
               (doca_pcc_dev_fls(1) == 1) + (doca_pcc_dev_fls(0x80000001) == 32);)"),
              "returned 4\n");
}

}  // namespace
}  // namespace softdpu::test
