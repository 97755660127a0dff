// The calls that a congestion control program's device code makes.
#include <doca_pcc_dev_algo_access.h>

#include "doca/dpa/device_call.hpp"
#include "doca/dpa/kernel_text.hpp"
#include "doca/pcc/device_program.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::pcc;

namespace {

constexpr uint32_t most_sampled_counters = 32;

// Outside the device call proper, since a bad pointer is the kernel's fault.
void load_for_kernel(void* into, uint64_t address, size_t size) {
    if (size == 0) return;
    Activation::access_for_kernel({address, size}, SOFTDPU_DPA_LOAD, diag::current_call.site);
    std::memcpy(into, pointer_to(address), size);
}

struct Description {
    Description(uint64_t address, uint32_t size) {
        if (address != 0)
            load_for_kernel(text.data(), address, std::min<size_t>(size, text.size() - 1));
    }

    std::array<char, 256> text{};
};

/// Programs rarely look at the status, so a refusal is a finding too.
template <class Change>
doca_pcc_dev_error_t change_tables(Activation& activation, Change change) {
    doca_pcc_dev_error_t status = DOCA_PCC_DEV_STATUS_FAIL;
    activation.guarded([&] {
        Tables& tables = DeviceProgram::calling().tables;
        try {
            change(tables);
            status = DOCA_PCC_DEV_STATUS_OK;
        } catch (const Violation&) {
            report_exception(diag::current_call);
        }
    });
    return status;
}

const Tables::Slot* slot_of(uint32_t port, uint32_t slot) {
    return DeviceProgram::calling().tables.find(port, slot);
}

const std::atomic<uint32_t>* port_counter(const link::SharedCard& card, uint32_t id) {
    static const std::atomic<uint32_t> of_absent_port{0};
    // NVIDIA's notification point passes 0 for the ports that it has yet to hear of.
    if (id == 0) return &of_absent_port;
    const uint32_t port = id & 15;
    const uint32_t type = id >> 4 & 15;
    if (id >> 12 != 1 << 12 || port >= DOCA_PCC_DEV_MAX_NUM_PORTS ||
        type > DOCA_PCC_DEV_NIC_COUNTER_TYPE_TX_BYTES)
        refuse_argument(fmt::format("{:#x} is not the id of a port's counter", id));
    if (port >= link::ports_per_card) return &of_absent_port;
    return type == DOCA_PCC_DEV_NIC_COUNTER_TYPE_TX_BYTES ? &card.bytes_sent[port]
                                                          : &card.bytes_received[port];
}

}  // namespace

doca_pcc_dev_error_t doca_pcc_dev_algo_init_metadata(uint32_t index,
                                                     const doca_pcc_dev_algo_meta_data* data,
                                                     uint32_t params, uint32_t counters) {
    Activation* activation = begin_device_call(__func__);
    if (activation == nullptr) return DOCA_PCC_DEV_STATUS_FAIL;
    const doca_pcc_dev_algo_meta_data given = *data;
    const Description description(given.algo_desc_addr, given.algo_desc_size);
    return change_tables(*activation, [&](Tables& tables) {
        const std::string version =
            fmt::format("{}.{}", given.algo_major_version, given.algo_minor_version);
        tables.add_algorithm(index, {given.algo_id, version, description.text.data()}, params,
                             counters);
    });
}

doca_pcc_dev_error_t doca_pcc_dev_algo_init_param(uint32_t index, uint32_t id, uint32_t initial,
                                                  uint32_t most, uint32_t least,
                                                  uint32_t permissions, uint32_t description_size,
                                                  uint64_t description) {
    Activation* activation = begin_device_call(__func__);
    if (activation == nullptr) return DOCA_PCC_DEV_STATUS_FAIL;
    const Description given(description, description_size);
    return change_tables(*activation, [&](Tables& tables) {
        tables.describe_parameter(index, id,
                                  {given.text.data(), initial, least, most, permissions != 0});
    });
}

doca_pcc_dev_error_t doca_pcc_dev_algo_init_counter(uint32_t index, uint32_t id, uint32_t /*most*/,
                                                    uint32_t /*permissions*/,
                                                    uint32_t description_size,
                                                    uint64_t description) {
    Activation* activation = begin_device_call(__func__);
    if (activation == nullptr) return DOCA_PCC_DEV_STATUS_FAIL;
    const Description given(description, description_size);
    return change_tables(*activation, [&](Tables& tables) {
        tables.describe_counter(index, id, given.text.data());
    });
}

doca_pcc_dev_error_t doca_pcc_dev_init_algo_slot(uint32_t port, uint32_t slot, uint32_t index,
                                                 uint32_t enabled) {
    Activation* activation = begin_device_call(__func__);
    if (activation == nullptr) return DOCA_PCC_DEV_STATUS_FAIL;
    return change_tables(
        *activation, [&](Tables& tables) { tables.fill_slot(port, slot, index, enabled != 0); });
}

uint32_t* doca_pcc_dev_get_algo_params(uint32_t port, uint32_t slot) {
    return device_call_value(__func__, [&] {
        const Tables::Slot* found = slot_of(port, slot);
        return found != nullptr ? found->parameters.get() : nullptr;
    });
}

uint32_t* doca_pcc_dev_get_counters(uint32_t port, uint32_t slot) {
    return device_call_value(__func__, [&] {
        const Tables::Slot* found = slot_of(port, slot);
        return found != nullptr ? found->counters.get() : nullptr;
    });
}

