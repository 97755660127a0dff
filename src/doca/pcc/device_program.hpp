// A started context's device code. One callback runs at a time, on whichever thread has work for
// it.
#pragma once

#include <doca_pcc_np_dev.h>

#include "device/link/keeper.hpp"
#include "doca/pcc/callback.hpp"
#include "doca/pcc/mistakes.hpp"
#include "doca/pcc/tracer.hpp"

namespace softdpu::doca::pcc {

class DeviceProgram final : public link::Algorithm {
public:
    struct Settings {
        doca_dpa_app* app = nullptr;
        bool answers_probes = false;
        bool needs_answerer = false;
        std::optional<std::pair<uint32_t, uint32_t>> mailbox_sizes{};
    };

    /// Runs the program's initialisation.
    DeviceProgram(const Settings& settings, diag::Subject subject, device::Domains device,
                  const link::Seat& seat, Tracer& tracer);
    ~DeviceProgram() { shut_down(); }

    /// The one whose callback is making a device call. Refuses any other kernel.
    static DeviceProgram& calling();

    link::Seat::Role role() const { return role_; }
    bool failed() const { return program_->fatal(); }
    /// Ends a callback that does not return, and lets no more begin.
    void shut_down() { program_->shut_down(); }

    link::Reaction react(const link::Event& event) override;
    /// Delivers traces and looks for mistakes. `was_active` if the card's counts are its own.
    void review(bool was_active, bool at_end);
    /// Says what came of it. Throws std::runtime_error with the reason if the value is not taken.
    std::string set_parameter(uint32_t port, uint32_t slot, uint32_t id, uint32_t value);
    std::string tables_as_json();
    std::string describe_events();
    /// Gives the handler's status and the size of its answer; nothing if it faulted.
    std::optional<std::pair<uint32_t, uint32_t>> send_mail(uint32_t size);

    // For device calls.
    uint64_t nanoseconds() const { return clock_; }
    const link::Seat& seat;
    Tracer& tracer;

private:
    std::shared_ptr<Program> program_;

public:
    Tables tables{*program_};
    Mistakes::Outcome outcome;
    /// What doca_pcc_dev_nic_counters_sample reads, and where it writes.
    std::vector<const std::atomic<uint32_t>*> sampled_counters;
    uint32_t* samples = nullptr;
    DeviceMemory<std::byte> mail_request;
    DeviceMemory<std::byte> mail_response;

private:
    struct FlowState {
        uint32_t number = 0;
        uint32_t events = 0;
        doca_pcc_dev_algo_ctxt_t context{};
    };

    void initialise();
    link::Reaction steer(const link::Event& event);
    link::Reaction answer_probe(const link::Event& event);
    /// For a callback that no event has caused.
    const Activation::Identity& at_present();

    /// Recursive, since the host's trace handler runs under it.
    std::recursive_mutex mutex_;
    link::Seat::Role role_;
    uint64_t clock_ = 0;
    const Activation::Identity identity_{.owner = this, .virtual_clock = &clock_};

    Callback<decltype(doca_pcc_dev_user_init)> init_{*program_, "doca_pcc_dev_user_init"};
    Callback<decltype(doca_pcc_dev_user_algo)> algorithm_{*program_, "doca_pcc_dev_user_algo"};
    Callback<decltype(doca_pcc_dev_user_set_algo_params)> set_parameters_{
        *program_, "doca_pcc_dev_user_set_algo_params"};
    Callback<decltype(doca_pcc_dev_user_port_info_changed)> port_changed_{
        *program_, "doca_pcc_dev_user_port_info_changed"};
    Callback<decltype(doca_pcc_dev_user_mailbox_handle)> mailbox_{
        *program_, "doca_pcc_dev_user_mailbox_handle"};
    Callback<decltype(doca_pcc_dev_np_user_packet_handler)> probe_handler_{
        *program_, "doca_pcc_dev_np_user_packet_handler"};

    DeviceMemory<uint32_t> word_{*program_};
    DeviceMemory<doca_pcc_dev_algo_ctxt_t> context_{*program_};
    DeviceMemory<doca_pcc_dev_event_t> event_{*program_};
    DeviceMemory<doca_pcc_dev_attr_t> attributes_{*program_};
    DeviceMemory<doca_pcc_dev_results_t> results_{*program_};
    DeviceMemory<uint8_t> probe_frame_;
    DeviceMemory<doca_pcc_np_dev_request_packet> probe_{*program_};
    DeviceMemory<doca_pcc_np_dev_response_packet> answer_{*program_};
    DeviceMemory<link::ProbeReply> answer_words_{*program_};

    std::vector<FlowState> flows_;
    std::array<uint64_t, 16> handled_{};  ///< For each type of event.
    Mistakes mistakes_{tables, program_->subject, init_.site(), algorithm_.site()};
};

}  // namespace softdpu::doca::pcc
