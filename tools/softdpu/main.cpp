// The softdpu command.
#include <doca_version.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstring>

#include "base/text.hpp"
#include "lab/directory.hpp"
#include "lab/settings.hpp"
#include "prefix.hpp"
#include "softdpu/devices.hpp"
#include "softdpu/environment.hpp"
#include "softdpu/findings.hpp"
#include "softdpu/pair.hpp"
#include "softdpu/release.hpp"
#include "softdpu/rules.hpp"
#include "softdpu/sdk_path.hpp"
#include "softdpu/status.hpp"

namespace softdpu::cli {
namespace {

constexpr int usage_status = 2;

int execute_command(const Command& command) {
    execvp(command[0].c_str(), exec_array(command).data());
    const int error = errno;
    fmt::print(stderr, "softdpu: cannot run {}: {}\n", printable(command[0]), std::strerror(error));
    return error == ENOENT ? 127 : 126;
}

void reset_lab() {
    const std::string name = lab::Settings::from_environment().lab;
    const lab::Directory directory(name, lab::Directory::Format::any);
    std::string pids;
    for (const lab::Holder& member : directory.sweep()) pids += fmt::format(" {}", member.pid);
    if (!pids.empty())
        throw std::runtime_error(
            fmt::format("lab '{}' is in use by these processes:{}", name, pids));
    directory.remove();
}

class Tool {
public:
    int run(int argc, char** argv) {
        // Everything after "--" is the user's command, and none of the parser's business.
        char** split = std::find(argv, argv + argc, std::string_view("--"));
        command_.assign(std::min(split + 1, argv + argc), argv + argc);
        app_.set_version_flag("--version",
                              "softdpu " SOFTDPU_VERSION " (DOCA " DOCA_VERSION_STRING ")");
        app_.require_subcommand(1);
        add_running_verbs();
        add_other_verbs();
        add_findings_verb();
        add_helper_verb("api", "Say which DOCA calls work, in general or for one program");
        add_helper_verb("flow", "Show a running program's pipes, or trace a capture through them");
        add_guest_verb();
        add_helper_verb("pcc", "Show and tune congestion control, and plot the modelled link");
        add_helper_verb("urom-service", "Run the UROM service in the foreground");
        try {
            app_.parse(static_cast<int>(split - argv), argv);
        } catch (const CLI::ParseError& error) {
            return app_.exit(error) == 0 ? 0 : usage_status;
        }
        return status_;
    }

private:
    CLI::Option* add_variable(CLI::App* verb, const char* option, const char* variable,
                              const char* type, const char* help) {
        return verb
            ->add_option_function<std::string>(
                option,
                [this, variable](const std::string& value) {
                    if (value.empty()) throw CLI::ValidationError(variable, "the value is empty");
                    chosen_[variable] = value;
                },
                help)
            ->type_name(type)
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    }

    void add_lab_option(CLI::App* verb) {
        add_variable(verb, "--lab", "SOFTDPU_LAB", "NAME",
                     "Programs meet only within one lab (default: default)");
    }

    void add_node_options(CLI::App* verb) {
        add_variable(verb, "--node", "SOFTDPU_NODE", "N", "Which server of the lab (default: 0)");
        add_variable(verb, "--config", "SOFTDPU_CONFIG", "FILE",
                     "Device names, addresses and limits, in TOML");
        add_variable(verb, "--card", "SOFTDPU_CARD", "",
                     "Have only that card's engines and limits (default: any)")
            ->check(CLI::IsMember({"any", "bluefield-3", "bluefield-2", "connectx-7"}));
    }

    void add_release_option(CLI::App* verb, const char* help) {
        add_variable(verb, "--api", "SOFTDPU_API", "", help)
            ->type_name(fmt::format("{}", fmt::join(Release::names(), "|")));
    }

    /// The options that `pair` may give to just one of its programs. Their order matters to it.
    void add_program_options(CLI::App* verb) {
        const auto add = [&](const char* option, const char* variable, const char* type,
                             const char* help) {
            verb->add_option_function<std::string>(
                    option,
                    [this, variable](const std::string& value) {
                        if (value.empty())
                            throw CLI::ValidationError(variable, "the value is empty");
                        for_program_.emplace_back(variable, value);
                    },
                    help)
                ->type_name(type)
                ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
                ->trigger_on_parse();
        };
        add("--side", "SOFTDPU_SIDE", "host|dpu",
            verb->get_name() == "pair"
                ? "Which program the next --pci, --pcap-in, --pcap-out, --vfio and --verbs are for"
                : "Which side to see and to build for (default: host)");
        add("--pci", "SOFTDPU_PCI", "ADDRESS", "Another address for this side's card");
        add("--pcap-out", "SOFTDPU_PCAP_OUT", "FILE", "Record what the program's ports send");
        add("--pcap-in", "SOFTDPU_PCAP_IN", "FILE", "Replay a capture into port 0");
        verb->add_flag_callback(
                "--vfio", [this] { for_program_.emplace_back("--vfio", "libsoftdpu_vfio.so"); },
                "Serve emulated PCI functions to the program through VFIO")
            ->trigger_on_parse();
        verb->add_flag_callback(
                "--verbs", [this] { for_program_.emplace_back("--verbs", "libsoftdpu_verbs.so"); },
                "Serve this side's ports to libibverbs, libmlx5 and librdmacm")
            ->trigger_on_parse();
    }

