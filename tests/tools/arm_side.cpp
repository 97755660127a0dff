// Builds for the DPU get Arm's unsigned char, and only cards with Arm cores have that side.
#include "support/shell.hpp"

namespace softdpu::test {
namespace {

class ArmSide : public InScratch {
protected:
    ArmSide() {
        write_file("sign.c",
                   "#include <stdio.h>\nint main(void) { puts((char)-1 < 0 ? \"is signed\" : \"is "
                   "unsigned\"); }");
    }

    /// What the program that `script` builds as ./sign says.
    static std::string built_by(const std::string& script, const char* side = "dpu") {
        output_of(run({"sh", "-c", script}, {"--side", side}));
        return output_of(capture({"./sign"}));
    }

    const std::string native = std::is_signed_v<char> ? "is signed\n" : "is unsigned\n";
};

TEST_F(ArmSide, ABareCompilerMakesCharUnsigned) {
    EXPECT_EQ(built_by("cc sign.c -o sign"), "is unsigned\n");
    EXPECT_EQ(built_by("c++ -xc++ - -o sign <sign.c"), "is unsigned\n");
    EXPECT_EQ(built_by("cc sign.c -o sign $(pkg-config --cflags doca-dma)", "host"), native);
}

TEST_F(ArmSide, ACompilerNamedByItsPathGetsTheFlagFromPkgConfig) {
    EXPECT_EQ(built_by("/usr/bin/cc sign.c -o sign $(pkg-config --cflags doca-dma)"),
              "is unsigned\n");
}

TEST_F(ArmSide, TheCycleCounterTellsTheTime) {
    write_file("clock.c", R"(#include <doca_build_config.h>
        #include <time.h>
        static double now(void) {
            struct timespec time;
            clock_gettime(CLOCK_MONOTONIC, &time);
            return time.tv_sec + 1e-9 * time.tv_nsec;
        }
        static double counted(void) {
            unsigned long count, frequency;
            __asm__ volatile("mrs %0, cntfrq_el0" : "=r"(frequency));
            __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
            return (double)count / frequency;
        }
        int main(void) {
            const double before = counted(), start = now();
            while (now() < start + 0.002) {}
            return counted() - before < 0.001;
        })");
    for (const char* compiler : {"gcc", "clang"}) {
        output_of(run({compiler, "-O2", "clock.c"}, {"--side", "dpu"}));
        EXPECT_EQ(capture({"./a.out"}).status, 0);
    }
}

TEST_F(ArmSide, ABuildKeepsItsOwnFlags) {
    write_file("Makefile", "CFLAGS ?= -DOWN\nsign: sign.c\n\t$(CC) $(CFLAGS) $< -o $@\n");
    EXPECT_THAT(output_of(run({"env", "-u", "CFLAGS", "make"}, {"--side", "dpu"})),
                HasSubstr("-DOWN"));
    EXPECT_EQ(built_by("make -B CFLAGS=-O1"), "is unsigned\n");
    EXPECT_EQ(built_by("cc -fsigned-char sign.c -o sign $(pkg-config --cflags doca-dma)"),
              "is signed\n");
}

TEST_F(ArmSide, TheSideCanBeChangedBack) {
    EXPECT_EQ(built_by("softdpu run --side host -- sh -c "
                       "'cc sign.c -o sign $(pkg-config --cflags doca-dma)'"),
              native);
    // As a build folder of CMake's does.
    EXPECT_EQ(built_by("softdpu run --side host -- \"$(command -v cc)\" sign.c -o sign"), native);
}

TEST_F(ArmSide, AConnectX7HasNone) {
    EXPECT_EQ(output_of(run({"printenv", "SOFTDPU_CARD"}, {"--card", "connectx-7"})),
              "connectx-7\n");
    for (const Captured& result :
         {run({"true"}, {"--card", "connectx-7", "--side", "dpu"}),
          softdpu({"pair", "--card", "connectx-7", "--", "true", ":::", "true"})}) {
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.output, HasSubstr("ConnectX-7"));
    }
    EXPECT_EQ(run({"true"}, {"--card", "bluefield-9"}).status, 2);
    EXPECT_THAT(capture({"env", "SOFTDPU_CARD=bf3", softdpu_tool, "env"}).output,
                HasSubstr("bluefield-3"));
}

}  // namespace
}  // namespace softdpu::test
