#include "doca/pcc/device_program.hpp"

#include <arpa/inet.h>

#include "diag/rules/pcc.hpp"
#include "doca/common/object/violation.hpp"

namespace softdpu::doca::pcc {
namespace {

using Type = link::Event::Type;
static_assert(static_cast<int>(Type::congestion) == DOCA_PCC_DEV_EVNT_ROCE_CNP &&
              static_cast<int>(Type::sent) == DOCA_PCC_DEV_EVNT_ROCE_TX &&
              static_cast<int>(Type::acknowledged) == DOCA_PCC_DEV_EVNT_ROCE_ACK &&
              static_cast<int>(Type::probe_answered) == DOCA_PCC_DEV_EVNT_RTT);

constexpr uint32_t packet_bytes = 4096;

// A probe is a management datagram over RoCE v2. Its headers say what they are, and no more.
constexpr uint32_t udp_offset = 14 + 20;
constexpr uint32_t payload_offset = udp_offset + 8 + 12 + 8 + 24;
constexpr uint32_t probe_bytes = payload_offset + 16;
/// Handlers load whole words from the payload, so this aligns all that follows the Ethernet header.
constexpr uint32_t headroom = 2;

void write_probe_headers(uint8_t* frame) {
    const auto put = [frame](size_t offset, uint32_t word) {
        frame[offset] = static_cast<uint8_t>(word >> 8);
        frame[offset + 1] = static_cast<uint8_t>(word);
    };
    put(12, 0x0800);
    put(14, 0x4500);
    put(16, probe_bytes - 14);
    put(22, 64 << 8 | IPPROTO_UDP);
    put(udp_offset + 2, 4791);
    put(udp_offset + 4, probe_bytes - udp_offset);
}

doca_pcc_dev_event_t device_event(const link::Event& event, uint32_t sequence) {
    const auto time = static_cast<uint32_t>(event.nanoseconds);
    doca_pcc_dev_event_t result{.flow_tag = event.number, .sn = sequence, .timestamp = time};
    result.ev_attr.ev_type = static_cast<uint8_t>(event.type);
    result.ev_attr.port_num = event.port;
    if (event.type == Type::sent) {
        result.ev_attr.flags = DOCA_PCC_DEV_TX_FLAG_ACK_EXPECTED |
                               (event.with_probe ? DOCA_PCC_DEV_TX_FLAG_RTT_REQ_SENT : 0);
        result.ev_spec_attr.roce_tx = {
            time,
            {(event.bytes + 31) / 32, (event.bytes + packet_bytes - 1) / packet_bytes},
            {event.queue_number}};
    } else if (event.type == Type::probe_answered) {
        const auto received = static_cast<uint32_t>(event.probe_received);
        result.ev_spec_attr.rtt_tstamp = {static_cast<uint32_t>(event.probe_sent), received,
                                          received};
        std::ranges::copy(event.reply, result.softdpu_reply);
    } else {
        result.ev_spec_attr.ack_nack_cnp = {time, sequence, {std::min(event.coalesced, 0xffffU)}};
    }
    return result;
}

}  // namespace

DeviceProgram::DeviceProgram(const Settings& settings, diag::Subject subject,
                             device::Domains device, const link::Seat& seat, Tracer& tracer)
    : seat(seat),
      tracer(tracer),
      program_(std::make_shared<Program>(ProgramConfig{.app = settings.app}, subject, device)),
      role_{settings.answers_probes, settings.needs_answerer},
      probe_frame_(*program_, headroom + probe_bytes) {
    const auto require = [&](const auto& callback) {
        if (callback) return;
        refuse_argument(fmt::format("{} does not define {}, which a {} point needs",
                                    settings.app->name, callback.name(),
                                    role_.answers_probes ? "notification" : "reaction"));
    };
    role_.answers_probes ? require(probe_handler_) : (require(algorithm_), require(init_));
    if (settings.mailbox_sizes) {
        mail_request = DeviceMemory<std::byte>(*program_, settings.mailbox_sizes->first);
        mail_response = DeviceMemory<std::byte>(*program_, settings.mailbox_sizes->second);
    }
    initialise();
}

void DeviceProgram::initialise() {
    if (init_) init_(at_present(), word_.get());
    role_.masked_types = *word_;
    for (uint32_t port = 0; port_changed_ && port < link::ports_per_card; ++port)
        port_changed_(at_present(), port);
    tracer.deliver();
}

DeviceProgram& DeviceProgram::calling() {
    const Activation::Identity& identity = Activation::current()->identity;
    if (identity.virtual_clock == nullptr)
        refuse_argument("only the callbacks of a congestion control program may make this call");
    return *static_cast<DeviceProgram*>(const_cast<void*>(identity.owner));
}

const Activation::Identity& DeviceProgram::at_present() {
    clock_ = std::max(clock_, seat.now() / 1000);
    return identity_;
}

link::Reaction DeviceProgram::react(const link::Event& event) {
    const auto type = static_cast<size_t>(event.type);
    const bool is_probe = event.type == Type::probe_arrived;
    // It may have come through shared memory.
    if (type >= handled_.size() || event.flow >= link::SharedLink::max_flows ||
        event.slot > DOCA_PCC_DEV_ALGO_SLOT_INTERNAL || is_probe != role_.answers_probes ||
        failed())
        return {.rate = event.rate};
    const std::lock_guard lock(mutex_);
    clock_ = event.nanoseconds;
    ++handled_[type];
    const link::Reaction reaction = is_probe ? answer_probe(event) : steer(event);
    if (tracer.is_due()) tracer.deliver();
    return reaction;
}

link::Reaction DeviceProgram::steer(const link::Event& event) {
    if (event.flow >= flows_.size()) flows_.resize(event.flow + 1);
    FlowState& flow = flows_[event.flow];
    if (flow.number != event.number) flow = {event.number};
    *context_ = flow.context;
    *event_ = device_event(event, flow.events++);
    *attributes_ = {.algo_slot = event.slot};
    *results_ = {.rate = event.rate};
    outcome = {};

    if (diag::checking()) mistakes_.before(event);
    if (!algorithm_(identity_, context_.get(), event_.get(), attributes_.get(), results_.get()))
        return {.rate = event.rate};
    flow.context = *context_;
    outcome.reaction = {.rate = results_->rate, .wants_probe = results_->rtt_req != 0};
    if (diag::checking()) mistakes_.after(event, outcome, role_.masked_types);
    return outcome.reaction;
}

link::Reaction DeviceProgram::answer_probe(const link::Event& event) {
    uint8_t* frame = &probe_frame_[headroom];
    write_probe_headers(frame);
    const uint32_t sent = htonl(static_cast<uint32_t>(event.probe_sent));
    std::memcpy(frame + payload_offset, &sent, sizeof sent);
    *probe_ = {frame, probe_bytes, udp_offset, payload_offset, event.port};
    *answer_words_ = {};
    *answer_ = {probe_.get(), reinterpret_cast<uint8_t*>(answer_words_.get()),
                sizeof(link::ProbeReply)};
    const auto status = probe_handler_(identity_, probe_.get(), answer_.get());
    return {.answers = status == DOCA_PCC_DEV_STATUS_OK, .reply = *answer_words_};
}

void DeviceProgram::review(bool was_active, bool at_end) {
    const std::lock_guard lock(mutex_);
    tracer.deliver();
    if (was_active && diag::checking() && !role_.answers_probes && !failed())
        mistakes_.review(seat.card(), at_end);
}

std::string DeviceProgram::set_parameter(uint32_t port, uint32_t slot, uint32_t id,
                                         uint32_t value) {
    const std::lock_guard lock(mutex_);
    const DeviceMemory<uint32_t> parameters = tables.check_change(port, slot, id, value).parameters;
    const uint32_t before = parameters[id];
    *word_ = value;
    if (set_parameters_ && set_parameters_(at_present(), port, slot, id, 1, word_.get(),
                                           parameters.get()) != DOCA_PCC_DEV_STATUS_OK)
        throw std::runtime_error("doca_pcc_dev_user_set_algo_params has refused it");
    if (parameters[id] != before || value == before)
        return fmt::format("it is now {}", parameters[id]);
    parameters[id] = value;
    diag::report(
        {diag::pcc_parameter_not_stored,
         fmt::format("parameter {} of slot {} was accepted and not stored, so SoftDPU stores it",
                     id, slot),
         set_parameters_ ? set_parameters_.site() : 0, program_->subject});
    return fmt::format("it is now {}, but only here: see {}", value,
                       diag::pcc_parameter_not_stored.id);
}

std::string DeviceProgram::tables_as_json() {
    const std::lock_guard lock(mutex_);
    return tables.as_json();
}

std::string DeviceProgram::describe_events() {
    const std::lock_guard lock(mutex_);
    std::string text =
        fmt::format("{}: at {} ns of virtual time\n", program_->config.app->name, clock_);
    for (size_t type = 0; type < handled_.size(); ++type) {
        if (handled_[type] != 0)
            text += fmt::format("  {} events: {}\n", type_name(static_cast<Type>(type)),
                                handled_[type]);
    }
    return text;
}

std::optional<std::pair<uint32_t, uint32_t>> DeviceProgram::send_mail(uint32_t size) {
    check_range(size, 0, mail_request.size(), "the request's size");
    if (!mailbox_) return {{DOCA_PCC_DEV_STATUS_FAIL, 0}};
    const std::lock_guard lock(mutex_);
    const auto room = static_cast<uint32_t>(mail_response.size());
    *word_ = 0;
    const auto status =
        mailbox_(at_present(), mail_request.get(), size, room, mail_response.get(), word_.get());
    if (!status) return std::nullopt;
    return {{static_cast<uint32_t>(*status), std::min(*word_, room)}};
}

}  // namespace softdpu::doca::pcc
