// What every test includes. A warning or error that no test takes fails the test in which it was
// found, so each test also guards against false alarms.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "base/bytes.hpp"
#include "support/api.hpp"
#include "support/child.hpp"

inline void PrintTo(doca_error_t error, std::ostream* stream) {
    *stream << doca_error_get_name(error);
}

namespace softdpu::test {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

using Rules = std::set<std::string>;

/// Takes all findings so far, and returns the rules of those that are `wanted` or are not notes.
Rules take_findings(const Rules& wanted = {});
/// The warnings and errors, each rule with its first message.
std::map<std::string, std::string> take_findings_with_messages();
#define EXPECT_FINDINGS(...) EXPECT_EQ(take_findings({__VA_ARGS__}), (Rules{__VA_ARGS__}))
/// Ends the twin of a test that trips these rules: a program that differs only in being correct. It
/// must draw no warning or error, nor a note of these rules.
#define EXPECT_SILENT(...) EXPECT_EQ(take_findings({__VA_ARGS__}), Rules{})
#define EXPECT_REFUSED(call, error, rule) \
    do {                                  \
        EXPECT_EQ(call, error);           \
        EXPECT_FINDINGS(rule);            \
    } while (false)

/// Waits for a finding of `rule`, takes all of that rule, and returns the first one's message.
std::string await_finding(const std::string& rule);

/// A new empty directory, which is removed at exit.
std::string scratch_directory();
/// Returns `path`.
std::string write_file(const std::string& path, std::string_view contents);

}  // namespace softdpu::test
