#include <nlohmann/json.hpp>
#include <regex>

#include "base/text.hpp"
#include "support/shell.hpp"

namespace softdpu::test {
namespace {

class Releases : public InScratch {
protected:
    static Captured shell(const std::string& line, const std::string& release = "3.0") {
        return run({"sh", "-c", line}, {"--api", release});
    }

    static Captured compile(const std::string& name, const std::string& release = "3.0") {
        return shell("cc -Werror -DDOCA_ALLOW_EXPERIMENTAL_API " + name + ".c -o " + name +
                         " $(pkg-config --cflags --libs doca-rdma)",
                     release);
    }

    /// The status of each function that `softdpu api` lists.
    static std::map<std::string, std::string> statuses(const Command& programs = {}) {
        std::map<std::string, std::string> found;
        for (const auto& call :
             nlohmann::json::parse(output_of(softdpu(Command{"api", "--json"} + programs)))) {
            found[call.at("name")] = call.at("status");
        }
        return found;
    }
};

TEST_F(Releases, HeadersAndPackagesAgreeAndTheProgramRunsUnderAnyRelease) {
    write_file("version.c", R"(#include <doca_version.h>
        #include <stdio.h>
        int main(void) { printf("%d.%d %s\n", DOCA_VERSION_MAJOR, DOCA_VERSION_MINOR, doca_version_runtime()); })");
    for (const std::string release : {"2.9", "2.10", "3.0", "3.1", "3.2", "3.3", "3.4"}) {
        output_of(compile("version", release));
        EXPECT_EQ(output_of(shell("./version", "3.2")),
                  release + " " + output_of(shell("pkg-config --modversion doca-common", release)));
    }
}

TEST_F(Releases, ACallIsDeclaredFromTheReleaseThatAddedIt) {
    write_file(
        "later.c",
        "#include <doca_dev.h>\nint main(void) { return !doca_devinfo_get_sf_index(0, 0); }");
    EXPECT_NE(compile("later").status, 0);
    EXPECT_EQ(compile("later", "3.1").status, 0);
}

TEST_F(Releases, HeadersBringWhatProgramsForgetToInclude) {
    write_file(
        "plain.c",
        "#include <doca_dpa.h>\nint main(void) { bool same = !strcmp(\"\", \"\"); exit(same); }");
    EXPECT_EQ(compile("plain").output, "");
    write_file("name.c", "#include <doca_rdma.h>\nint main(void) { return IB_DEVICE_NAME_MAX; }");
    EXPECT_EQ(compile("name").output, "");
}

TEST_F(Releases, TheFlagsOfCompressLinkLz4ForProgramsThatForgetIt) {
    if (shell("pkg-config --exists doca-compress").status != 0)
        GTEST_SKIP() << "doca-compress was left out";
    write_file("frames.c",
               "#include <lz4frame.h>\nint main(void) { return (int)LZ4F_isError(0); }");
    EXPECT_EQ(output_of(shell("cc frames.c $(pkg-config --libs doca-compress) && ./a.out")), "");
}

TEST_F(Releases, DeviceCodeBuildsAsLaterReleasesBuildIt) {
    write_file("the attributes.yaml", "Feature_list:\n  Device_Emulation: true\n");
    write_file("kernel.c",
               "#include <softdpu/release.h>\n_Static_assert(SOFTDPU_API == 303, "
               "\"\");\n__dpa_global__ void kernel(void) {}");
    const std::string dpacc =
        "dpacc kernel.c -o kernel.a -hostcc=cc -mcpu=nv-dpa-bf3,nv-dpa-cx9 "
        "-device-libs=-ldoca_dpa_dev_verbs --dpa-proc-attr=blob";
    EXPECT_THAT(shell(dpacc, "3.3").output, HasSubstr("blob"));
    EXPECT_THAT(shell("dpa-app-attributes2blob absent.yaml blob").output,
                HasSubstr("cannot read absent.yaml"));
    EXPECT_EQ(
        output_of(shell("dpa-app-attributes2blob 'the attributes.yaml' blob && " + dpacc, "3.3")),
        "");
}

TEST_F(Releases, BuildsFindTheSdkWhereTheyExpectIt) {
    if (softdpu({"build", "--", "true"}).status != 0)
        GTEST_SKIP() << "namespaces are forbidden here";
    write_file(
        "main.c",
        "#include <doca_dma.h>\nint main(void) { return !doca_error_get_name(DOCA_SUCCESS); }");
    write_file("Makefile", R"(DOCA = /opt/mellanox/doca
FOLDERS = lib64 lib/x86_64-linux-gnu lib/aarch64-linux-gnu
all: $(FOLDERS)
	grep -q '^3[.]0[.]' $(DOCA)/applications/VERSION
$(FOLDERS):
	$(CC) -I$(DOCA)/include main.c $(DOCA)/$@/libdoca_common.so && ./a.out
	PKG_CONFIG_PATH=$(DOCA)/$@/pkgconfig pkg-config --exists doca-dma
)");
    write_file("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(PkgConfig REQUIRED)
        pkg_check_modules(DOCA REQUIRED IMPORTED_TARGET doca-dma>=3.1)
        add_executable(main main.c)
        target_link_libraries(main PkgConfig::DOCA))");
    output_of(softdpu({"build", "--", "make"}));
    EXPECT_THAT(output_of(softdpu({"build", "--api", "3.3", "--", "cat",
                                   "/opt/mellanox/doca/applications/VERSION"})),
                testing::StartsWith("3.3."));
    output_of(softdpu({"build", "--api", "3.1", "--", "sh", "-c",
                       "cmake -B out -G Ninja && ninja -C out && out/main"}));
}

TEST_F(Releases, ACheckoutWithoutAVersionAmongItsApplicationsGetsOurs) {
    if (softdpu({"build", "--", "true"}).status != 0)
        GTEST_SKIP() << "namespaces are forbidden here";
    output_of(
        shell("mkdir -p later/samples later/applications && echo mine > later/applications/file"));
    EXPECT_THAT(output_of(softdpu({"build", "--samples", "later", "--", "sh", "-c",
                                   "cd /opt/mellanox/doca/applications && cat file VERSION"})),
                testing::StartsWith("mine\n3.0."));
}

TEST_F(Releases, ApiListsExactlyWhatTheLibrariesExport) {
    const std::regex of_one_release("^softdpu_(.*)_[0-9]{3}$");
    std::set<std::string> exported;
    const std::string symbols =
        output_of(shell("nm -D --defined-only -j " + shell_quoted(sdk) + "/lib64/lib*.so"));
    for (const std::string& line : split(symbols, "\n")) {
        const std::string name =
            std::regex_replace(line.substr(0, line.find('@')), of_one_release, "doca_$1");
        if (name.starts_with("doca_") || name.starts_with("flexio_")) exported.insert(name);
    }
    ASSERT_GT(exported.size(), 500);
    for (const auto& [name, status] : statuses()) EXPECT_EQ(exported.erase(name), 1) << name;
    EXPECT_THAT(exported, testing::IsEmpty());
}

TEST_F(Releases, ApiTellsWorkingFromIgnoredPartialAndUnsupported) {
    auto found = statuses();
    EXPECT_EQ(found["doca_dma_create"], "working");
    EXPECT_EQ(found["doca_flow_port_cfg_set_service_threads_core"], "ignored");
    EXPECT_EQ(found["doca_devemu_pci_ep_set_num_db"], "partial");
    EXPECT_EQ(found["doca_mmap_export_pci"], "partial");
    EXPECT_EQ(found["doca_pe_set_notification_handle"], "unsupported");
    EXPECT_EQ(found["flexio_resources_create"], "unsupported");
}

TEST_F(Releases, ApiNamesTheCallsOfAProgramThatDoNotWork) {
    write_file("user.c", R"(#include <doca_pe.h>
        void doca_apsh_start(void);
        int main(void) { doca_apsh_start(); doca_pe_progress(0); return doca_pe_set_notification_handle(0, 0); })");
    output_of(shell("cc -w user.c -o user -ldoca_common -shared -fPIC"));
    using testing::Pair;
    EXPECT_THAT(statuses({"user"}),
                ElementsAre(Pair("doca_apsh_start", "unsupported"),
                            Pair("doca_pe_set_notification_handle", "unsupported")));
    EXPECT_THAT(output_of(softdpu({"api", "user"})),
                HasSubstr("1 working, 0 partial, 2 unsupported"));
    const Captured source = softdpu({"api", "user.c"});
    EXPECT_EQ(source.status, 1);
    EXPECT_THAT(source.output, HasSubstr("user.c is not a program"));
}

}  // namespace
}  // namespace softdpu::test
