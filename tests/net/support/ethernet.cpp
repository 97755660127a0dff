#include "net/support/ethernet.hpp"

#include "net/wire/capture.hpp"

namespace softdpu::test {
namespace {

std::string big_endian(uint64_t value, int size) {
    std::string bytes;
    while (size-- > 0) bytes += static_cast<char>(value >> 8 * size);
    return bytes;
}

std::string checksum_of(std::string bytes) {
    bytes.resize((bytes.size() + 1) / 2 * 2);
    uint32_t sum = 0;
    for (size_t i = 0; i < bytes.size(); i += 2)
        sum += static_cast<uint8_t>(bytes[i]) << 8 | static_cast<uint8_t>(bytes[i + 1]);
    return big_endian(sum % 0xffff == 0 ? 0 : ~(sum % 0xffff), 2);
}

}  // namespace

std::string Packet::bytes() const {
    const uint64_t protocol = tcp ? 6 : 17;
    std::string segment = big_endian(source_port, 2) + big_endian(destination_port, 2) +
                          (tcp ? big_endian(0, 8) + big_endian(0x5018100000000000, 8)
                               : big_endian(8 + payload.size(), 2) + big_endian(0, 2)) +
                          payload;
    const std::string addresses = big_endian(source, 4) + big_endian(destination, 4);
    segment.replace(
        tcp ? 16 : 6, 2,
        checksum_of(addresses + big_endian(protocol << 16 | segment.size(), 4) + segment));
    std::string ip = big_endian(0x45000000 | (20 + segment.size()), 4) +
                     big_endian(0x40000000 | protocol << 16, 8) + addresses;
    ip.replace(10, 2, checksum_of(ip));
    return big_endian(0x025d00000001, 6) + big_endian(0x025d00000002, 6) + big_endian(0x0800, 2) +
           ip + segment;
}

std::vector<std::pair<uint64_t, std::string>> read_capture(const std::string& path) {
    std::vector<std::pair<uint64_t, std::string>> frames;
    for (net::CaptureReader file(path); const auto record = file.next();)
        frames.emplace_back(record->time, as_text(record->bytes.data(), record->bytes.size()));
    return frames;
}

std::string write_capture(const std::string& path, const std::vector<std::string>& frames) {
    net::CaptureWriter file(path);
    for (const std::string& frame : frames)
        file.write({reinterpret_cast<const uint8_t*>(frame.data()), frame.size()}, 0);
    return path;
}

Sender::Sender(const Card& card, const std::function<void(doca_eth_txq*)>& configure)
    : Context(card), queue(query(doca_eth_txq_create, card.dev, 1024), doca_eth_txq_destroy) {
    OK(doca_eth_txq_task_send_set_conf(queue, finish_op, finish_op, 16));
    if (configure) configure(queue);
    start(doca_eth_txq_as_doca_ctx(queue));
}

doca_error_t Sender::send(const std::string& frame) {
    Memory memory(card, frame);
    return card.wait(submit(doca_eth_txq_task_send_as_doca_task(
        query(doca_eth_txq_task_send_allocate_init, queue, memory.source(), doca_data{}))));
}

Receiver::Receiver(const Card& card, const std::function<void(doca_eth_rxq*)>& configure)
    : Context(card),
      memory(card, std::string(2048 * 2048, 0)),
      queue(query(doca_eth_rxq_create, card.dev, 512, 2048), doca_eth_rxq_destroy) {
    constexpr auto keep = [](doca_eth_rxq_event_managed_recv* event, doca_buf* packet,
                             doca_data self) {
        static_cast<Receiver*>(self.ptr)->arrivals.push_back(
            {as_text(query(doca_buf_get_data, packet), query(doca_buf_get_data_len, packet)),
             *query(doca_eth_rxq_event_managed_recv_get_metadata_array, event),
             query(doca_eth_rxq_event_managed_recv_get_flow_tag, event),
             query(doca_eth_rxq_event_managed_recv_get_rx_hash, event),
             query(doca_eth_rxq_event_managed_recv_get_l3_ok, event),
             query(doca_eth_rxq_event_managed_recv_get_l4_ok, event)});
        OK(doca_buf_dec_refcount(packet, nullptr));
    };
    OK(doca_eth_rxq_set_type(queue, DOCA_ETH_RXQ_TYPE_MANAGED_MEMPOOL));
    OK(doca_eth_rxq_set_pkt_buf(queue, memory.mmap, 0, static_cast<uint32_t>(memory.size)));
    for (const auto enable :
         {doca_eth_rxq_set_metadata_num, doca_eth_rxq_set_flow_tag, doca_eth_rxq_set_rx_hash})
        OK(enable(queue, 1));
    OK(doca_eth_rxq_event_managed_recv_register(queue, {this}, keep, keep));
    if (configure) configure(queue);
    start(doca_eth_rxq_as_doca_ctx(queue));
    id = query(doca_eth_rxq_get_flow_queue_id, queue);
}

Receiver::Arrival Receiver::next() {
    card.progress_until([&] { return !arrivals.empty(); });
    Arrival first = arrivals.front();
    arrivals.pop_front();
    return first;
}

doca_flow_fwd Receiver::forward() {
    doca_flow_fwd result{.type = DOCA_FLOW_FWD_RSS};
    result.rss_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED;
    result.rss = {.queues_array = &id, .nr_queues = 1};
    return result;
}

Pipeline::Pipeline(const Card& card, const char* mode,
                   const std::function<void(doca_flow_cfg*)>& configure) {
    const Own config(query(doca_flow_cfg_create), doca_flow_cfg_destroy);
    OK(doca_flow_cfg_set_mode_args(config, mode));
    OK(doca_flow_cfg_set_nr_counters(config, 1 << 20));
    OK(doca_flow_cfg_set_nr_meters(config, 1 << 10));
    for (const auto type : {DOCA_FLOW_SHARED_RESOURCE_METER, DOCA_FLOW_SHARED_RESOURCE_COUNTER,
                            DOCA_FLOW_SHARED_RESOURCE_RSS, DOCA_FLOW_SHARED_RESOURCE_ENCAP,
                            DOCA_FLOW_SHARED_RESOURCE_DECAP, DOCA_FLOW_SHARED_RESOURCE_MIRROR,
                            DOCA_FLOW_SHARED_RESOURCE_PSP, DOCA_FLOW_SHARED_RESOURCE_IPSEC_SA})
        OK(doca_flow_cfg_set_nr_shared_resource(config, 4, type));
    OK(doca_flow_cfg_set_cb_entry_process(
        config, [](doca_flow_pipe_entry*, uint16_t, doca_flow_entry_status status,
                   doca_flow_entry_op op, void*) {
            (status == DOCA_FLOW_ENTRY_STATUS_SUCCESS ? operations : failures).push_back(op);
        }));
    if (configure) configure(config);
    OK(doca_flow_init(config));
    operations.clear();
    failures.clear();
    port = start_port(card, 0);
}

doca_flow_port* Pipeline::start_port(const Card& card, uint16_t id,
                                     const std::function<void(doca_flow_port_cfg*)>& configure) {
    const Own config(query(doca_flow_port_cfg_create), doca_flow_port_cfg_destroy);
    OK(doca_flow_port_cfg_set_dev(config, card.dev));
    OK(doca_flow_port_cfg_set_port_id(config, id));
    OK(doca_flow_port_cfg_set_actions_mem_size(config, 1 << 20));
    if (configure) configure(config);
    return query(doca_flow_port_start, config);
}

void in_egress(doca_flow_pipe_cfg* config) {
    OK(doca_flow_pipe_cfg_set_domain(config, DOCA_FLOW_PIPE_DOMAIN_EGRESS));
}

doca_flow_pipe* Pipeline::pipe(const PipePlan& plan, doca_flow_port* on) const {
    doca_flow_pipe* made = nullptr;
    OK(create(plan, on, &made));
    return made;
}

doca_flow_fwd Pipeline::relay(const doca_flow_fwd& forward) const {
    doca_flow_fwd result{.type = DOCA_FLOW_FWD_PIPE};
    result.next_pipe = pipe({.root = false, .forward = forward});
    add(result.next_pipe);
    return result;
}

doca_error_t Pipeline::create(const PipePlan& plan, doca_flow_port* on,
                              doca_flow_pipe** made) const {
    doca_flow_pipe_cfg* fresh = nullptr;
    OK(doca_flow_pipe_cfg_create(&fresh, on != nullptr ? on : port));
    const Own config(fresh, doca_flow_pipe_cfg_destroy);
    doca_flow_actions actions = plan.actions;
    doca_flow_actions* const templates = &actions;
    OK(doca_flow_pipe_cfg_set_type(config, plan.type));
    OK(doca_flow_pipe_cfg_set_is_root(config, plan.root));
    OK(doca_flow_pipe_cfg_set_nr_entries(config, plan.capacity));
    OK(doca_flow_pipe_cfg_set_miss_counter(config, true));
    OK(doca_flow_pipe_cfg_set_match(config, &plan.match, plan.mask ? &*plan.mask : nullptr));
    OK(doca_flow_pipe_cfg_set_actions(config, &templates, nullptr, nullptr, 1));
    OK(doca_flow_pipe_cfg_set_monitor(config, &plan.monitor));
    if (plan.configure) plan.configure(config);
    doca_flow_pipe* unwanted = nullptr;
    return doca_flow_pipe_create(config, &plan.forward, &plan.miss,
                                 made != nullptr ? made : &unwanted);
}

doca_flow_pipe_entry* Pipeline::add(doca_flow_pipe* pipe, const doca_flow_match& match,
                                    const doca_flow_actions* actions,
                                    const doca_flow_fwd* forward) const {
    doca_flow_pipe_entry* entry =
        query(doca_flow_pipe_add_entry, 0, pipe, &match, actions, nullptr, forward, 0, nullptr);
    process();
    return entry;
}

void Pipeline::start_tracking(const Card& card,
                              const std::function<void(doca_flow_ct_cfg*)>& configure) {
    OK(doca_flow_port_stop(port));
    doca_flow_ct_destroy();
    const Own config(query(doca_flow_ct_cfg_create), doca_flow_ct_cfg_destroy);
    OK(doca_flow_ct_cfg_set_connections(config, 64, 0, 0));
    OK(doca_flow_ct_cfg_set_user_actions(config, 4));
    if (configure) configure(config);
    OK(doca_flow_ct_init(config));
    port = start_port(card, 0);
}

void share(doca_flow_port* port, doca_flow_shared_resource_type type, uint32_t id,
           doca_flow_shared_resource_cfg config) {
    OK(doca_flow_shared_resource_set_cfg(type, id, &config));
    OK(doca_flow_shared_resources_bind(type, &id, 1, port));
}

doca_flow_ct_match connection_of(const Packet& packet) {
    doca_flow_ct_match match{};
    match.ipv4 = {
        .l4_port = {DOCA_HTOBE16(packet.source_port), DOCA_HTOBE16(packet.destination_port)},
        .src_ip = DOCA_HTOBE32(packet.source),
        .dst_ip = DOCA_HTOBE32(packet.destination),
        .next_proto = static_cast<uint8_t>(packet.tcp ? DOCA_FLOW_PROTO_TCP : DOCA_FLOW_PROTO_UDP)};
    return match;
}

doca_flow_match five_tuple(const Packet& packet) {
    doca_flow_match match{};
    match.outer.l3_type = DOCA_FLOW_L3_TYPE_IP4;
    match.outer.l4_type_ext = packet.tcp ? DOCA_FLOW_L4_TYPE_EXT_TCP : DOCA_FLOW_L4_TYPE_EXT_UDP;
    match.outer.ip4.src_ip = DOCA_HTOBE32(packet.source);
    match.outer.ip4.dst_ip = DOCA_HTOBE32(packet.destination);
    match.outer.transport = {DOCA_HTOBE16(packet.source_port),
                             DOCA_HTOBE16(packet.destination_port)};
    return match;
}

uint64_t packets_of(doca_flow_pipe_entry* entry) {
    return query(doca_flow_resource_query_entry, entry).counter.total_pkts;
}

}  // namespace softdpu::test
