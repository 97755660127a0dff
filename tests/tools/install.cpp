// The installed tree and the packages, used from outside the checkout.
#include "base/text.hpp"
#include "support/shell.hpp"

namespace softdpu::test {
namespace {

namespace fs = std::filesystem;

const std::string packaging = SOURCE_DIRECTORY "/packaging";

const std::string tutorial = SOURCE_DIRECTORY "/tests/installed/tutorial";

class Install : public InScratch {
protected:
    static std::string shell(const std::string& line) {
        return output_of(capture({"sh", "-c", line}));
    }

    static void pack(const char* generator) {
        const std::string config = BUILD_DIRECTORY "/CPackConfig.cmake";
        output_of(capture({"cpack", "-G", generator, "-B", ".", "--config", config}));
        fs::remove_all("_CPack_Packages");
    }

    /// Builds a copy of an example through the CMake package, and runs it as a user's test.
    void expect_a_project_to_work_with(const std::string& prefix) const {
        fs::copy(SOURCE_DIRECTORY "/examples/collatz", "user");
        fs::copy(SOURCE_DIRECTORY "/examples/common", "user");
        write_file("user/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
            project(user C)
            find_package(SoftDPU 0.1 REQUIRED)
            softdpu_add_dpa_app(collatz_app SOURCES kernels.c OPTIONS -O1 -Wall DEPENDS player.h)
            add_executable(collatz main.c example.c)
            target_link_libraries(collatz collatz_app SoftDPU::doca_rdma)
            enable_testing()
            add_test(NAME strict COMMAND SoftDPU::softdpu run --check strict -- $<TARGET_FILE:collatz> 27))");
        output_of(
            capture({"cmake", "-Suser", "-Bout", "-GNinja", "-DCMAKE_PREFIX_PATH=" + prefix}));
        EXPECT_THAT(shell("ninja -C out && ctest --test-dir out -V"), HasSubstr("111"));
        EXPECT_THAT(shell("ldd out/collatz"),
                    testing::AllOf(HasSubstr(here), Not(HasSubstr(BUILD_DIRECTORY))));
        EXPECT_EQ(shell("find . -xtype l -o -lname '/*'"), "");
    }

    static std::string completions(const std::string& words) {
        return output_of(run({"bash", "-c",
                              "source \"$0\"; COMP_WORDS=(softdpu " + words +
                                  "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _softdpu; "
                                  "echo -n \"${COMPREPLY[*]}\"",
                              packaging + "/softdpu.bash"}));
    }
};

TEST_F(Install, TheTarballWorksWhereverItIsUnpacked) {
    pack("TGZ");
    shell("mkdir 'any where' && tar -xf softdpu-*.tar.gz --strip-components=1 -C 'any where'");
    expect_a_project_to_work_with(here + "/any where");
    output_of(capture({tutorial, here + "/any where/bin/softdpu"}));
}

TEST_F(Install, TheDebianPackageNamesWhatItNeedsAndWorksThroughItsLinks) {
    if (!fs::exists("/usr/bin/dpkg-shlibdeps")) GTEST_SKIP() << "this is not a Debian system";
    pack("DEB");
    EXPECT_THAT(shell("dpkg-deb --field softdpu_*.deb Depends"),
                testing::AllOf(HasSubstr("libfmt"), HasSubstr("libdw1"), HasSubstr("gcc"),
                               Not(HasSubstr("doca"))));
    EXPECT_THAT(shell("dpkg-deb --extract softdpu_*.deb root && root/usr/bin/softdpu api"),
                HasSubstr("doca_dma_create"));
    expect_a_project_to_work_with(here + "/root/usr");
    output_of(capture({tutorial, here + "/root/usr/bin/softdpu"}));
    EXPECT_THAT(shell("root/usr/lib/softdpu/libexec/examples/collatz"),
                HasSubstr("the host agrees"));
}

TEST_F(Install, CompletionOffersVerbsOptionsValuesAndRules) {
    EXPECT_EQ(completions("r"), "run reset");
    EXPECT_EQ(completions("run --pcap"), "--pcap-out --pcap-in");
    EXPECT_EQ(completions("run --side ''"), "host dpu");
    EXPECT_EQ(completions("run --check s"), "strict");
    EXPECT_EQ(completions("build --api 2"), "2.9 2.10");
    EXPECT_EQ(completions("run --config ''"), "");
    EXPECT_EQ(completions("explain peer-l"), "peer-lost");
    EXPECT_EQ(completions("run -- softdpu-nv"), "softdpu-nvme");
    EXPECT_EQ(completions("run -- ls --si"), "");
}

TEST_F(Install, TheManPageAndTheManualHaveEveryVerbAndOption) {
    std::vector<std::string> names = split(completions("''"), " ");
    ASSERT_GT(names.size(), 10);
    for (const char* verb : {"build", "pair", "link", "devices", "findings", "explain"}) {
        for (const std::string& option : split(completions(verb + std::string(" --")), " "))
            names.push_back(option);
    }
    const std::string man = shell("tr -d '\\\\' <" + shell_quoted(packaging + "/softdpu.1"));
    const std::string manual = read_file(SOURCE_DIRECTORY "/docs/commands.md");
    for (const std::string& name : names) {
        if (name == "--help" || name == "--version") continue;
        EXPECT_THAT(man, HasSubstr(" " + name));
        EXPECT_THAT(manual, HasSubstr(name));
    }
}

TEST_F(Install, ALibraryThatLosesOrGainsANameFailsTheCheck) {
    write_file("dma.c", "void doca_dma_create(void) {} void helper(void) {}");
    shell("cc -shared dma.c -o libdoca_dma.so");
    const Captured result = capture({SOURCE_DIRECTORY "/scripts/check-exports", here});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(
        result.output,
        testing::AllOf(HasSubstr("no longer exported: libdoca_dma doca_dma_destroy"),
                       HasSubstr("--add): libdoca_dma helper"), Not(HasSubstr("doca_dma_create"))));
}

}  // namespace
}  // namespace softdpu::test
