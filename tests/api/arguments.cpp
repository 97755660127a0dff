// Commands, the marks on flags, and flags that name devices.
#include <doca_argp.h>

#include "support/test.hpp"

namespace softdpu::test {
namespace {

class ArgumentCalls : public testing::Test {
protected:
    using Words = std::vector<std::string>;

    ArgumentCalls() {
        OK(doca_argp_init("program", &seen));
        OK(doca_argp_register_logger_callback(
            [](doca_log_level, const char* format, va_list arguments) {
                std::vsnprintf(complaint.data(), complaint.size(), format, arguments);
                return DOCA_SUCCESS;
            }));
    }
    ~ArgumentCalls() override { doca_argp_destroy(); }

    static doca_error_t note(void* config, const std::string& word) {
        static_cast<Words*>(config)->push_back(word);
        return DOCA_SUCCESS;
    }
    static doca_error_t note_text(void* value, void* config) {
        return note(config, static_cast<char*>(value));
    }

    static doca_argp_param* flag(const char* name, void (*mark)(doca_argp_param*) = nullptr,
                                 doca_argp_type type = DOCA_ARGP_TYPE_STRING,
                                 doca_argp_param_cb_t callback = note_text) {
        doca_argp_param* param = query(doca_argp_param_create);
        doca_argp_param_set_long_name(param, name);
        doca_argp_param_set_description(param, "a flag");
        doca_argp_param_set_arguments(param, "<word>");
        doca_argp_param_set_type(param, type);
        doca_argp_param_set_callback(param, callback);
        if (mark != nullptr) mark(param);
        return param;
    }

    static doca_argp_cmd* command(const char* name) {
        doca_argp_cmd* made = query(doca_argp_cmd_create);
        doca_argp_cmd_set_name(made, name);
        doca_argp_cmd_set_description(made, "a command");
        doca_argp_cmd_set_callback(made, [](void* config) { return note(config, "command"); });
        return made;
    }

    doca_error_t parse(Words words) {
        seen.clear();
        complaint = {};
        words.insert(words.begin(), "program");
        return doca_argp_start(static_cast<int>(words.size()), exec_array(words).data());
    }

    doca_error_t parse_json(const std::string& flags) {
        return parse({"--json", write_file(scratch_directory() + "/flags.json",
                                           "{\"doca_program_flags\": {" + flags + "}}")});
    }

