#include <doca_pcc.h>

#include "doca/common/dev/card.hpp"
#include "doca/common/object/entry.hpp"
#include "doca/dpa/app.hpp"
#include "doca/dpa/dpa.hpp"
#include "doca/pcc/supervisor.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::pcc;

namespace {

constexpr std::string_view switch_telemetry = "IFA probes, which gather telemetry from switches";
constexpr std::string_view custom_headers = "custom headers in probes";
constexpr std::string_view resource_files =
    "resource files; every execution unit is available without one";
constexpr uint32_t largest_mail = MiB;

class Pcc {
public:
    using CType = doca_pcc;

    Pcc(const Dev& dev, bool answers_probes)
        : function_(dev.function()), settings_{.answers_probes = answers_probes} {
        require_engine(Engine::dpa);
        if (function_.physical()) return;
        refuse_argument(fmt::format("{} is not a port; a program on its port governs its flows too",
                                    function_.name),
                        DOCA_ERROR_NOT_SUPPORTED);
    }

    DeviceProgram::Settings& configure() {
        if (started_) refuse_state(handle.subject(), "the PCC context is started");
        return settings_;
    }

    void start() {
        if (configure().app == nullptr) refuse_argument("the context has no application yet");
        started_.emplace(settings_, coredump_path, handle.subject(), device_bit(function_), tracer);
    }
    void stop() { started_.reset(); }

    Supervisor& started() {
        if (!started_) refuse_state(handle.subject(), "the PCC context is not started");
        return *started_;
    }

    DeviceProgram& with_mailbox() {
        DeviceProgram& program = started().program();
        if (!settings_.mailbox_sizes)
            refuse_state(handle.subject(), "doca_pcc_set_mailbox was not called",
                         DOCA_ERROR_INITIALIZATION);
        return program;
    }

    Tracer tracer;
    std::string coredump_path;
    bool debugging = false;
    Handle<CType> handle{this};

private:
    const lab::Function& function_;
    DeviceProgram::Settings settings_;
    std::optional<Supervisor> started_;
};

/// Refuses a context that is started.
Pcc& idle(doca_pcc* pcc) {
    Pcc& context = live<Pcc>(pcc);
    context.configure();
    return context;
}

doca_error_t support_on(const doca_devinfo* device) {
    return supported_if(live<DevInfo>(device).function.physical() && card_has(Engine::dpa));
}

}  // namespace

doca_error_t doca_devinfo_get_is_pcc_supported(const doca_devinfo* device) {
    return entry(__func__, [&] { return support_on(device); });
}

doca_error_t doca_pcc_np_cap_is_supported(const doca_devinfo* device) {
    return entry(__func__, [&] { return support_on(device); });
}

doca_error_t doca_pcc_create(doca_dev* device, doca_pcc** pcc) {
    return entry(__func__, [&] { create<Pcc>(pcc, live<Dev>(device), false); });
}

doca_error_t doca_pcc_np_create(doca_dev* device, doca_pcc** pcc) {
    return entry(__func__, [&] { create<Pcc>(pcc, live<Dev>(device), true); });
}

doca_error_t doca_pcc_destroy(doca_pcc* pcc) {
    return entry(__func__, [&] { destroy<Pcc>(pcc); });
}

doca_error_t doca_pcc_set_app(doca_pcc* pcc, doca_pcc_app* app) {
    return entry(__func__, [&] {
        DeviceProgram::Settings& settings = live<Pcc>(pcc).configure();
        auto* made = reinterpret_cast<doca_dpa_app*>(app);
        checked_app(made);
        settings.app = made;
    });
}

doca_error_t doca_pcc_get_min_num_threads(doca_pcc* pcc, uint32_t* count) {
    return entry(__func__, [&] {
        live<Pcc>(pcc);
        out(count) = 1;
    });
}

doca_error_t doca_pcc_get_max_num_threads(doca_pcc* pcc, uint32_t* count) {
    return entry(__func__, [&] {
        live<Pcc>(pcc);
        out(count) = total_execution_units();
    });
}

doca_error_t doca_pcc_set_thread_affinity(doca_pcc* pcc, uint32_t count, uint32_t* units) {
    IGNORE_SETTING("the threads, for one handles every event");
    return entry(__func__, [&] {
        idle(pcc);
        check_range(count, 1, total_execution_units(), "the number of threads");
        for (const uint32_t unit : std::span(non_null(units, "the array of units"), count))
            check_range(unit, 0, total_execution_units() - 1, "an execution unit");
    });
}

doca_error_t doca_pcc_set_print_buffer_size(doca_pcc* pcc, size_t /*bytes*/) {
    IGNORE_SETTING("the size, for each line is written at once");
    return entry(__func__, [&] { idle(pcc); });
}

