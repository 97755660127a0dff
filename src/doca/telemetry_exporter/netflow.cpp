#include "doca/telemetry_exporter/netflow.hpp"

#include <fmt/ranges.h>
#include <netdb.h>
#include <sys/socket.h>

#include <cstring>

#include "base/os.hpp"
#include "base/scope_exit.hpp"
#include "diag/rules/telemetry.hpp"
#include "doca/common/object/violation.hpp"
#include "doca/telemetry_exporter/source.hpp"
#include "doca/telemetry_exporter/values.hpp"

namespace softdpu::doca::telemetry {
namespace {

constexpr size_t packet_header_bytes = 20;
constexpr size_t set_header_bytes = 4;
constexpr size_t most_in_packet = 30;
constexpr size_t first_template_id = 256;

void append_number(std::string& bytes, uint64_t value, int width) {
    while (width-- > 0) bytes += static_cast<char>(value >> 8 * width);
}

size_t template_set_bytes(const FlowLayout& layout) {
    return set_header_bytes + 4 + 4 * layout.size();
}

}  // namespace

Netflow::Settings& Netflow::configure() {
    if (started_) refuse_state({}, "the NetFlow exporter has started");
    return settings_;
}

void Netflow::require_started() const {
    if (!started_) refuse_state({}, "the NetFlow exporter has not started");
}

void Netflow::start() {
    if (!configure().collector.empty()) connect_to_collector();
    file_ = RecordFile::open(settings_, settings_.origin, {});
    if (settings_.ipc && !file_ && settings_.collector.empty()) report_missing_service({});
    started_ = true;
}

void Netflow::connect_to_collector() {
    const addrinfo wanted{.ai_socktype = SOCK_DGRAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(settings_.collector.c_str(),
                                      std::to_string(settings_.port).c_str(), &wanted, &found)) {
        refuse_argument(fmt::format("cannot find the collector '{}': {}", settings_.collector,
                                    gai_strerror(error)));
    }
    const ScopeExit release([found] { freeaddrinfo(found); });
    socket_ = Fd(checked(socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket"));
    if (connect(socket_.get(), found->ai_addr, found->ai_addrlen) != 0) report_undelivered(errno);
}

doca_error_t Netflow::send(const FlowLayout& layout, std::span<const void* const> records) {
    require_started();
    for (const void* record : records) non_null(record, "a record");
    size_t record_bytes = 0;
    for (const auto& field : layout) record_bytes += field.second;
    if (record_bytes == 0) refuse_argument("the template has no fields");

    const size_t overhead = packet_header_bytes + template_set_bytes(layout) + set_header_bytes;
    const size_t limit = align_down(std::min(settings_.packet_bytes, largest_datagram), 4);
    if (overhead + record_bytes > limit) {
        refuse_argument(fmt::format("a packet with one record has {} bytes, and the limit is {}",
                                    align_up(overhead + record_bytes, 4), settings_.packet_bytes));
    }
    if (!template_ids_.contains(layout) && first_template_id + template_ids_.size() > UINT16_MAX)
        refuse_limit({}, "NetFlow has no template ids left", DOCA_ERROR_NO_MEMORY);
    if (file_ && !write(layout, records, record_bytes)) return DOCA_ERROR_NO_MEMORY;

    const size_t most = std::min(most_in_packet, (limit - overhead) / record_bytes);
    for (size_t first = 0; socket_ && first < records.size(); first += most) {
        const size_t count = std::min(most, records.size() - first);
        transmit(packet(layout, records.subspan(first, count), record_bytes));
    }
    return DOCA_SUCCESS;
}

bool Netflow::write(const FlowLayout& layout, std::span<const void* const> records,
                    size_t record_bytes) {
    std::string lines;
    for (const void* record : records) {
        const auto* next = static_cast<const std::byte*>(record);
        std::vector<std::string> fields;
        for (const auto& [type, length] : layout) {
            fields.push_back(fmt::format("[{},{}]", type, json_hex({next, length})));
            next += length;
        }
        file_->format(lines, fmt::format(R"("flow":[{}])", fmt::join(fields, ",")));
    }
    return file_->add(lines, records.size() * record_bytes);
}

std::string Netflow::packet(const FlowLayout& layout, std::span<const void* const> records,
                            size_t record_bytes) {
    const uint16_t id =
        template_ids_.try_emplace(layout, first_template_id + template_ids_.size()).first->second;
    std::string bytes;
    append_number(bytes, 9, 2);
    append_number(bytes, 1 + records.size(), 2);
    append_number(bytes, Clock::now().time_since_epoch() / 1ms, 4);
    append_number(bytes, timestamp_now() / 1'000'000, 4);
    append_number(bytes, packets_++, 4);
    append_number(bytes, source_id_, 4);

    for (const size_t word : {size_t{0}, template_set_bytes(layout), size_t{id}, layout.size()})
        append_number(bytes, word, 2);
    for (const auto& [type, length] : layout)
        append_number(bytes, uint64_t{type} << 16 | length, 4);

    // A collector would take padding as long as a record for another record.
    const size_t data_bytes = records.size() * record_bytes;
    size_t padding = align_up(data_bytes, 4) - data_bytes;
    if (padding >= record_bytes) padding = 0;
    append_number(bytes, id, 2);
    append_number(bytes, set_header_bytes + data_bytes + padding, 2);
    for (const void* record : records) bytes.append(static_cast<const char*>(record), record_bytes);
    return bytes.append(padding, '\0');
}

// The refusal of one packet would make the next send fail, so it is taken off the socket first.
void Netflow::transmit(const std::string& packet) {
    const auto take_refusal = [this] {
        int error = 0;
        socklen_t length = sizeof error;
        getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &length);
        if (error != 0) report_undelivered(error);
    };
    take_refusal();
    if (TEMP_FAILURE_RETRY(::send(socket_.get(), packet.data(), packet.size(), 0)) < 0)
        report_undelivered(errno);
    take_refusal();
}

void Netflow::report_undelivered(int error) {
    if (std::exchange(reported_, true)) return;
    diag::report({diag::telemetry_no_collector,
                  fmt::format("NetFlow packets do not reach port {} of {}: {}", settings_.port,
                              settings_.collector, std::strerror(error))});
}

bool Netflow::flush() {
    require_started();
    return !file_ || file_->flush();
}

}  // namespace softdpu::doca::telemetry
