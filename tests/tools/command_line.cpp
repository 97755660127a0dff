#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "support/shell.hpp"

namespace softdpu::test {
namespace {

class CommandLine : public InScratch {
protected:
    /// A program that makes one mistake twice, on line 3, and exits with 0.
    static Command careless_program(const Command& options = {}) {
        write_file("careless.c",
                   "#include <doca_pe.h>\nint main(void) {\nfor (int i = 0; i < 2; ++i) "
                   "doca_pe_destroy(0);\nreturn 0; }");
        output_of(run({"cc", "-g", "careless.c", "-ldoca_common"}, options));
        return {"./a.out"};
    }
};

TEST_F(CommandLine, RunPassesArgumentsAndTheStatusThrough) {
    const Captured result =
        run({"sh", "-c", "printf '%s|' \"$@\" $SOFTDPU_SIDE; exit 7", "sh", "a b", "$(x)", "--lab"},
            {"--side", "dpu"});
    EXPECT_EQ(result.output, "a b|$(x)|--lab|dpu|");
    EXPECT_EQ(result.status, 7);
    EXPECT_EQ(run({"no-such-program"}).status, 127);
}

TEST_F(CommandLine, BadOptionsAreRefusedBeforeAnythingRuns) {
    for (const Command& options : {Command{"--side", "left"},
                                   {"--lab", "../x"},
                                   {"--node", "-1"},
                                   {"--pci", "zz"},
                                   {"--check", "loud"},
                                   {"--config", "absent.toml"}}) {
        const Captured result = run({"touch", "ran"}, options);
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.output, HasSubstr(options[1]));
    }
    EXPECT_FALSE(std::filesystem::exists("ran"));
}

TEST_F(CommandLine, EnvQuotesWhatItPrints) {
    const std::string name = "it's $(touch ran) `touch ran`.jsonl";
    EXPECT_EQ(
        output_of(capture({"sh", "-c",
                           R"sh(eval "$("$0" env --report "$1")"; printf %s "$SOFTDPU_REPORT")sh",
                           softdpu_tool, name})),
        here + "/" + name);
    EXPECT_FALSE(std::filesystem::exists("ran"));
}

TEST_F(CommandLine, DevicesListsOneSide) {
    const auto devices =
        nlohmann::json::parse(output_of(softdpu({"devices", "--json", "--pci", "3b:00.0"})));
    ASSERT_EQ(devices.size(), 3);
    EXPECT_EQ(devices[1]["pci"], "0000:3b:00.1");
    EXPECT_EQ(devices[2]["kind"], "gpu");
    EXPECT_THAT(output_of(softdpu({"devices", "--side", "dpu"})), HasSubstr("representor"));
}

TEST_F(CommandLine, ExplainKnowsTheRulesAndSuggestsTheNearest) {
    EXPECT_THAT(output_of(softdpu({"explain", "mmap-gone"})), HasSubstr("fix:"));
    EXPECT_THAT(softdpu({"explain", "mmap-gon"}).output, HasSubstr("'mmap-gone'"));
}

TEST_F(CommandLine, AFindingHasTheUsersLineAndIsShownOnce) {
    const Command program = careless_program();
    EXPECT_THAT(output_of(run(program, {"--report", "report.jsonl"})),
                testing::ContainsRegex("error handle-invalid.*careless.c:3 in main.*not shown: 1"));
    const auto finding = nlohmann::json::parse(read_file("report.jsonl"));
    EXPECT_EQ(finding["rule"], "handle-invalid");
    EXPECT_EQ(finding["severity"], "error");
    EXPECT_EQ(finding["line"], 3);
    EXPECT_EQ(finding["side"], "host");
    EXPECT_EQ(finding["program"], "a.out");
    EXPECT_THAT(finding["time"].get<std::string>(),
                testing::MatchesRegex("[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z"));

    EXPECT_EQ(run(program, {"--check", "strict"}).status, 86);
    EXPECT_EQ(output_of(run(program, {"--check", "off"})), "");
}

TEST_F(CommandLine, AProgramOnTheWrongSideIsTold) {
    write_file(
        "list.c",
        "#include <doca_build_config.h>\n#include <doca_dev.h>\nint main(void) { struct "
        "doca_devinfo** list; uint32_t count; return doca_devinfo_create_list(&list, &count); }");
    output_of(run({"cc", "list.c", "-ldoca_common"}, {"--side", "dpu"}));
    EXPECT_THAT(output_of(run({"./a.out"})), HasSubstr("wrong-side"));
    const Captured right = run({"./a.out"}, {"--side", "dpu"});
    EXPECT_SILENT_RUN(right, "wrong-side");
    EXPECT_EQ(right.output, "");
}

TEST_F(CommandLine, LinkNeverReplacesWhatItDidNotMake) {
    write_file("taken", "mine");
    EXPECT_EQ(softdpu({"link", "--at", "taken"}).status, 2);
    EXPECT_EQ(read_file("taken"), "mine");
    for (int twice = 0; twice < 2; ++twice) output_of(softdpu({"link", "--at", "doca"}));
    EXPECT_TRUE(std::filesystem::exists("doca/tools/dpacc"));
    output_of(softdpu({"link", "--at", "doca", "--remove"}));
    EXPECT_FALSE(std::filesystem::exists("doca"));
}

TEST_F(CommandLine, BuildShowsTheSdkAtItsUsualPathOrNamesTheRemedy) {
    const Captured result =
        softdpu({"build", "--", "cat", "/opt/mellanox/doca/applications/VERSION"});
    EXPECT_THAT(result.output, HasSubstr(result.status == 0 ? "3.0.0" : "softdpu link"));
}

TEST_F(CommandLine, PairLabelsOutputAndGivesOneStatus) {
    const Captured result =
        softdpu({"pair", "--ready", "up", "--", "sh", "-c", "echo up $SOFTDPU_SIDE", ":::", "sh",
                 "-c", "echo $SOFTDPU_SIDE; exit 3"});
    EXPECT_THAT(result.output, HasSubstr("dpu  | up dpu\nhost | host\n"));
    EXPECT_EQ(result.status, 3);
    EXPECT_EQ(softdpu({"pair", "--timeout", "0.1", "--", "tail", "-f", "/dev/null", ":::", "true"})
                  .status,
              124);
}

TEST_F(CommandLine, ResetRemovesOnlyItsLab) {
    const std::string labs = environment("SOFTDPU_RUNTIME_DIR") + "/softdpu/";
    output_of(softdpu({"reset"}));
    for (const char* name : {"old", "kept"}) {
        std::filesystem::create_directory(labs + name);
        std::filesystem::permissions(labs + name, std::filesystem::perms::owner_all);
    }
    output_of(softdpu({"reset", "--lab", "old"}));
    EXPECT_FALSE(std::filesystem::exists(labs + "old"));
    EXPECT_TRUE(std::filesystem::exists(labs + "kept"));
}

}  // namespace
}  // namespace softdpu::test
