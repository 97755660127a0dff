#include <dlfcn.h>

#include <filesystem>
#include <regex>

#include "support/test.hpp"

namespace softdpu::test {
namespace {

namespace fs = std::filesystem;

struct Declared {
    std::string name;
    bool returns_error;
    std::string first_parameter;
};

/// Every host function of the public headers, so that a new one is covered without being listed.
std::vector<Declared> declared_functions() {
    for (const auto& file : fs::directory_iterator(SOFTDPU_SDK "/lib64")) {
        if (file.path().extension() == ".so" &&
            file.path().filename().string().starts_with("libdoca_")) {
            EXPECT_NE(dlopen(file.path().c_str(), RTLD_NOW | RTLD_GLOBAL), nullptr) << dlerror();
        }
    }
    const std::regex declaration(
        R"(DOCA_(?:STABLE|EXPERIMENTAL)\s([^;(#]*)\b(doca_\w+)\(\s*([^,)]*))");
    std::vector<Declared> functions;
    for (const auto& file : fs::directory_iterator(SOFTDPU_SDK "/include")) {
        if (file.path().extension() != ".h") continue;
        const std::string text = read_file(file.path());
        for (std::sregex_iterator match(text.begin(), text.end(), declaration), end; match != end;
             ++match) {
            functions.push_back(
                {match->str(2), match->str(1).starts_with("doca_error_t"), match->str(3)});
        }
    }
    return functions;
}

TEST(Handles, EveryFunctionSurvivesANullDestroyedOrForeignOne) {
    const Card card;
    doca_pe* destroyed = query(doca_pe_create);
    OK(doca_pe_destroy(destroyed));
    const std::regex handle(R"((const )?struct (doca_\w+)\* \w+)");
    // Room for any output, and an empty string or a zero as an input.
    alignas(64) static std::array<char, 4096> scratch;

    size_t checked = 0;
    for (const Declared& function : declared_functions()) {
        auto* call = reinterpret_cast<doca_error_t (*)(const void*, ...)>(
            dlsym(RTLD_DEFAULT, function.name.c_str()));
        ASSERT_NE(call, nullptr) << function.name << " is declared and not exported";
        std::smatch type;
        if (!std::regex_match(function.first_parameter, type, handle)) continue;

        const void* wrong_type = type[2] == "doca_pe" ? static_cast<void*>(card.dev) : card.pe;
        for (const void* bad :
             std::initializer_list<const void*>{nullptr, destroyed, wrong_type, &checked}) {
            if (bad == nullptr && function.name == "doca_dev_close") continue;
            scratch.fill(0);
            char* any = scratch.data();
            const doca_error_t result =
                call(bad, any, any, any, any, any, any, any, any, any, any, any);
            EXPECT_TRUE(!function.returns_error || result != DOCA_SUCCESS) << function.name;
            Rules rules = take_findings();
            // The other arguments are wrong too, and may be looked at first.
            if (rules == Rules{"argument-invalid"} &&
                function.name.find("_get_") == std::string::npos)
                continue;
            EXPECT_TRUE(rules == Rules{"handle-invalid"} || rules == Rules{"unsupported"})
                << function.name << " gave " << testing::PrintToString(rules);
        }
        ++checked;
    }
    EXPECT_GT(checked, 500);
}

TEST(Handles, ClosingANullDeviceIsOnlyANote) {
    EXPECT_REFUSED(doca_dev_close(nullptr), DOCA_SUCCESS, "handle-invalid");
}

TEST(Handles, AMissingFeatureSaysSoAndSoDoesItsCapability) {
    const Card card;
    EXPECT_EQ(query(doca_devinfo_cap_is_accelerate_resource_reclaim_supported, card.info()), 0);
    EXPECT_REFUSED(doca_dev_accelerate_resource_reclaim(card.dev), DOCA_ERROR_NOT_SUPPORTED,
                   "unsupported");
}

}  // namespace
}  // namespace softdpu::test