uint32_t doca_pcc_dev_get_algo_params_num(uint32_t port, uint32_t slot) {
    return device_call_value(__func__, [&] {
        const Tables::Slot* found = slot_of(port, slot);
        return static_cast<uint32_t>(found != nullptr ? found->parameters.size() : 0);
    });
}

uint32_t doca_pcc_dev_get_counters_num(uint32_t port, uint32_t slot) {
    return device_call_value(__func__, [&] {
        const Tables::Slot* found = slot_of(port, slot);
        return static_cast<uint32_t>(found != nullptr ? found->counters.size() : 0);
    });
}

uint32_t doca_pcc_dev_get_algo_index(uint32_t port, uint32_t slot) {
    return device_call_value(__func__, [&] {
        const Tables::Slot* found = slot_of(port, slot);
        return found != nullptr ? found->index : DOCA_PCC_DEV_ALGO_INDEX_INTERNAL;
    });
}

void doca_pcc_dev_default_internal_algo(doca_pcc_dev_algo_ctxt_t* context,
                                        doca_pcc_dev_event_t* event,
                                        const doca_pcc_dev_attr_t* /*attr*/,
                                        doca_pcc_dev_results_t* results) {
    device_call(__func__, [] { DeviceProgram::calling().outcome.left_to_built_in = true; });
    auto words = std::bit_cast<link::FlowContext>(*context);
    results->rate = link::built_in_rate(
        words, static_cast<link::Event::Type>(event->ev_attr.ev_type), event->timestamp);
    results->rtt_req = 0;
    *context = std::bit_cast<doca_pcc_dev_algo_ctxt_t>(words);
}

doca_pcc_dev_error_t doca_pcc_dev_custom_header_set(doca_pcc_dev_algo_ctxt_t* /*context*/,
                                                    doca_pcc_dev_event_t* /*event*/,
                                                    uint32_t* /*header*/, uint32_t /*words*/,
                                                    uint32_t /*wait*/) {
    UNSUPPORTED("custom headers in probes");
    return DOCA_PCC_DEV_STATUS_FAIL;
}

uint32_t doca_pcc_dev_get_logical_ports() {
    return device_call_value(__func__, [] { return (1U << link::ports_per_card) - 1; });
}

uint32_t doca_pcc_dev_get_port_planes(uint32_t port) {
    return device_call_value(__func__, [&] { return port < link::ports_per_card ? 1U : 0U; });
}

uint32_t doca_pcc_dev_get_port_speed(uint32_t port) {
    return device_call_value(__func__, [&] {
        const uint64_t gigabits = DeviceProgram::calling().seat.settings().gigabits;
        return static_cast<uint32_t>(port < link::ports_per_card ? gigabits : 0);
    });
}

void doca_pcc_dev_nic_counters_config(uint32_t* ids, uint32_t count, uint32_t* values) {
    Activation* activation = begin_device_call(__func__);
    if (activation == nullptr) return;
    activation->guarded(
        [&] { check_range(count, 0, most_sampled_counters, "the number of counters"); });
    std::array<uint32_t, most_sampled_counters> given{};
    load_for_kernel(given.data(), address_of(ids), count * sizeof *ids);
    activation->guarded([&] {
        DeviceProgram& program = DeviceProgram::calling();
        if (!activation->program.image.contains(address_of(non_null(values, "values"))))
            activation->program.heap.check({address_of(values), count * sizeof *values});
        program.sampled_counters.clear();
        for (const uint32_t id : std::span(given).first(count))
            program.sampled_counters.push_back(port_counter(program.seat.card(), id));
        program.samples = values;
    });
}

void doca_pcc_dev_nic_counters_sample() {
    const DeviceProgram* program = device_call_value(__func__, [] {
        const DeviceProgram& calling = DeviceProgram::calling();
        if (calling.samples == nullptr)
            refuse_state({}, "doca_pcc_dev_nic_counters_config has not been called");
        return &calling;
    });
    for (size_t i = 0; program != nullptr && i < program->sampled_counters.size(); ++i)
        store_for_kernel(&program->samples[i], program->sampled_counters[i]->load());
}

void doca_pcc_dev_printf(const char* format, ...) {
    Activation* activation = begin_device_call(__func__);
    if (activation == nullptr) return;
    va_list arguments;
    va_start(arguments, format);
    read_format(format, arguments, diag::current_call.site);
    std::array<char, 4096> text;
    const int length = std::vsnprintf(text.data(), text.size(), format, arguments);
    va_end(arguments);
    activation->guarded([&] {
        DeviceProgram::calling().outcome.printed = true;
        if (length > 0) activation->program.config.log.write(text.data());
    });
}

void doca_pcc_dev_trace_5(int format, uint64_t first, uint64_t second, uint64_t third,
                          uint64_t fourth, uint64_t fifth) {
    device_call(__func__, [&] {
        DeviceProgram& program = DeviceProgram::calling();
        if (program.tracer.add(static_cast<uint32_t>(format), program.nanoseconds(),
                               {first, second, third, fourth, fifth}))
            return;
        diag::report({.rule = diag::argument_invalid,
                      .message = fmt::format(
                          "doca_pcc_dev_trace_5: the host has given no format {}", format),
                      .severity = diag::Severity::warning});
    });
}

void doca_pcc_dev_trace_flush() {
    device_call(__func__, [] { DeviceProgram::calling().tracer.flush_wanted = true; });
}

unsigned int doca_pcc_dev_thread_rank() {
    return device_call_value(__func__, [] { return Activation::current()->identity.rank; });
}