    static inline std::array<char, 256> complaint{};
    Words seen;
};

TEST_F(ArgumentCalls, InnerCommandsTakeOnlyInheritedFlags) {
    doca_argp_cmd* outer = command("outer");
    OK(doca_argp_cmd_register_param(outer, flag("shared", doca_argp_param_set_inherited)));
    OK(doca_argp_cmd_register_param(outer, flag("own")));
    OK(doca_argp_cmd_register_cmd(outer, command("inner")));
    OK(doca_argp_register_cmd(outer));
    OK(parse({"outer", "inner", "--shared", "x"}));
    EXPECT_THAT(seen, ElementsAre("command", "command", "x"));
    EXPECT_EQ(parse({"outer", "inner", "--own", "x"}), DOCA_ERROR_NOT_SUPPORTED);

    EXPECT_REFUSED(doca_argp_cmd_destroy(outer), DOCA_ERROR_BAD_STATE, "object-state");
    OK(doca_argp_cmd_destroy(command("spare")));
    OK(doca_argp_param_destroy(flag("spare")));
}

TEST_F(ArgumentCalls, MarksDecideHowFlagsCombine) {
    OK(doca_argp_register_param(flag("needed", doca_argp_param_set_mandatory)));
    OK(doca_argp_register_param(flag("many", doca_argp_param_set_multiplicity)));
    OK(doca_argp_register_param(flag("alone", doca_argp_param_set_singular)));
    OK(doca_argp_register_param(flag("typed", doca_argp_param_set_cli_only)));
    OK(doca_argp_register_validation_callback([](void* config) { return note(config, "valid"); }));
    OK(parse({"--needed", "a", "--many", "b", "--many", "c", "--sdk-log-level", "50"}));
    EXPECT_THAT(seen, ElementsAre("a", "b", "c", "valid"));
    EXPECT_EQ(query(doca_argp_get_sdk_log_level), 50);
    OK(parse({"--alone", "a"}));
    EXPECT_EQ(parse({"--alone", "a", "--needed", "b"}), DOCA_ERROR_INVALID_VALUE);
    EXPECT_EQ(parse_json(R"("needed": "a", "typed": "b")"), DOCA_ERROR_NOT_SUPPORTED);
    EXPECT_EQ(parse({}), DOCA_ERROR_INVALID_VALUE);
    EXPECT_THAT(complaint.data(), HasSubstr("--needed is mandatory"));

    OK(doca_argp_disable_logger_callback());
    EXPECT_EQ(parse({}), DOCA_ERROR_INVALID_VALUE);
    EXPECT_STREQ(complaint.data(), "");
}

TEST_F(ArgumentCalls, UsageLeavesOutWhatIsHidden) {
    doca_argp_cmd* secret = command("secret");
    doca_argp_cmd_set_hidden(secret);
    OK(doca_argp_register_cmd(secret));
    OK(doca_argp_register_param(flag("secret", doca_argp_param_set_hidden)));
    OK(doca_argp_register_param(flag("shown")));
    testing::internal::CaptureStdout();
    doca_argp_usage();
    EXPECT_THAT(testing::internal::GetCapturedStdout(),
                testing::AllOf(HasSubstr("--shown <word>"), Not(HasSubstr("secret"))));
}

void ask_for_the_version(const Channel& /*parent*/) {
    OK(doca_argp_init(nullptr, nullptr));
    OK(doca_argp_register_version_callback([](void*, void*) -> doca_error_t { _exit(42); }));
    doca_argp_start(2, exec_array({"program", "--version"}).data());
}

TEST_F(ArgumentCalls, AProgramMayAnswerForItsOwnVersion) {
    EXPECT_EQ(Child(ask_for_the_version).finish(), 42);
}

TEST_F(ArgumentCalls, WordsBeforeTwoDashesGoToDpdk) {
    static Words given;
    doca_argp_set_dpdk_program([](int argc, char** argv) {
        given.assign(argv, argv + argc);
        return DOCA_SUCCESS;
    });
    OK(doca_argp_register_param(flag("own")));
    OK(parse({"-a", "03:00.0", "--", "--own", "x"}));
    EXPECT_THAT(given, ElementsAre("program", "-a", "03:00.0"));
    EXPECT_THAT(seen, ElementsAre("x"));
}

TEST_F(ArgumentCalls, AFlagMayBeARealNumber) {
    OK(doca_argp_register_param(
        flag("ratio", nullptr, DOCA_ARGP_TYPE_DOUBLE, [](void* value, void* config) {
            return note(config, std::to_string(*static_cast<double*>(value)));
        })));
    OK(parse_json(R"("ratio": 0.25)"));
    EXPECT_THAT(seen, ElementsAre("0.250000"));
    EXPECT_EQ(parse({"--ratio", "1,5"}), DOCA_ERROR_INVALID_VALUE);
}

TEST_F(ArgumentCalls, AFlagOpensTheDeviceOrRepresentorThatItNames) {
    static constexpr auto note_device = [](void* value, void* config) {
        const auto& named = *static_cast<doca_argp_device_ctx*>(value);
        std::array<char, DOCA_DEVINFO_IBDEV_NAME_SIZE> name{};
        OK(doca_devinfo_get_ibdev_name(doca_dev_as_devinfo(named.dev), name.data(), name.size()));
        OK(doca_dev_close(named.dev));
        return note(config,
                    name.data() + std::string(named.devargs != nullptr ? named.devargs : ""));
    };
    OK(doca_argp_register_param(
        flag("device", doca_argp_param_set_multiplicity, DOCA_ARGP_TYPE_DEVICE, note_device)));
    OK(doca_argp_register_param(
        flag("rep", nullptr, DOCA_ARGP_TYPE_DEVICE_REP, [](void* value, void* config) {
            auto& named = *static_cast<doca_argp_device_rep_ctx*>(value);
            std::array<char, DOCA_DEVINFO_REP_PCI_ADDR_SIZE> address{};
            OK(doca_devinfo_rep_get_pci_addr_str(doca_dev_rep_as_devinfo(named.dev_rep),
                                                 address.data()));
            OK(doca_dev_rep_close(named.dev_rep));
            note(config, address.data());
            return note_device(&named.dev_ctx, config);
        })));
    OK(parse(
        {"--device", "pci/03:00.1,a=1,b=2", "--device", "aux/2", "--rep", "pci/0000:03:00.1"}));
    EXPECT_THAT(seen, ElementsAre("mlx5_1a=1,b=2", "mlx5_2", "0000:b1:00.1", "mlx5_1"));
    OK(parse_json(R"("device": ["aux/3"])"));
    EXPECT_THAT(seen, ElementsAre("mlx5_3"));

    EXPECT_EQ(parse({"--device", "pci/08:00.0"}), DOCA_ERROR_NOT_FOUND);
    EXPECT_THAT(complaint.data(), HasSubstr("pci/0000:03:00.0"));
    OK(parse({"--rep", "pci/03:00.0,pf0vf[0,2],a=1"}));
    EXPECT_THAT(seen, ElementsAre("0000:b1:00.0", "mlx5_0a=1", "0000:b1:00.0", "mlx5_0a=1"));
    EXPECT_EQ(parse({"--rep", "pci/03:00.0,pf0vf[2-1]"}), DOCA_ERROR_NOT_FOUND);
    EXPECT_EQ(parse({"--rep", "aux/2"}), DOCA_ERROR_NOT_FOUND);
}

}  // namespace
}  // namespace softdpu::test
