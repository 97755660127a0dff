// Each kind of log backend. They last as long as their process, so each test has a child.
#include <doca_log.h>
#include <fcntl.h>
#include <syslog.h>

#include "base/text.hpp"
#include "support/test.hpp"

DOCA_LOG_REGISTER(TESTS::BACKENDS);

namespace softdpu::test {
namespace {

void log_to_files(const Channel& /*parent*/) {
    const std::string path = scratch_directory() + "/log";
    FILE* file = std::fopen(path.c_str(), "a");
    auto* fixed = query(doca_log_backend_create_with_file, file);
    OK(doca_log_backend_set_level_lower_limit_strict(fixed));
    OK(doca_log_backend_set_level_upper_limit(fixed, DOCA_LOG_LEVEL_WARNING));
    OK(doca_log_backend_set_level_upper_limit_strict(fixed));
    query(doca_log_backend_create_with_fd, fileno(file));

    const int source = query(doca_log_register_source, "ANOTHER");
    doca_log(DOCA_LOG_LEVEL_INFO, source, __FILE__, __LINE__, __func__, "both");
    OK(doca_log_unregister_source(source));
    OK(doca_log_level_set_global_lower_limit(DOCA_LOG_LEVEL_DEBUG));
    OK(doca_log_level_set_global_upper_limit(DOCA_LOG_LEVEL_ERROR));
    EXPECT_EQ(doca_log_level_get_global_lower_limit(), DOCA_LOG_LEVEL_DEBUG);
    EXPECT_EQ(doca_log_level_get_global_upper_limit(), DOCA_LOG_LEVEL_ERROR);
    DOCA_LOG_DBG("verbose");
    DOCA_LOG_ERR("severe");
    EXPECT_THAT(split(read_file(path), "\n"),
                ElementsAre(HasSubstr("both"), HasSubstr("both"), HasSubstr("verbose"),
                            HasSubstr("severe")));
}

TEST(LogCalls, AStrictBackendKeepsItsLimitsWhenTheGlobalOnesChange) {
    EXPECT_EQ(Child(log_to_files).finish(), 0);
}

void log_beside_sdk_backends(const Channel& /*parent*/) {
    static std::array<char, 256> buffer;
    setlogmask(LOG_MASK(LOG_EMERG));  // Nothing reaches this machine's own log.
    query(doca_log_backend_create_with_syslog, "softdpu-tests");
    query(doca_log_backend_create_with_syslog_sdk, "softdpu-tests");
    query(doca_log_backend_create_with_fd_sdk, STDOUT_FILENO);
    query(
        doca_log_backend_create_with_buf_sdk, buffer.data(), buffer.size(), +[](char*) {});
    OK(doca_log_backend_set_sdk_level(query(doca_log_backend_create_with_file_sdk, stdout),
                                      DOCA_LOG_LEVEL_DEBUG));
    OK(doca_log_level_set_global_sdk_limit(DOCA_LOG_LEVEL_TRACE));
    EXPECT_EQ(doca_log_level_get_global_sdk_limit(), DOCA_LOG_LEVEL_TRACE);
    OK(doca_log_backend_create_standard());

    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    DOCA_LOG_INFO("routine");
    DOCA_LOG_WARN("odd");
    const std::string errors = testing::internal::GetCapturedStderr();
    EXPECT_THAT(split(testing::internal::GetCapturedStdout(), "\n"),
                ElementsAre(HasSubstr("routine")));
    EXPECT_THAT(split(errors, "\n"), ElementsAre(HasSubstr("odd")));
    EXPECT_STREQ(buffer.data(), "");
}

TEST(LogCalls, TheProgramsLinesGoToTheStandardStreamsAndNotToTheSdksBackends) {
    EXPECT_EQ(Child(log_beside_sdk_backends).finish(), 0);
}

}  // namespace
}  // namespace softdpu::test