doca_error_t doca_pcc_set_dev_coredump_file(doca_pcc* pcc, const char* path) {
    return entry(__func__, [&] { idle(pcc).coredump_path = non_null(path, "the path"); });
}

doca_error_t doca_pcc_set_mailbox(doca_pcc* pcc, uint32_t max_request_size,
                                  uint32_t max_response_size) {
    return entry(__func__, [&] {
        live<Pcc>(pcc).configure().mailbox_sizes = {
            in_range(max_request_size, 0, largest_mail, "the request's size"),
            in_range(max_response_size, 0, largest_mail, "the response's size")};
    });
}

doca_error_t doca_pcc_cap_get_num_probe_format_slots(doca_pcc* pcc, uint32_t* count) {
    return entry(__func__, [&] {
        live<Pcc>(pcc);
        out(count) = 1;
    });
}

doca_error_t doca_pcc_set_ccmad_probe_packet_format(doca_pcc* pcc, uint32_t format_slot) {
    return entry(__func__, [&] {
        idle(pcc);
        check_range(format_slot, 0, 0, "the format's slot");
    });
}

doca_error_t doca_pcc_rp_set_ccmad_remote_sw_handler(doca_pcc* pcc, uint32_t format_slot,
                                                     bool by_program) {
    return entry(__func__, [&] {
        check_range(format_slot, 0, 0, "the format's slot");
        live<Pcc>(pcc).configure().needs_answerer = by_program;
    });
}

doca_error_t doca_pcc_start(doca_pcc* pcc) {
    return entry(__func__, [&] { live<Pcc>(pcc).start(); });
}

doca_error_t doca_pcc_stop(doca_pcc* pcc) {
    return entry(__func__, [&] { live<Pcc>(pcc).stop(); });
}

doca_error_t doca_pcc_wait(doca_pcc* pcc, int seconds) {
    return entry(__func__, [&] { live<Pcc>(pcc).started().wait(seconds); });
}

doca_error_t doca_pcc_get_process_state(const doca_pcc* pcc, doca_pcc_process_state_t* state) {
    return entry(__func__, [&] { out(state) = live<Pcc>(pcc).started().state(); });
}

doca_error_t doca_pcc_enable_debug(const doca_pcc* pcc, bool enable) {
    return entry(__func__, [&] {
        live<Pcc>(pcc).started();
        live<Pcc>(pcc).debugging = enable;
    });
}

doca_error_t doca_pcc_dump_debug(const doca_pcc* pcc) {
    return entry(__func__, [&] {
        DeviceProgram& program = live<Pcc>(pcc).started().program();
        if (live<Pcc>(pcc).debugging) DeviceOutput().write(program.describe_events());
    });
}

doca_error_t doca_pcc_mailbox_get_request_buffer(doca_pcc* pcc, void** buffer) {
    return entry(__func__, [&] { out(buffer) = live<Pcc>(pcc).with_mailbox().mail_request.get(); });
}

doca_error_t doca_pcc_mailbox_get_response_buffer(doca_pcc* pcc, void** buffer) {
    return entry(__func__,
                 [&] { out(buffer) = live<Pcc>(pcc).with_mailbox().mail_response.get(); });
}

doca_error_t doca_pcc_mailbox_send(doca_pcc* pcc, uint32_t request_size, uint32_t* response_size,
                                   uint32_t* status) {
    return entry(__func__, [&] {
        auto outputs = std::tie(out(status), out(response_size));
        const auto answer = live<Pcc>(pcc).with_mailbox().send_mail(request_size);
        if (!answer) return DOCA_ERROR_DRIVER;
        outputs = *answer;
        return DOCA_SUCCESS;
    });
}

doca_error_t doca_pcc_set_trace_message(doca_pcc* pcc, char** formats) {
    return entry(__func__, [&] { idle(pcc).tracer.set_formats(non_null(formats, "the table")); });
}

doca_error_t doca_pcc_activate_tracer(doca_pcc* pcc) {
    return entry(__func__, [&] { live<Pcc>(pcc).tracer.active = true; });
}

doca_error_t doca_pcc_deactivate_tracer(doca_pcc* pcc) {
    return entry(__func__, [&] { live<Pcc>(pcc).tracer.active = false; });
}

doca_error_t doca_pcc_trace_buf_set(doca_pcc* pcc, void* buffer, uint32_t size) {
    return entry(__func__, [&] {
        idle(pcc).tracer.set_buffer({static_cast<char*>(non_null(buffer, "the buffer")),
                                     in_range(size, 1, UINT32_MAX, "the size")});
    });
}

