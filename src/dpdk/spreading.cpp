#include "dpdk/spreading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "dpdk/offloads.hpp"

namespace softdpu::dpdk {
namespace {

constexpr uint64_t over_ip4 = RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 |
                              RTE_ETH_RSS_NONFRAG_IPV4_OTHER | RTE_ETH_RSS_NONFRAG_IPV4_TCP |
                              RTE_ETH_RSS_NONFRAG_IPV4_UDP;
constexpr uint64_t over_ip6 = (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_TCP) & ~over_ip4;

uint32_t ends_of(net::Rss::Inputs kind, bool source_only, bool destination_only) {
    if (source_only == destination_only) return kind;
    return (source_only ? 1U : 2U) << (5 + 2 * std::countr_zero(uint32_t{kind}));
}

}  // namespace

bool Spreading::set_hash(const rte_eth_rss_conf& config) {
    if (const uint64_t lacking = config.rss_hf & ~all_types; lacking != 0) {
        note_lack(fmt::format("the RSS types {:#x}; rte_eth_dev_info_get lists theirs", lacking));
        return false;
    }
    if (config.rss_key != nullptr) {
        if (config.rss_key_len != 0 && config.rss_key_len != key.size()) return false;
        std::copy_n(config.rss_key, key.size(), key.begin());
    }
    types = config.rss_hf;
    return true;
}

net::Rss Spreading::over(std::vector<uint16_t> queues) const {
    if (!enabled || types == 0) return {.queues = {queues.front()}};
    net::Rss rss{.queues = std::move(queues), .outer = 0, .key = key};
    const auto has = [&](uint64_t some) { return (types & some) != 0; };
    const auto add = [&](uint64_t some, net::Rss::Inputs kind, uint64_t source,
                         uint64_t destination) {
        if (has(some)) rss.outer |= ends_of(kind, has(source), has(destination));
    };
    add(over_ip4, net::Rss::ip4, RTE_ETH_RSS_L3_SRC_ONLY, RTE_ETH_RSS_L3_DST_ONLY);
    add(over_ip6, net::Rss::ip6, RTE_ETH_RSS_L3_SRC_ONLY, RTE_ETH_RSS_L3_DST_ONLY);
    add(RTE_ETH_RSS_UDP, net::Rss::udp, RTE_ETH_RSS_L4_SRC_ONLY, RTE_ETH_RSS_L4_DST_ONLY);
    add(RTE_ETH_RSS_TCP, net::Rss::tcp, RTE_ETH_RSS_L4_SRC_ONLY, RTE_ETH_RSS_L4_DST_ONLY);
    if (has(RTE_ETH_RSS_ESP)) rss.outer |= net::Rss::esp;
    return rss;
}

}  // namespace softdpu::dpdk