    /// All that was chosen, for a verb with one program.
    Variables variables() const {
        Variables all = chosen_;
        for (const auto& [name, value] : for_program_) all[name] = value;
        return all;
    }

    CLI::App* add_verb(const char* name, const char* help) {
        CLI::App* verb = app_.add_subcommand(name, help);
        add_program_options(verb);
        add_lab_option(verb);
        add_release_option(
            verb, "The SDK release to build against (default: " SOFTDPU_DEFAULT_RELEASE ")");
        add_variable(verb, "--gpu", "SOFTDPU_GPU", "",
                     "Run kernels on the CPU (default), or use the real toolkit and GPU")
            ->check(CLI::IsMember({"cpu", "cuda"}));
        add_node_options(verb);
        add_variable(verb, "--check", "SOFTDPU_CHECK", "",
                     "strict turns exit status 0 into 86 after a warning or error")
            ->check(CLI::IsMember({"off", "warn", "strict"}));
        add_variable(verb, "--report", "SOFTDPU_REPORT", "FILE", "Append findings as JSON Lines");
        add_variable(verb, "--suppress", "SOFTDPU_SUPPRESS", "FILE",
                     "Leave out the findings that it lists");
        add_variable(verb, "--schedule", "SOFTDPU_SCHEDULE", "eager|late|random",
                     "When SoftDPU does the work (default: eager)");
        add_variable(verb, "--seed", "SOFTDPU_SEED", "N",
                     "For a random schedule, and for faults at a rate");
        verb->add_option_function<std::vector<std::string>>(
                "--fault",
                [this](const std::vector<std::string>& faults) {
                    std::string& all = chosen_["SOFTDPU_FAULT"];
                    for (const std::string& fault : faults) all += (all.empty() ? "" : ",") + fault;
                },
                "Inject a failure, such as dma:nth=3, or on one side dpu:frame:rate=0.01")
            ->type_name("SPEC")
            ->allow_extra_args(false);
        add_variable(verb, "--trace", "SOFTDPU_TRACE", "FILE", "Add to a timeline for Perfetto");
        add_variable(verb, "--stats", "SOFTDPU_STATS", "FILE",
                     "At exit, append the counts that carry over to a card, as JSON");
        return verb;
    }

    const Command& required_command() const {
        if (command_.empty()) throw CLI::ValidationError("a command is needed after --");
        return command_;
    }

    void add_running_verbs() {
        add_verb("run", "Run a command on SoftDPU: softdpu run [options] -- COMMAND")
            ->callback([this] {
                enter_environment(variables());
                status_ = execute_command(required_command());
            });

        CLI::App* build = add_verb("build", "As run, with a private view of /opt/mellanox/doca");
        build->add_option("--samples", samples_, "A checkout of NVIDIA's samples to show there too")
            ->type_name("DIR");
        build->callback([this] {
            required_command();
            enter_environment(variables());
            enter_private_view(samples_);
            enter_environment({});  // It depends on what the view shows.
            status_ = execute_command(command_);
        });

        CLI::App* pair = add_verb(
            "pair", "Run both sides in a fresh lab: softdpu pair -- DPU-COMMAND ::: HOST-COMMAND");
        pair->add_option("--gdb", pair_.debugged_side, "Run that side's program under gdb")
            ->type_name("")
            ->check(CLI::IsMember({"host", "dpu"}));
        pair->add_option("--timeout", pair_.timeout_seconds,
                         "End both after this long, with status 124 (default: 60)")
            ->type_name("SECONDS")
            ->check(CLI::Range(0.001, 1e9).description(""));
        pair->add_option("--ready", pair_.ready_text,
                         "Start the host once the DPU program prints this, not once it listens");
        pair->add_flag("--stop-dpu", pair_.stop_dpu,
                       "Interrupt the DPU program when the host program ends");
        pair->callback([this] {
            const auto split = std::find(command_.begin(), command_.end(), ":::");
            if (split == command_.begin() || command_.end() - split < 2) {
                throw CLI::ValidationError(
                    "expected: softdpu pair [options] -- DPU-COMMAND ::: HOST-COMMAND");
            }
            pair_.dpu.command.assign(command_.begin(), split);
            pair_.host.command.assign(split + 1, command_.end());
            share_out(for_program_, pair_);
            if (chosen_.contains("SOFTDPU_LAB")) pair_.lab = chosen_["SOFTDPU_LAB"];
            enter_environment(chosen_);
            status_ = run_pair(pair_);
        });
    }

