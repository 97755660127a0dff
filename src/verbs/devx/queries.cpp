// DevX's questions about the card.
#include "device/format/mlx5_wqe.hpp"
#include "verbs/devx/mailbox.hpp"

namespace softdpu::verbs::devx {
namespace {

// The pages that are left out are all 0, which says that the card has none of their features.
void query_capabilities(const Mailbox& command, Mailbox& reply) {
    constexpr Field page{0x30, 15};
    constexpr uint32_t general = 0;
    constexpr uint32_t roce = 4;
    if (command[page] == general) {
        constexpr Field log_most_entries{0x108, 8};
        constexpr Field port_type{0x236, 2};
        constexpr Field has_reliable{0x2bf, 1};
        constexpr Field longest_send{0x310, 16};
        constexpr Field longest_receive{0x330, 16};
        constexpr uint32_t ethernet = 1;
        reply.set(log_most_entries, std::countr_zero(limit::queue_entries));
        reply.set(port_type, ethernet);
        reply.set(has_reliable, 1);
        reply.set(longest_send, device::mlx5::longest_wqe);
        reply.set(longest_receive, limit::receive_bytes);
    } else if (command[page] == roce) {
        constexpr Field last_source_port{0x140, 16};
        constexpr Field first_source_port{0x150, 16};
        constexpr Field addresses{0x170, 16};
        reply.set(last_source_port, 0xffff);
        reply.set(first_source_port, 0xc000);
        reply.set(addresses, device::gid_table_size);
    }
}

void query_address(const lab::Function& function, const Mailbox& command, Mailbox& reply) {
    constexpr Field wanted{0x40, 16};
    constexpr uint32_t gid_at = 0x80;
    constexpr uint32_t mac_at = 0x110;
    constexpr Field is_ipv6{0x154, 4};
    constexpr Field version{0x158, 8};
    const uint32_t index = command[wanted];
    check_range(index, 0, device::gid_table_size - 1, "the GID's index");
    const device::IpAddress gid = device::gid_at(function, index);
    reply.set_gid(gid_at, gid);
    for (uint32_t i = 0; const auto part : function.mac()) reply.set({mac_at + 8 * i++, 8}, part);
    reply.set(is_ipv6, device::is_mapped_ipv4(gid) ? 0 : 1);
    reply.set(version, index % 2 == 0 ? 0 : 2);
}

}  // namespace

void answer_query(const Context& context, const Mailbox& command, Mailbox& reply) {
    constexpr uint32_t query_hca_cap = 0x100;
    constexpr uint32_t query_roce_address = 0x760;
    if (command[opcode] == query_hca_cap) return query_capabilities(command, reply);
    if (command[opcode] != query_roce_address) refuse_opcode(command);
    query_address(context.function, command, reply);
}

}  // namespace softdpu::verbs::devx
