// The installed tree as build scripts read it: as text, and not through the compiler.
#include "base/text.hpp"
#include "support/shell.hpp"

namespace softdpu::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::StartsWith;

// The arguments are prefixes. It prints one line for each place that tells a version.
constexpr const char* read_versions = R"sh(
    for prefix; do
        header=$prefix/include/doca_version.h
        grep DOCA_VERSION_STRING "$header" | cut -d'"' -f2
        printf '%d.%d.%04d\n' $(awk '/DOCA_VERSION_(MAJOR|MINOR|PATCH)/ { print $3 }' "$header")
        cat "$prefix/VERSION" "$prefix/applications/VERSION"
        for folder in lib lib64 lib/x86_64-linux-gnu lib/aarch64-linux-gnu; do
            PKG_CONFIG_PATH=$prefix/$folder/pkgconfig pkg-config --modversion doca-dma
        done
    done)sh";
constexpr size_t places = 8;

class ReleaseTrees : public InScratch {
protected:
    static std::string shell(const char* verb, const Command& options, const std::string& line) {
        return output_of(softdpu(Command{verb} + options + Command{"--", "sh", "-ec", line}));
    }

    static std::string ask_packages(const std::string& release, const std::string& question) {
        const std::string line =
            shell("run", {"--api", release}, "pkg-config doca-common " + question);
        return line.substr(0, line.find('\n'));
    }

    static bool namespaces_forbidden() { return softdpu({"build", "--", "true"}).status != 0; }

    static std::vector<std::string> releases() {
        return list_directory(sdk + "/share/softdpu/releases");
    }
};

TEST_F(ReleaseTrees, ThePrefixOfPkgConfigTellsOneVersionEverywhere) {
    ASSERT_GE(releases().size(), 7);
    for (const std::string& release : releases()) {
        const std::string version = ask_packages(release, "--modversion");
        const std::string prefix = ask_packages(release, "--variable=prefix");
        EXPECT_THAT(version, StartsWith(release + "."));
        EXPECT_EQ(split(output_of(capture({"sh", "-c", read_versions, "sh", prefix})), "\n"),
                  std::vector(places, version));
        EXPECT_EQ(ask_packages(release, "--variable=includedir"), prefix + "/include");
        for (const std::string folder : {"/tools/", "/include/", "/lib64/"}) {
            for (const std::string& name : list_directory(sdk + folder)) {
                EXPECT_TRUE(fs::exists(fs::path(prefix + folder) / name))
                    << prefix << folder << name;
            }
        }
    }
}

TEST_F(ReleaseTrees, TheUsualPathTellsOneVersionEverywhere) {
    if (namespaces_forbidden()) GTEST_SKIP() << "namespaces are forbidden here";
    for (const std::string& release : releases()) {
        const Captured read = softdpu({"build", "--api", release, "--", "sh", "-c", read_versions,
                                       "sh", "/opt/mellanox/doca"});
        EXPECT_EQ(split(output_of(read), "\n"),
                  std::vector(places, ask_packages(release, "--modversion")));
    }
}

TEST_F(ReleaseTrees, ALinkTellsTheReleaseThatItWasMadeFor) {
    output_of(softdpu({"link", "--api", "2.10", "--at", "doca"}));
    EXPECT_EQ(split(output_of(capture({"sh", "-c", read_versions, "sh", "doca"})), "\n"),
              std::vector<std::string>(places, "2.10.0087"));
    output_of(softdpu({"link", "--at", "doca", "--remove"}));
    EXPECT_THAT(list_directory(here), testing::IsEmpty());
}

TEST_F(ReleaseTrees, ABuildThatNamesTheDefaultsHeadersStillFollowsTheEnvironment) {
    write_file("version.c",
               "#include <doca_version.h>\n#if DOCA_VERSION_MINOR == 2\n"
               "is DOCA_VERSION_MAJOR DOCA_VERSION_PATCH DOCA_VERSION_STRING\n#endif\n");
    const std::string preprocess = "cc -E -P version.c -I" + shell_quoted(sdk + "/include");
    const auto is_3_2 = HasSubstr("is 3 2023 \"3.2.2023\"");
    EXPECT_THAT(shell("run", {"--api", "3.2"}, preprocess), is_3_2);
    EXPECT_THAT(shell("run", {}, preprocess + " -DSOFTDPU_API=302"), is_3_2);
    EXPECT_THAT(shell("run", {"--api", "3.1"}, "softdpu run --api 3.2 -- " + preprocess), is_3_2);
    EXPECT_THAT(shell("run", {"--api", "3.2"}, "softdpu run --api 3.0 -- " + preprocess),
                Not(is_3_2));
}

TEST_F(ReleaseTrees, ACheckoutAppearsUnderBothPrefixesAndOnlyInTheView) {
    if (namespaces_forbidden()) GTEST_SKIP() << "namespaces are forbidden here";
    for (const std::string folder : {"samples", "applications"}) {
        fs::create_directories("check out/" + folder);
        write_file("check out/" + folder + "/file", folder + " ");
    }
    write_file("main.c",
               "#include <doca_error.h>\nint main(void) { return !doca_error_get_name(0); }");
    for (const std::string release : {"3.0", "3.3"}) {
        const std::string output =
            shell("build", {"--api", release, "--samples", "check out"}, R"sh(
            cc main.c $(pkg-config --cflags --libs doca-common) && ./a.out
            for prefix in /opt/mellanox/doca "$(pkg-config --variable=prefix doca)"; do
                cat "$prefix/samples/file" "$prefix/applications/file" "$prefix/applications/VERSION"
            done)sh");
        EXPECT_THAT(split(output, "\n"),
                    AllOf(testing::SizeIs(2),
                          testing::Each(StartsWith("samples applications " + release))));
        EXPECT_FALSE(fs::exists(ask_packages(release, "--variable=prefix") + "/samples"));
    }
}