    /// A verb that is a program of its own, because it needs libraries that the others do not.
    CLI::App* add_helper_verb(const std::string& name, const char* help) {
        CLI::App* verb = app_.add_subcommand(name, help);
        verb->set_help_flag();
        verb->allow_extras();
        add_lab_option(verb);
        add_node_options(verb);
        verb->callback([this, verb, name] {
            Command command = verb->remaining();
            command.insert(command.begin(), installed_prefix() / "libexec" / ("softdpu-" + name));
            command.insert(command.end(), command_.begin(), command_.end());
            enter_environment(chosen_);
            status_ = execute_command(command);
        });
        return verb;
    }

    void add_guest_verb() {
        add_helper_verb("guest",
                        "Boot Linux with the plugged-in functions, and run a command in it")
            ->parse_complete_callback([this] {
                if (!std::filesystem::exists(installed_prefix() / "libexec/softdpu-guest")) {
                    throw std::runtime_error(
                        "guest is not in this build: it needs libarchive, Zydis and x86-64");
                }
                chosen_["SOFTDPU_SIDE"] = "host";
                command_.insert(command_.begin(), "--");
            });
    }

    void add_findings_verb() {
        CLI::App* verb = app_.add_subcommand("findings", "Sum up a report, and judge it");
        verb->add_option("--format", findings_.format, "Of the summary (default: text)")
            ->type_name("")
            ->check(CLI::IsMember({"text", "junit", "sarif"}));
        verb->add_option("--expect", findings_.expected,
                         "Allow this rule, and fail if it is absent")
            ->type_name("RULE")
            ->allow_extra_args(false);
        verb->add_option("--deny", findings_.denied, "Fail on this rule, even as a note")
            ->type_name("RULE")
            ->allow_extra_args(false);
        verb->add_option("REPORT", findings_.reports, "What --report wrote")->type_name("");
        verb->callback([this] {
            findings_.reports.insert(findings_.reports.end(), command_.begin(), command_.end());
            if (findings_.reports.empty()) throw CLI::RequiredError("REPORT");
            status_ = judge_findings(findings_);
        });
    }

    void add_other_verbs() {
        add_verb("env", "Print the variables of run, for eval \"$(softdpu env)\"")
            ->callback(
                [this] { fmt::print("{}", as_shell_commands(enter_environment(variables()))); });

        CLI::App* devices = add_verb("devices", "List the devices that a program would see");
        devices->add_flag("--json", json_, "As a JSON array");
        devices->callback([this] {
            enter_environment(variables());
            print_devices(json_);
        });

        CLI::App* status = app_.add_subcommand(
            "status", "Show the lab's running programs, and what they wait for");
        add_lab_option(status);
        status->add_flag("--json", json_, "As a JSON object");
        status->callback([this] {
            enter_environment(chosen_);
            print_status(json_);
        });

        CLI::App* explain = app_.add_subcommand("explain", "Explain a rule, or list them all");
        explain->add_option("RULE", rule_, "The name in a finding");
        explain->add_flag("--markdown", markdown_, "Print the manual's page of all rules")
            ->excludes("RULE");
        explain->callback([this] { markdown_ ? print_rules_page() : explain_rule(rule_); });

        CLI::App* link = app_.add_subcommand(
            "link", "Link /opt/mellanox/doca to this installation (needs root)");
        link->add_option("--at", link_path_, "Make the link here instead")->type_name("PATH");
        link->add_flag("--remove", remove_link_, "Remove the link");
        add_release_option(link, "The SDK release that scripts are to find there");
        link->callback([this] {
            const std::filesystem::path where = std::filesystem::absolute(link_path_);
            if (remove_link_) return remove_link(where);
            export_all(chosen_);
            fmt::print("{} -> {}\n", printable(where.string()),
                       printable(make_link(where).string()));
        });

        CLI::App* reset = app_.add_subcommand("reset", "Remove a lab that no program is using");
        add_lab_option(reset);
        reset->callback([this] {
            enter_environment(chosen_);
            reset_lab();
        });
    }

    CLI::App app_{"SoftDPU builds and runs DOCA programs without the card.", "softdpu"};
    Variables chosen_;
    Assignments for_program_;
    Command command_;
    PairOptions pair_;
    FindingsOptions findings_;
    std::string samples_;
    std::string rule_;
    std::string link_path_ = sdk_path;
    bool json_ = false;
    bool markdown_ = false;
    bool remove_link_ = false;
    int status_ = 0;
};

}  // namespace
}  // namespace softdpu::cli

int main(int argc, char** argv) {
    try {
        return softdpu::cli::Tool().run(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "softdpu: %s\n", softdpu::printable(error.what()).c_str());
        return softdpu::cli::usage_status;
    }
}
