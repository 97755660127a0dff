#include "support/shell.hpp"

namespace softdpu::test {
namespace {

// Calls `entry` with a heap block of 8 bytes, and prints what happened.
constexpr std::string_view host_source = R"(
#include <doca_dpa.h>
#include <stdio.h>
#ifdef __cplusplus
extern "C" struct doca_dpa_app* app;
#else
extern struct doca_dpa_app* app;
#endif
doca_dpa_func_t entry;
int main(void) {
    struct doca_devinfo** list; struct doca_dev* dev; struct doca_dpa* dpa;
    uint32_t count; uint64_t block, result = 0;
    doca_devinfo_create_list(&list, &count);
    doca_dev_open(list[0], &dev);
    doca_dpa_create(dev, &dpa);
    doca_dpa_set_app(dpa, app);
    doca_dpa_start(dpa);
    doca_dpa_mem_alloc(dpa, 8, &block);
    doca_error_t error = doca_dpa_rpc(dpa, entry, &result, block);
    printf("%s %d\n", error == DOCA_SUCCESS ? "returned" : "failed", (int)result);
    return doca_dpa_destroy(dpa) || doca_dev_close(dev);
})";

class Dpacc : public InScratch {
protected:
    /// The body of the kernel is on line 3 of kernel.c.
    static Captured compile(const std::string& body, const Command& flags = {},
                            const std::string& compiler = "gcc") {
        write_file("kernel.c",
                   "#include <doca_dpa_dev.h>\n__dpa_rpc__ uint64_t entry(uint64_t* block) {\n" +
                       body + "\n}\n");
        return run(Command{"dpacc", "kernel.c", "-o", "app.a", "-hostcc=" + compiler,
                           "-mcpu=nv-dpa-bf3", "--app-name=app"} +
                   flags);
    }

    static void link(const Command& compiler = {"gcc"}) {
        write_file("host.c", host_source);
        output_of(run(compiler + Command{"-DDOCA_ALLOW_EXPERIMENTAL_API", "-w", "host.c", "app.a",
                                         "-ldoca_dpa", "-ldoca_common"}));
    }
};

TEST_F(Dpacc, TakesSeveralInputsAndEachHostCompiler) {
    const std::string helper =
        write_file("a b; $(touch ran).c", "int helper(void) { return VALUE; }");
    for (const std::string compiler : {"gcc", "clang", "g++", "clang++"}) {
        output_of(
            compile("int helper(void); *block = 2; return *block + helper();",
                    {helper, "--devicecc-options=-DVALUE=40 -O2 -mcmodel=medany -mabi=lp64 -Werror",
                     "-flto"},
                    compiler));
        link({compiler});
        EXPECT_EQ(output_of(run({"./a.out"})), "returned 42\n") << compiler;
    }
    EXPECT_FALSE(std::filesystem::exists("ran"));
}

TEST_F(Dpacc, ShowsACompileErrorAtTheUsersLineAndKeepsTheOldArchive) {
    write_file("app.a", "old");
    const Captured result = compile("return undeclared;");
    EXPECT_NE(result.status, 0);
    EXPECT_THAT(result.output, HasSubstr("kernel.c:3:"));
    EXPECT_EQ(read_file("app.a"), "old");
    EXPECT_THAT(compile("return 0;", {"-app-nam=x"}).output, HasSubstr("-app-name"));
}

TEST_F(Dpacc, ANullDereferenceNamesItsLineAndTheHostCarriesOn) {
    output_of(compile("*block = 0; return **(volatile uint64_t* volatile*)block;"));
    link();
    EXPECT_THAT(output_of(run({"./a.out"})),
                testing::ContainsRegex("error dpa-fault.*kernel.c:3 in entry.*failed 0"));
}

TEST_F(Dpacc, GdbStopsInsideAKernel) {
    output_of(compile("*block = 41; return *block;", {"--devicecc-options=-O0"}));
    link();
    const Captured result = run({"gdb", "-nx", "-batch", "-ex", "set breakpoint pending on", "-ex",
                                 "break kernel.c:3", "-ex", "run", "./a.out"});
    if (result.output.find("ptrace: Operation not permitted") != std::string::npos)
        GTEST_SKIP() << "ptrace is forbidden here";
    EXPECT_THAT(result.output, testing::ContainsRegex(
                                   R"(Breakpoint 1, entry \(block=0x[0-9a-f]+\) at .*kernel.c:3)"));
}

TEST_F(Dpacc, AddressSanitizerReportsAHeapOverflowInAKernel) {
    output_of(compile("block[1] = 1; return 0;", {"--devicecc-options=-fsanitize=address"}));
    link({"gcc", "-fsanitize=address"});
    EXPECT_THAT(run({"./a.out"}).output,
                testing::ContainsRegex("heap-buffer-overflow.*kernel.c:3"));
}

}  // namespace
}  // namespace softdpu::test