doca_error_t doca_pcc_trace_buf_get(doca_pcc* pcc, void** buffer, uint32_t* size) {
    return entry(__func__, [&] {
        const std::span<char> given = live<Pcc>(pcc).tracer.buffer();
        std::tie(out(buffer), out(size)) =
            std::pair(given.data(), static_cast<uint32_t>(given.size()));
    });
}

doca_error_t doca_pcc_trace_file_set(doca_pcc* pcc, const char* path) {
    return entry(__func__, [&] { idle(pcc).tracer.file.open(non_null(path, "the path")); });
}

doca_error_t doca_pcc_trace_file_get(doca_pcc* pcc, char** path, uint32_t* length) {
    return entry(__func__, [&] {
        const std::string& chosen = live<Pcc>(pcc).tracer.file.path();
        copy_text(chosen, out(path), out(length));
        *length = static_cast<uint32_t>(chosen.size());
    });
}

doca_error_t doca_pcc_register_trace_handler(doca_pcc* pcc, doca_pcc_trace_callback_t handler,
                                             void* context) {
    return entry(__func__, [&] {
        live<Pcc>(pcc).tracer.set_handler(non_null(handler, "the handler"), context, false);
    });
}

// The same from release 3.4 on.
extern "C" doca_error_t softdpu_pcc_register_timed_trace_handler(doca_pcc* pcc,
                                                                 doca_pcc_trace_callback_t handler,
                                                                 void* context) {
    return entry("doca_pcc_register_trace_handler", [&] {
        live<Pcc>(pcc).tracer.set_handler(non_null(handler, "the handler"), context, true);
    });
}

doca_error_t doca_pcc_cap_is_ccmad_custom_header_supported(const doca_devinfo* device) {
    return entry(__func__, [&] {
        live<DevInfo>(device);
        return DOCA_ERROR_NOT_SUPPORTED;
    });
}

doca_error_t doca_pcc_rp_set_ccmad_custom_header_size(doca_pcc* /*pcc*/, uint32_t /*format_slot*/,
                                                      uint8_t /*words*/) {
    return UNSUPPORTED(custom_headers);
}

doca_error_t doca_pcc_rp_set_ccmad_custom_header_location(
    doca_pcc* /*pcc*/, uint32_t /*format_slot*/, doca_pcc_ccmad_custom_header_loc_t /*location*/) {
    return UNSUPPORTED(custom_headers);
}

doca_error_t doca_pcc_set_ifa1_probe_packet_format(doca_pcc* /*pcc*/, uint32_t /*format_slot*/) {
    return UNSUPPORTED(switch_telemetry);
}

doca_error_t doca_pcc_set_ifa1_probe_marker(doca_pcc* /*pcc*/, uint32_t /*format_slot*/,
                                            uint64_t /*marker*/) {
    return UNSUPPORTED(switch_telemetry);
}

doca_error_t doca_pcc_set_ifa2_probe_packet_format(doca_pcc* /*pcc*/, uint32_t /*format_slot*/) {
    return UNSUPPORTED(switch_telemetry);
}

doca_error_t doca_pcc_rp_set_ifa2_gns(doca_pcc* /*pcc*/, uint32_t /*format_slot*/,
                                      uint8_t /*gns*/) {
    return UNSUPPORTED(switch_telemetry);
}

doca_error_t doca_pcc_rp_set_ifa2_hop_limit(doca_pcc* /*pcc*/, uint32_t /*format_slot*/,
                                            uint8_t /*limit*/) {
    return UNSUPPORTED(switch_telemetry);
}

doca_error_t doca_pcc_np_set_ifa2_gns_ignore(doca_pcc* /*pcc*/, uint32_t /*format_slot*/,
                                             uint8_t /*mask*/, uint8_t /*value*/) {
    return UNSUPPORTED(switch_telemetry);
}

doca_error_t doca_pcc_resources_create(const char* /*key*/, const char* /*text*/, size_t /*length*/,
                                       doca_pcc_resources** /*resources*/) {
    return UNSUPPORTED(resource_files);
}

doca_error_t doca_pcc_resources_get_num_eus(doca_pcc_resources* /*resources*/,
                                            uint32_t* /*count*/) {
    return UNSUPPORTED(resource_files);
}

doca_error_t doca_pcc_resources_get_eus(doca_pcc_resources* /*resources*/, uint32_t /*count*/,
                                        uint32_t* /*units*/) {
    return UNSUPPORTED(resource_files);
}

doca_error_t doca_pcc_resources_destroy(doca_pcc_resources* /*resources*/) {
    return UNSUPPORTED(resource_files);
}
