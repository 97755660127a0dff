#include <doca_argp.h>
#include <doca_log.h>

#include "base/subprocess.hpp"
#include "support/test.hpp"

DOCA_LOG_REGISTER(TESTS::LOG);

namespace softdpu::test {
namespace {

TEST(Errors, HaveNames) {
    EXPECT_STREQ(doca_error_get_name(DOCA_ERROR_AGAIN), "DOCA_ERROR_AGAIN");
    EXPECT_STREQ(doca_error_get_name(DOCA_ERROR_SKIPPED), "DOCA_ERROR_SKIPPED");
    EXPECT_STREQ(doca_error_get_descr(static_cast<doca_error_t>(31)), "unrecognized error code");
}

TEST(Log, ABackendGetsTheLinesWithinItsLimits) {
    static std::array<char, 256> buffer;
    static std::vector<std::string> lines;
    auto* backend = query(
        doca_log_backend_create_with_buf, buffer.data(), buffer.size(),
        +[](char* line) { lines.emplace_back(line); });
    OK(doca_log_backend_set_level_upper_limit(backend, DOCA_LOG_LEVEL_WARNING));

    DOCA_LOG_DBG("too verbose");
    DOCA_LOG_INFO("%d%% of %s", 5, "%n");
    DOCA_LOG_ERR("too severe");

    EXPECT_THAT(
        lines,
        ElementsAre(testing::ContainsRegex(
            R"(^\[[0-9:]+\]\[[0-9]+\]\[DOCA\]\[INF\]\[log_and_arguments.cpp:[0-9]+\]\[TestBody\] 5% of %n)")));
    OK(doca_log_backend_set_level_lower_limit(backend, DOCA_LOG_LEVEL_DISABLE));
}

class Arguments : public testing::Test {
protected:
    Arguments() {
        OK(doca_argp_init("program", this));
        add("d", "device", DOCA_ARGP_TYPE_STRING, [](void* value, void* self) {
            return static_cast<Arguments*>(self)->note(static_cast<char*>(value));
        });
        add("cnt", "count", DOCA_ARGP_TYPE_INT, [](void* value, void* self) {
            return static_cast<Arguments*>(self)->note(std::to_string(*static_cast<int*>(value)));
        });
        add("cm", "use-cm", DOCA_ARGP_TYPE_BOOLEAN, [](void* value, void* self) {
            return static_cast<Arguments*>(self)->note(*static_cast<bool*>(value) ? "yes" : "no");
        });
    }
    ~Arguments() override { doca_argp_destroy(); }

    static void add(const char* brief, const char* name, doca_argp_type type,
                    doca_argp_param_cb_t callback) {
        doca_argp_param* param = query(doca_argp_param_create);
        doca_argp_param_set_short_name(param, brief);
        doca_argp_param_set_long_name(param, name);
        doca_argp_param_set_description(param, name);
        doca_argp_param_set_type(param, type);
        doca_argp_param_set_callback(param, callback);
        OK(doca_argp_register_param(param));
    }

    doca_error_t note(const std::string& value) {
        seen.insert(value);
        return DOCA_SUCCESS;
    }

    doca_error_t parse(Command words) {
        words.insert(words.begin(), "program");
        testing::internal::CaptureStdout();
        testing::internal::CaptureStderr();
        const doca_error_t result =
            doca_argp_start(static_cast<int>(words.size()), exec_array(words).data());
        printed = testing::internal::GetCapturedStderr() + testing::internal::GetCapturedStdout();
        return result;
    }

    doca_error_t parse_json(const std::string& text) {
        return parse({"--json", write_file(scratch_directory() + "/flags.json", text)});
    }

    std::set<std::string> seen;
    std::string printed;
};

TEST_F(Arguments, ShortNamesAreWholeWords) {
    OK(parse({"-cm", "-cnt", "-7", "--device", "a b", "-l", "60"}));
    EXPECT_THAT(seen, ElementsAre("-7", "a b", "yes"));
    EXPECT_EQ(query(doca_argp_get_log_level), DOCA_LOG_LEVEL_DEBUG);
    OK(doca_log_level_set_global_lower_limit(DOCA_LOG_LEVEL_INFO));
}

TEST_F(Arguments, AnUnknownFlagIsNamed) {
    EXPECT_EQ(parse({"--devise", "x"}), DOCA_ERROR_NOT_SUPPORTED);
    EXPECT_THAT(printed, HasSubstr("--devise"));
}

TEST_F(Arguments, ANumberWithTrailingTextIsRefused) {
    EXPECT_EQ(parse({"--count", "12x"}), DOCA_ERROR_INVALID_VALUE);
    EXPECT_THAT(seen, testing::IsEmpty());
}

TEST_F(Arguments, JsonMayHaveCommentsCrlfAndAByteOrderMark) {
    OK(
        parse_json("\xEF\xBB\xBF{ // all of it\r\n\"doca_program_flags\": {\r\n/* the card */ "
                   "\"device\": \"B1:00.0\",\r\n\"count\": 3, \"use-cm\": true}}\r\n"));
    EXPECT_THAT(seen, ElementsAre("3", "B1:00.0", "yes"));
}

TEST_F(Arguments, JsonMayHaveTrailingCommasWhichInAStringAreText) {
    OK(parse_json(R"({"doca_program_flags": {"device": "a,}\",]//", "count": 3, // "last,
                  }, /* }" */ })"));
    EXPECT_THAT(seen, ElementsAre("3", "a,}\",]//"));
}

TEST_F(Arguments, AnUnknownJsonKeyNamesTheLineAndTheNearestKey) {
    EXPECT_NE(parse_json("{\"doca_program_flags\": {\n\"count\": 1,\n\"devise\": \"x\"}}"),
              DOCA_SUCCESS);
    EXPECT_THAT(printed, testing::ContainsRegex("flags.json:3: .*\"device\""));
    EXPECT_THAT(seen, testing::IsEmpty());
}

TEST_F(Arguments, ASecondInitIsRefused) {
    EXPECT_REFUSED(doca_argp_init("again", nullptr), DOCA_ERROR_BAD_STATE, "object-state");
}

}  // namespace
}  // namespace softdpu::test
