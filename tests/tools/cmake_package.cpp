// What find_package(SoftDPU) gives a user's project, built with plain ninja.
#include <nlohmann/json.hpp>

#include "dpacc.hpp"

namespace softdpu::test {
namespace {

class CMakePackage : public InScratch {
protected:
    static Captured configure(const std::string& lines) {
        write_file("CMakeLists.txt",
                   "cmake_minimum_required(VERSION 3.20)\nproject(user C)\n"
                   "find_package(SoftDPU REQUIRED)\n" +
                       lines);
        return capture({"cmake", "-S.", "-Bout put", "-GNinja", "-DCMAKE_PREFIX_PATH=" + sdk,
                        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"});
    }

    static std::string build_and_run(const std::string& program, const Command& options = {}) {
        output_of(capture({"ninja", "-C", "out put"}));
        return output_of(run({"out put/" + program}, options));
    }
};

TEST_F(CMakePackage, KernelsGetTheProjectsSettingsFollowTheirHeadersAndAreShownToEditors) {
    std::filesystem::create_directory("my headers");
    write_file("my headers/value.h", "#define VALUE 1\n");
    write_file("host.c", host_source);
    std::filesystem::create_directory("more");
    write_file("more/other.h", "int other(void);\n");
    write_file("other.c", "#include <other.h>\nint other(void) { return 0; }\n");
    write_file(
        "kernel.c",
        "#include <doca_dpa_dev.h>\n#include \"value.h\"\n"
        "__dpa_rpc__ uint64_t entry(uint64_t* block) { return VALUE + BASE + sizeof TEXT; }\n");
    output_of(configure(
        R"(add_compile_definitions(DOCA_ALLOW_EXPERIMENTAL_API BASE=100 "TEXT=\"a b'$,-x\"")
        include_directories("my headers")
        softdpu_add_dpa_app(app SOURCES other.c kernel.c OPTIONS -Imore)
        add_executable(host host.c)
        target_link_libraries(host app))"));
    EXPECT_EQ(build_and_run("host"), "returned 110\n");
    EXPECT_THAT(output_of(capture({"ninja", "-C", "out put"})), HasSubstr("no work to do"));
    write_file("my headers/value.h", "#define VALUE 2\n");
    EXPECT_EQ(build_and_run("host"), "returned 111\n");

    // An editor knows only the command in the database.
    const auto database = nlohmann::json::parse(read_file("out put/compile_commands.json"));
    const auto entry = std::ranges::find_if(
        database, [&](const auto& each) { return each["file"] == here + "/kernel.c"; });
    ASSERT_NE(entry, database.end());
    EXPECT_EQ(
        capture({"sh", "-c", entry->at("command").get<std::string>() + " -w -fsyntax-only"}).output,
        "");
}

TEST_F(CMakePackage, EachTargetHasItsOwnSideAndRelease) {
    write_file("say.c", R"(#include <doca_build_config.h>
        #include <doca_version.h>
        #include <stdio.h>
        #ifdef DOCA_ARCH_DPU
        #define SIDE "dpu"
        #else
        #define SIDE "host"
        #endif
        int main(void) { printf(SIDE " %s %d", DOCA_VERSION_STRING, (char)-1 > 0); })");
    output_of(configure(R"(link_libraries(SoftDPU::doca_common)
        add_executable(server say.c)
        add_executable(client say.c)
        softdpu_target(server SIDE dpu API 2.10)
        softdpu_target(client SIDE host API 3.0))"));
    output_of(run({"ninja", "-C", "out put"}, {"--api", "3.3"}));
    EXPECT_EQ(build_and_run("server"), "dpu 2.10.0087 1");
    EXPECT_THAT(build_and_run("client"), HasSubstr("host 3.0.0058"));

    const std::string program = "add_executable(program say.c)\n";
    EXPECT_THAT(configure(program + "softdpu_target(program API 3.9)").output, HasSubstr("'3.9'"));
    EXPECT_THAT(configure(program + "softdpu_target(program SIDE arm)").output, HasSubstr("'arm'"));
}

TEST_F(CMakePackage, TheTutorialsProjectAlsoBuildsWithOnlyWhatNvidiasSdkHas) {
    std::filesystem::copy(SOURCE_DIRECTORY "/examples/tutorial", ".");
    std::filesystem::copy(SOURCE_DIRECTORY "/examples/common", ".");
    output_of(run({"cmake", "-Bout", "-GNinja", "-DCMAKE_DISABLE_FIND_PACKAGE_SoftDPU=ON"}));
    output_of(run({"ninja", "-C", "out"}));
    EXPECT_THAT(output_of(softdpu({"pair", "--ready", "listening", "--", "out/server",
                                   ":::", "out/client", "a b"})),
                HasSubstr("host | 2 words"));
}

}  // namespace
}  // namespace softdpu::test
