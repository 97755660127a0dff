#include "support/shell.hpp"

namespace softdpu::test {
namespace {

using Sdk = InScratch;

TEST_F(Sdk, EveryHeaderCompilesAloneInEachLanguage) {
    Command sources;
    for (const auto& file : std::filesystem::directory_iterator(sdk + "/include")) {
        if (file.path().extension() != ".h") continue;
        const std::string name = file.path().filename();
        sources.push_back(write_file(name + ".c", "#include <" + name + ">\nint used;\n"));
    }
    ASSERT_GT(sources.size(), 20);
    for (const Command& language :
         {Command{"-xc", "-std=c11"}, {"-xc++", "-std=c++11"}, {"-xc++", "-std=c++20"}}) {
        const Captured result = capture(
            Command{"cc", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I" + sdk + "/include"} +
            language + sources);
        EXPECT_EQ(result.status, 0) << language[1] << result.output;
    }
}

TEST_F(Sdk, ABareIncludePathGivesTheSideOfTheEnvironment) {
    write_file("side.c",
               "#include <doca_build_config.h>\n#ifdef DOCA_ARCH_DPU\nis_dpu\n#endif\n#ifdef "
               "DOCA_ARCH_HOST\nis_host\n#endif\n");
    const Command preprocess{"cc", "-E", "-P", "-I" + sdk + "/include", "side.c"};
    const std::string both =
        output_of(softdpu(Command{"pair", "--"} + preprocess + Command{":::"} + preprocess));
    EXPECT_THAT(both,
                testing::AllOf(HasSubstr("dpu  | is_dpu"), HasSubstr("host | is_host"),
                               Not(HasSubstr("dpu  | is_host")), Not(HasSubstr("host | is_dpu"))));
}

TEST_F(Sdk, AnInstalledTreeWorksAfterItIsMoved) {
    output_of(capture({"cmake", "--install", BUILD_DIRECTORY, "--prefix", here + "/first"}));
    std::filesystem::rename("first", "moved");
    write_file("version.c",
               "#include <doca_version.h>\n#include <stdio.h>\nint main(void) { "
               "puts(doca_version_runtime()); }");
    const Captured result =
        capture({"moved/bin/softdpu", "run", "--", "sh", "-c",
                 "cc version.c $(pkg-config --cflags --libs doca) && ./a.out && ldd a.out"});
    EXPECT_THAT(output_of(result), testing::AllOf(HasSubstr("3.0.0"), HasSubstr(here + "/moved/")));
}

}  // namespace
}  // namespace softdpu::test
