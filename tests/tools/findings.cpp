// softdpu findings.
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "support/shell.hpp"

namespace softdpu::test {
namespace {

class FindingsVerb : public InScratch {
protected:
    /// As the first release wrote them, but for `more`.
    static std::string line(const char* rule, const char* severity,
                            const nlohmann::json& more = {}) {
        nlohmann::json finding{{"rule", rule},     {"severity", severity},
                               {"message", "why"}, {"file", "a.c"},
                               {"line", 3},        {"pid", 7}};
        if (!more.is_null()) finding.update(more);
        return finding.dump() + "\n";
    }

    static Captured judge(const std::string& report, const Command& options = {}) {
        return softdpu(Command{"findings"} + options + Command{write_file("report", report)});
    }

    const std::string note = line("fault-injected", "note");
    const std::string warning = line("object-leak", "warning");
    const std::string wait = line("rdma-no-receive", "warning");
    const std::string ended = line("rdma-no-receive", "note", {{"ended", true}});
};

TEST_F(FindingsVerb, FailsOnWhatIsUnexpectedDeniedOrAbsent) {
    EXPECT_EQ(judge("").status, 0);
    EXPECT_EQ(judge(note).status, 0);
    EXPECT_EQ(judge(note + warning).status, 86);
    EXPECT_EQ(judge(note + warning, {"--expect", "object-leak"}).status, 0);
    EXPECT_EQ(judge(wait + warning, {"--expect", "object-leak"}).status, 86);
    EXPECT_EQ(judge(note, {"--expect", "fault-injected"}).status, 0);
    EXPECT_EQ(judge(note, {"--expect", "fault-injected", "--expect", "object-leak"}).status, 86);
    EXPECT_EQ(judge(note, {"--deny", "fault-injected"}).status, 86);
    EXPECT_EQ(judge(note, {"--deny", "object-leak"}).status, 0);
}

TEST_F(FindingsVerb, AWaitCountsUnlessThatProcessSawItEnd) {
    EXPECT_EQ(judge(wait + ended).status, 0);
    EXPECT_EQ(judge(wait + ended + wait).status, 86);
    EXPECT_EQ(judge(wait + line("rdma-no-receive", "note", {{"ended", true}, {"pid", 8}})).status,
              86);
    EXPECT_EQ(judge(wait + ended, {"--deny", "rdma-no-receive"}).status, 86);
}

TEST_F(FindingsVerb, AMisspeltRuleIsRefusedAndOneOfALaterReleaseIsNot) {
    for (const char* option : {"--expect", "--deny"}) {
        const Captured result = judge("", {option, "object-leek"});
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.output, HasSubstr("'object-leak'"));
    }
    EXPECT_EQ(judge(line("yet-to-come", "error"), {"--expect", "yet-to-come"}).status, 0);
    EXPECT_EQ(judge(note, {"--expect", "fault-injected", "--deny", "fault-injected"}).status, 2);
    EXPECT_EQ(softdpu({"findings", "absent"}).status, 2);
}

TEST_F(FindingsVerb, DamageIsNamedByItsLine) {
    for (const std::string& damaged :
         {warning.substr(0, 30), std::string("[]"), std::string(R"({"rule":"x"})"),
          line("x", "dire"), line("x", "note", {{"line", "3"}}), std::string(100'000, '['),
          std::string(3, '\0')}) {
        const Captured result = judge(note + "\n" + damaged);
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.output, HasSubstr("report:3: "));
    }
    const std::string from_windows = "\xef\xbb\xbf" + note.substr(0, note.size() - 1) + "\r\n\r\n";
    EXPECT_EQ(judge(from_windows).output, judge(note).output);
}

TEST_F(FindingsVerb, TextStaysTextInEachFormat) {
    const std::string report =
        note + line("object-leak", "warning",
                    {{"message", "<a & \"b\">\n\x1b"}, {"file", here + "/x y#.c"}});
    EXPECT_THAT(judge(report).output, HasSubstr("<a & \"b\">\\x0a\\x1b\n  at:       x y#.c:3\n"));

    pugi::xml_document junit;
    ASSERT_TRUE(junit.load_string(
        judge(report, {"--format", "junit", "--expect", "mmap-gone"}).output.c_str()));
    const pugi::xml_node suite = junit.child("testsuites").child("testsuite");
    EXPECT_EQ(suite.attribute("tests").as_int(), 3);
    EXPECT_EQ(suite.attribute("failures").as_int(), 2);
    EXPECT_STREQ(suite.select_node("*/failure/@message").attribute().value(),
                 "<a & \"b\">\\x0a\\x1b");

    auto sarif = nlohmann::json::parse(judge(report, {"--format", "sarif"}).output)["runs"][0];
    EXPECT_EQ(sarif["tool"]["driver"]["rules"][1]["id"], "object-leak");
    EXPECT_EQ(sarif["results"][1]["level"], "warning");
    EXPECT_EQ(sarif["results"][1]["locations"][0]["physicalLocation"],
              R"({"artifactLocation":{"uri":"x%20y%23.c"},"region":{"startLine":3}})"_json);
}

TEST_F(FindingsVerb, TheManualsPageOfRulesIsCurrent) {
    EXPECT_TRUE(output_of(softdpu({"explain", "--markdown"})) ==
                read_file(SOURCE_DIRECTORY "/docs/rules.md"))
        << "run: softdpu explain --markdown >docs/rules.md";
}

}  // namespace
}  // namespace softdpu::test
