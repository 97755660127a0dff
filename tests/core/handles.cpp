#include <dlfcn.h>
#include <doca_flow.h>

#include <filesystem>
#include <fstream>
#include <regex>

#include "support/test.hpp"

namespace softdpu::test {
namespace {

namespace fs = std::filesystem;

struct Declared {
    std::string name;
    bool returns_error;
    std::string first_parameter;
    std::string other_parameters;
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
        R"(DOCA_(?:STABLE|EXPERIMENTAL)\s([^;(#]*)\b(doca_\w+)\(\s*([^,)]*)([^)]*))");
    std::vector<Declared> functions;
    for (const auto& file : fs::directory_iterator(SOFTDPU_SDK "/include")) {
        if (file.path().extension() != ".h") continue;
        const std::string text = read_file(file.path());
        for (std::sregex_iterator match(text.begin(), text.end(), declaration), end; match != end;
             ++match) {
            functions.push_back({match->str(2), match->str(1).starts_with("doca_error_t"),
                                 match->str(3), match->str(4)});
        }
    }
    return functions;
}

/// Whether it belongs to an optional library that this build does not have.
bool is_left_out(const Declared& function) {
    std::ifstream names(SOURCE_DIRECTORY "/cmake/exported-names.txt");
    for (std::string library, name; names >> library >> name;) {
        if (name == function.name) return !fs::exists(SOFTDPU_SDK "/lib64/" + library + ".so");
    }
    return false;
}

TEST(Handles, EveryFunctionSurvivesANullDestroyedOrForeignOne) {
    const Card card;
    const Own flow(query(doca_flow_cfg_create), doca_flow_cfg_destroy);
    OK(doca_flow_cfg_set_mode_args(flow, "switch"));
    OK(doca_flow_init(flow));
    doca_pe* destroyed = query(doca_pe_create);
    OK(doca_pe_destroy(destroyed));
    const std::regex handle(R"((const )?struct (doca_\w+)\* \w+)");
    // Room for any output, and an empty string or a zero as an input. As a bool, its address is
    // false.
    alignas(256) static std::array<char, 4096> scratch;

    size_t checked = 0;
    for (const Declared& function : declared_functions()) {
        auto* call = reinterpret_cast<doca_error_t (*)(const void*, ...)>(
            dlsym(RTLD_DEFAULT, function.name.c_str()));
        if (call == nullptr && is_left_out(function)) continue;
        ASSERT_NE(call, nullptr) << function.name << " is declared and not exported";
        std::smatch type;
        if (!std::regex_match(function.first_parameter, type, handle)) continue;
        // These are the program's own structures, and not handles.
        if (type[2].str().starts_with("doca_flow_header_") || type[2] == "doca_flow_meta" ||
            type[2] == "doca_verbs_async_event")
            continue;

        const void* wrong_type = type[2] == "doca_pe" ? static_cast<void*>(card.dev) : card.pe;
        for (const void* bad :
             std::initializer_list<const void*>{nullptr, destroyed, wrong_type, &checked}) {
            if (bad == nullptr &&
                (function.name == "doca_dev_close" || function.name == "doca_flow_port_switch_get"))
                continue;
            scratch.fill(0);
            char* any = scratch.data();
            const doca_error_t result =
                call(bad, any, any, any, any, any, any, any, any, any, any, any);
            EXPECT_TRUE(!function.returns_error || result != DOCA_SUCCESS) << function.name;
            Rules rules = take_findings();
            // The other arguments are wrong too, and may be looked at first.
            const bool only_outputs = function.name.find("_get_") != std::string::npos &&
                                      function.other_parameters.find("enum") == std::string::npos;
            if (rules == Rules{"argument-invalid"} && !only_outputs) continue;
            EXPECT_TRUE(rules == Rules{"handle-invalid"} || rules == Rules{"unsupported"})
                << function.name << " gave " << testing::PrintToString(rules);
        }
        ++checked;
    }
    EXPECT_GT(checked, 500);
    doca_flow_destroy();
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