TEST_F(ReleaseTrees, AReleaseThatWeLackGetsTheListOfThoseThatWeHave) {
    for (const Command& command :
         {Command{softdpu_tool, "run", "--api", "2.7", "--", "true"},
          {softdpu_tool, "pair", "--api", "dpu", "--", "true", ":::", "true"},
          {softdpu_tool, "link", "--api", "../3.0", "--at", "doca"},
          {"env", "SOFTDPU_API=3", softdpu_tool, "env"}}) {
        const Captured result = capture(command);
        EXPECT_EQ(result.status, 2);
        for (const std::string& release : releases())
            EXPECT_THAT(result.output, HasSubstr(" " + release));
    }
    EXPECT_THAT(list_directory(here), testing::IsEmpty());
}

TEST_F(ReleaseTrees, BuildsThatNameCudasUsualPlacesGetOurs) {
    if (!fs::exists(sdk + "/cuda/bin/nvcc") || sdk.starts_with("/usr/local/") ||
        capture({"unshare", "-rm", "true"}).status != 0)
        GTEST_SKIP() << "this needs our nvcc, and a /usr/local of its own";
    const auto nvcc_after = [](const std::string& prepare, const std::string& options = "") {
        return output_of(capture(
            {"unshare", "-rm", "sh", "-ec",
             "mount -t tmpfs none /usr/local; cd /usr/local; mkdir kept; " + prepare +
                 "; exec \"$0\" build " + options +
                 " -- sh -c 'ls -d /usr/local/kept; realpath -qe /usr/local/cuda/bin/nvcc || :'",
             softdpu_tool}));
    };
    const std::string kept = "/usr/local/kept\n";
    const std::string ours = fs::canonical(sdk + "/cuda/bin/nvcc").string() + "\n";
    EXPECT_EQ(nvcc_after("mkdir cuda-12; ln -s cuda-12 cuda"), kept + ours);
    EXPECT_EQ(nvcc_after("mount -o remount,bind,ro /usr/local"), kept + ours);
    EXPECT_EQ(nvcc_after("mkdir cuda", "--gpu cuda"), kept);
    EXPECT_EQ(nvcc_after("true"), kept);
    EXPECT_EQ(shell("run", {}, "realpath \"$CUDA_HOME/bin/nvcc\""), ours);
}

TEST_F(ReleaseTrees, CudasHeadersAreOnTheSearchPathUnlessTheRealToolkitIsChosen) {
    if (!fs::exists(sdk + "/cuda/include")) GTEST_SKIP() << "CUDA on the CPU was left out";
    write_file("host.cpp", "#include <cuda.h>\n#include <cuda_runtime.h>\n");
    EXPECT_EQ(shell("run", {}, "c++ -fsyntax-only host.cpp"), "");
    EXPECT_THAT(shell("run", {}, "softdpu run --gpu cuda -- printenv CPATH CUDA_HOME"),
                Not(HasSubstr(fs::canonical(sdk).string() + "/cuda")));
}

/// Ubuntu's rule, imitated: a user namespace can be made, but nothing can be done in it.
class PowerlessNamespaces : public ReleaseTrees {
protected:
    void SetUp() override {
        if (sdk.starts_with("/opt/") || capture({"unshare", "-rm", "true"}).status != 0)
            GTEST_SKIP() << "this test cannot have an /opt of its own";
        write_file("rule.c", R"(#include <errno.h>
            int mount(void) { errno = EACCES; return -1; })");
        output_of(capture({"cc", "-shared", "-fPIC", "rule.c", "-o", "rule.so"}));
    }

    /// In a view of its own, so that /opt can be changed: runs `prepare`, and then a build that
    /// says whether it is in the namespaces that it began in.
    static Captured build(const std::string& prepare, const std::string& options) {
        return capture({"unshare", "-rm", "sh", "-ec",
                        "mount -t tmpfs none /opt; " + prepare + R"sh(
            before=$(readlink /proc/self/ns/mnt /proc/self/ns/user)
            LD_PRELOAD=./rule.so "$0" build )sh" +
                            options +
                            R"sh( -- readlink /proc/self/ns/mnt /proc/self/ns/user >after
            [ "$before" = "$(cat after)" ] && echo unchanged)sh",
                        softdpu_tool});
    }
};

TEST_F(PowerlessNamespaces, BuildFallsBackOnALinkAndStaysAsItWas) {
    EXPECT_EQ(build("\"$0\" link >/dev/null", "--api 3.3").output, "unchanged\n");
    EXPECT_EQ(build("\"$0\" link --api 3.3 >/dev/null", "--api 3.3").output, "unchanged\n");
}

TEST_F(PowerlessNamespaces, BuildNamesTheRemedyIfNoLinkWillDo) {
    fs::create_directories("checkout/samples");
    EXPECT_THAT(build("", "").output, HasSubstr("`sudo softdpu link`"));
    EXPECT_THAT(build("\"$0\" link --api 3.3", "--api 3.1").output,
                HasSubstr("`sudo softdpu link --api 3.1`"));
    const Captured samples = build("\"$0\" link", "--samples checkout");
    EXPECT_THAT(samples.output, AllOf(HasSubstr("--samples needs"), HasSubstr("sysctl")));
    EXPECT_EQ(samples.status, 2);
}

}  // namespace
}  // namespace softdpu::test
